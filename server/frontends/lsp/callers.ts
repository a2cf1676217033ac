// The request for the page of a function's callers and callees.

import type { Connection } from "vscode-languageserver";
import type { ChosenFunction } from "../../api/profile";
import { type Callers, type CallersParams, CallersRequest } from "../../api/requests/callers";
import { callersPage } from "../../report/callers";
import { warning } from "../../report/page/content";
import { cursorAt } from "./editorFiles";
import { isListing } from "./listingUri";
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

async function callersOf(shown: ProfileView, params: CallersParams): Promise<Callers> {
  const { function: ref, problems } = choose(shown, params);
  const report = await shown.session.callers(ref.id, shown.view);
  const page = callersPage(report, MAX_NEIGHBOURS);
  for (const { message } of [...problems, ...report.stacks.problems])
    page.sections[0].blocks.push(warning(message));
  return { page: renderedPage(page, shown), again: ref.address === null ? {} : { uri: shown.uriOf(ref) } };
}

function choose(shown: ProfileView, { uri, line = 0 }: CallersParams): ChosenFunction {
  if (uri !== undefined && isListing(uri)) return { function: shown.functionAt(uri), problems: [] };
  return shown.session.findOnStacks(uri === undefined ? undefined : cursorAt({ uri, line }), shown.view);
}
