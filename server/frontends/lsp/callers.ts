// The request for the page of a function's callers and callees.

import type { Connection } from "vscode-languageserver/node";
import { URI } from "vscode-uri";
import { type Callers, type CallersParams, CallersRequest } from "../../api/requests/callers";
import { LISTING_SCHEME } from "../../api/requests/protocol";
import type { Choice } from "../../profile/lookup";
import type { CallGraph } from "../../profile/stacks/callGraph";
import { chooseOnStacks, requireCallGraph } from "../../profile/stacks/choice";
import { callersPage, callersReport } from "../../report/callers";
import { warning } from "../../report/page/content";
import { functionOfListing, listingUri } from "./listingUri";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { answering } from "./requests";
import type { Workspace } from "./workspace";

const MAX_NEIGHBOURS = 100;

export function handleCallers(connection: Connection, workspace: Workspace): void {
  connection.onRequest(
    CallersRequest,
    answering((params) => callersOf(workspace.required, params)),
  );
}

async function callersOf(view: ProfileView, params: CallersParams): Promise<Callers> {
  const { profile, event } = view;
  const graph = requireCallGraph(profile, event);
  const report = await callersReport(graph, choose(view, graph, params), event);
  const page = callersPage(report, MAX_NEIGHBOURS);
  for (const { message } of report.problems) page.sections[0].blocks.push(warning(message));
  const again = report.subject.routine ? { uri: listingUri(profile, report.subject) } : {};
  return { page: renderedPage(page, view), again };
}

function choose(view: ProfileView, graph: CallGraph, { uri, line = 0 }: CallersParams): Choice {
  if (uri !== undefined && URI.parse(uri).scheme === LISTING_SCHEME)
    return { subject: functionOfListing(view.profile, uri), problems: [] };
  const inSource = uri === undefined ? undefined : view.calls(view.editor.document(uri))?.functionAt(line);
  return inSource ?? chooseOnStacks(graph, undefined, view.event);
}
