// In a listing, each instruction that has samples gets a bar in the gutter, a tint and a mark in the ruler.

import * as vscode from "vscode";
import { heatIcon, HeatTint } from "./heatStyles";
import type { Listings } from "./listings";
import { isListing, visibleListings } from "./panes";

export function paintListings(context: vscode.ExtensionContext, listings: Listings): vscode.Disposable {
  const tint = new HeatTint((level) => ({
    gutterIconPath: heatIcon(context, level),
    gutterIconSize: "contain",
  }));
  const paint = (): void => {
    for (const editor of visibleListings()) {
      void listings.instructionsIn(editor.document).then((instructions) => tint.paint(editor, instructions));
    }
  };
  paint();
  return vscode.Disposable.from(
    tint,
    listings.onDidChange(paint),
    vscode.window.onDidChangeVisibleTextEditors(paint),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isListing(document) && paint()),
  );
}
