// Commands that walk a listing's instructions from the hottest down, as Tab does in perf annotate.

import * as vscode from "vscode";
import { byHeat, type Listings } from "./listings";
import { command, inform } from "./messages";
import { moveCursor, visibleListings } from "./panes";
import { EditorError, PROFILE_FUNCTION } from "./remedies";

export function registerHotInstructionCommands(listings: Listings): vscode.Disposable {
  return vscode.Disposable.from(
    command("asmheat.goToHottestInstruction", () => goTo(listings, () => 0)),
    command("asmheat.goToNextHotInstruction", () => goTo(listings, (rank) => rank + 1)),
    command("asmheat.goToPreviousHotInstruction", () => goTo(listings, (rank) => (rank < 0 ? 0 : rank - 1))),
  );
}

/** The one with the focus, or else any that is showing. */
export function requireListing(): vscode.TextEditor {
  const visible = visibleListings();
  const listing = visible.find((editor) => editor === vscode.window.activeTextEditor) ?? visible.at(0);
  if (listing) return listing;
  throw new EditorError("No assembly is showing. Choose Profile Function, or pick one from Hot Functions.", [
    { title: "Show Hot Functions", command: "asmheat.hotFunctions.focus" },
    PROFILE_FUNCTION,
  ]);
}

/** `choose` gets the rank of the instruction under the cursor, or -1 if it has no samples. */
async function goTo(listings: Listings, choose: (rank: number) => number): Promise<void> {
  const listing = requireListing();
  const hot = byHeat(await listings.instructionsIn(listing.document));
  if (hot.length === 0) return inform("No instruction of this function has samples of this event.");
  const rank =
    (choose(hot.findIndex(({ line }) => line === listing.selection.active.line)) + hot.length) % hot.length;
  moveCursor(await vscode.window.showTextDocument(listing.document, listing.viewColumn), hot[rank].line);
}
