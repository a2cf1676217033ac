// Show Compiler Remarks: a page on why the compiler left the hot lines of a listing as they are.

import * as vscode from "vscode";
import { RemarksRequest } from "../server/api/requests/remarks";
import { command, requireTrust } from "./messages";
import { isListing } from "./panes";
import type { Parts } from "./parts";

const PAGE_ID = "remarks";

export function registerRemarks({ session, pages }: Parts): vscode.Disposable {
  return command("asmheat.showCompilerRemarks", async () => {
    requireTrust();
    const editors = [vscode.window.activeTextEditor ?? [], vscode.window.visibleTextEditors].flat();
    const listing = editors.find(({ document }) => isListing(document))?.document;
    if (!listing) throw new Error("Remarks are on one function. Open its listing first, with Show Assembly.");
    const page = await session.requestWithProgress("Asking the compiler", RemarksRequest, {
      uri: listing.uri.toString(),
    });
    // The compiler runs only when the user asks, so a new profile does not bring the page up to date.
    pages.show(PAGE_ID, page);
  });
}
