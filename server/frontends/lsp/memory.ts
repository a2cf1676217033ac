// The requests for the pages about memory.

import type { Connection } from "vscode-languageserver";
import { URI } from "vscode-uri";
import type { FunctionRef } from "../../api/profile";
import { FieldsRequest, SharingRequest, TiersRequest } from "../../api/requests/memory";
import { isAnalysisListing, type SourcePosition } from "../../api/requests/protocol";
import { baseName } from "../../base/text";
import type { Session } from "../../engine/session";
import { fieldsSections } from "../../report/memory/fields";
import { DEFAULT_LINES_SHOWN, sharingSections } from "../../report/memory/sharing";
import { tiersSections } from "../../report/memory/tiers";
import { cursorAt, isFile } from "./editorFiles";
import { isListing } from "./listingUri";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { asTask } from "./requests";
import type { Workspace } from "./workspace";

export function handleMemory(connection: Connection, workspace: Workspace): void {
  connection.onRequest(FieldsRequest, ({ workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const shown = workspace.required;
      const sections = fieldsSections(await shown.session.fields(shown.view, task));
      return renderedPage({ title: "Fields", sections }, shown);
    }),
  );
  connection.onRequest(SharingRequest, ({ workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const { shown } = workspace;
      const sharing = await shown?.session.sharing(task);
      if (!sharing) return null;
      return renderedPage(
        { title: "False Sharing", sections: sharingSections(sharing, DEFAULT_LINES_SHOWN, sharing.problems) },
        shown,
      );
    }),
  );
  connection.onRequest(TiersRequest, ({ position, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      const shown = workspace.required;
      shown.session.requireLoads();
      const found = await shown.session.tiersAround(
        position && (await codeAt(shown, position)),
        shown.view,
        task,
      );
      return renderedPage({ title: "Memory Tiers", sections: tiersSections(found) }, shown);
    }),
  );
}

/** The instruction on a row of a listing, or those of a source line. */
async function codeAt(
  shown: ProfileView,
  position: SourcePosition,
): Promise<Parameters<Session["tiersAround"]>[0]> {
  const ref = functionAt(shown, position);
  if (!ref) return undefined;
  const view = await shown.listingOf(ref);
  const { instructions, chains } = view.contents();
  const isSource = isFile(position.uri);
  const isHere = instructions.map(({ line, lastLine, chain }) =>
    isSource
      ? chains[chain].some((source) => source.uri === position.uri && source.line === position.line)
      : line <= position.line && position.line <= lastLine,
  );
  return {
    function: ref.id,
    addresses: view.listing.code.instructions.flatMap(({ address }, index) => (isHere[index] ? address : [])),
    line: isSource ? `${baseName(URI.parse(position.uri).path)}:${position.line + 1}` : undefined,
  };
}

/** The function of a listing, or the hottest copy of the source function at a position. */
function functionAt(shown: ProfileView, position: SourcePosition): FunctionRef | undefined {
  const { uri } = position;
  if (isListing(uri)) return isAnalysisListing(URI.parse(uri)) ? undefined : shown.functionAt(uri);
  const hottest = isFile(uri)
    ? shown.session.placesAt(cursorAt(position), shown.view).at(0)?.function
    : undefined;
  return hottest?.hasCode ? hottest : undefined;
}
