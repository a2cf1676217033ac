// The requests for the pages about memory.

import type { Connection } from "vscode-languageserver/node";
import { URI } from "vscode-uri";
import type { Op } from "../../analysis/code";
import { SharingRequest, TiersRequest } from "../../api/requests/memory";
import { isAnalysisListing, LISTING_SCHEME, type SourcePosition } from "../../api/requests/protocol";
import { parseAddress } from "../../base/address";
import { maxBy } from "../../base/collections";
import { baseName } from "../../base/text";
import { sharingOf } from "../../engine/memory/sharing";
import {
  findTiers,
  functionScope,
  loadScope,
  loopScope,
  requireLoads,
  type Scope,
  WHOLE_RECORDING,
} from "../../engine/memory/tiers";
import { DEFAULT_LINES_SHOWN, sharingSections } from "../../report/memory/sharing";
import { tiersSections } from "../../report/memory/tiers";
import { functionOfListing, listingUri } from "./listingUri";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { asTask } from "./requests";
import { functionAt } from "./sourceView";
import type { Workspace } from "./workspace";

export function handleMemory(connection: Connection, workspace: Workspace): void {
  connection.onRequest(SharingRequest, ({ workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const { view } = workspace;
      const sharing = view && (await sharingOf(view.profile, task));
      if (!sharing) return null;
      const sections = sharingSections(sharing, DEFAULT_LINES_SHOWN, sharing.problems);
      return renderedPage({ title: "False Sharing", sections }, view);
    }),
  );
  connection.onRequest(TiersRequest, ({ position, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const view = workspace.required;
      requireLoads(view.profile);
      const scopes = [...(position ? await scopesAt(view, position) : []), WHOLE_RECORDING];
      const found = await findTiers(view.profile, scopes, task);
      // Each scope holds the one before, so the same count means the same loads.
      const distinct = found.filter(({ loads }, index) => loads > (index > 0 ? found[index - 1].loads : 0));
      const sections = tiersSections(view.profile, distinct.length > 0 ? distinct : found.slice(-1));
      return renderedPage({ title: "Memory Tiers", sections }, view);
    }),
  );
}

/** Narrowest first. */
async function scopesAt(view: ProfileView, position: SourcePosition): Promise<Scope[]> {
  const uri = listingFor(view, position);
  if (uri === undefined) return [];
  const subject = functionOfListing(view.profile, uri);
  const { code } = (await view.studies.examination(subject, view.display.core || undefined)).analysis;
  const isListing = uri === position.uri;
  const ops = (await view.listing(uri))
    .contents()
    .instructions.filter(({ line, lastLine, sources }) =>
      isListing
        ? line <= position.line && position.line <= lastLine
        : sources.some((source) => source.uri === position.uri && source.line === position.line),
    )
    .flatMap(({ address }) => code.opAt(parseAddress(address)) ?? []);
  const loop = maxBy(ops, ({ block }) => block.loop?.depth ?? 0)?.block.loop;
  const own = isListing ? ops.map(({ address }) => loadScope(subject, address)) : [lineScope(ops, position)];
  return [
    ...own.map((scope) => ({ ...scope, subject })),
    ...(loop ? [loopScope(subject, loop)] : []),
    functionScope(subject),
  ];
}

/** The listing at a position, or that of the hottest copy of the source function there. */
function listingFor(view: ProfileView, { uri, line }: SourcePosition): string | undefined {
  const parsed = URI.parse(uri);
  if (parsed.scheme === LISTING_SCHEME) return isAnalysisListing(parsed) ? undefined : uri;
  if (parsed.scheme !== "file") return undefined;
  const document = view.editor.document(uri);
  const host = functionAt(document, line) && view.source(document).placesAt(line).at(0)?.host;
  return host?.code && listingUri(view.profile, host);
}

function lineScope(ops: Op[], { uri, line }: SourcePosition): Scope {
  const addresses = new Set(ops.map(({ address }) => address));
  const title = `${baseName(URI.parse(uri).path)}:${line + 1}`;
  return { kind: "line", title, holds: (address) => addresses.has(address) };
}
