// Show Callers and Callees: a page on who calls the function at the cursor, whom it calls, and what that costs.
// A click on a name there moves the page to that function.

import * as vscode from "vscode";
import { SHOW_CALLERS_COMMAND } from "../server/api/constants";
import { type CallersParams, CallersRequest } from "../server/api/requests/callers";
import { isAnalysisListing, LISTING_SCHEME } from "../server/api/requests/protocol";
import { command } from "./messages";
import type { Parts } from "./parts";

const PAGE_ID = "callers";

export function registerCallers({ session, pages }: Parts): vscode.Disposable {
  // A lens, a page and a row of Hot Functions each name a function. A menu passes the file's URI, or nothing.
  return command(SHOW_CALLERS_COMMAND, async (given?: CallersParams | vscode.Uri) => {
    const params =
      given && !(given instanceof vscode.Uri) ? { uri: given.uri, line: given.line } : atCursor();
    const { page, again } = await session.request(CallersRequest, params);
    pages.show(PAGE_ID, page, async () => (await session.request(CallersRequest, again)).page);
  });
}

function atCursor(): CallersParams {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return {};
  const { uri } = editor.document;
  const isOurs = uri.scheme === "file" || (uri.scheme === LISTING_SCHEME && !isAnalysisListing(uri));
  return isOurs ? { uri: uri.toString(), line: editor.selection.active.line } : {};
}
