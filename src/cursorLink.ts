// The cursor is linked both ways. On a source line, its instructions light up and the listing scrolls to the
// hottest of them. On an instruction, every line of its inline chain lights up, and the source follows.

import * as vscode from "vscode";
import type { Listing, SourcePosition } from "../server/api/requests/protocol";
import { lineRange } from "./heatStyles";
import { byHeat, type Listings } from "./listings";
import {
  isListing,
  moveCursor,
  revealSource,
  visibleEditorOf,
  visibleListings,
  wouldCoverPage,
} from "./panes";

const NO_LISTING: Pick<Listing, "instructions" | "chains"> = { instructions: [], chains: [] };

export function linkCursors(listings: Listings): vscode.Disposable {
  const link = new CursorLink(listings);
  return vscode.Disposable.from(
    link,
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => link.follow(textEditor)),
    vscode.window.onDidChangeVisibleTextEditors(() => visibleListings().length === 0 && link.highlight([])),
  );
}

class CursorLink implements vscode.Disposable {
  private readonly style = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("asmheat.linkedLineBackground"),
    borderColor: new vscode.ThemeColor("asmheat.linkedLineBorder"),
    borderStyle: "solid",
    borderWidth: "0 0 0 3px",
    overviewRulerColor: new vscode.ThemeColor("asmheat.linkedLineBorder"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });

  constructor(private readonly listings: Listings) {}

  /** Only the editor with the focus leads; otherwise each would answer the other's moves. */
  async follow(editor: vscode.TextEditor): Promise<void> {
    if (editor !== vscode.window.activeTextEditor) return;
    if (isListing(editor.document)) await this.followListing(editor);
    else if (editor.document.uri.scheme === "file") await this.followSource(editor);
  }

  highlight(positions: SourcePosition[]): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const uri = editor.document.uri.toString();
      editor.setDecorations(
        this.style,
        positions.filter((position) => position.uri === uri).map(({ line }) => lineRange(line)),
      );
    }
  }

  dispose(): void {
    this.style.dispose();
  }

  private async followListing(editor: vscode.TextEditor): Promise<void> {
    const { instructions, chains } = (await this.listings.shownIn(editor.document)) ?? NO_LISTING;
    // A label or source row belongs to the instruction below it, and a mark to the one above.
    const instruction = instructions.find(({ lastLine }) => lastLine >= editor.selection.active.line);
    const sources = instruction ? chains[instruction.chain] : [];
    // Staying in a file that is on screen is calmer than opening each inlined header.
    const shown = sources.find(({ uri }) => visibleEditorOf(uri)) ?? sources.at(-1);
    if (shown && !wouldCoverPage(shown.uri)) await revealSource(shown);
    this.highlight(sources);
  }

  private async followSource(editor: vscode.TextEditor): Promise<void> {
    const uri = editor.document.uri.toString();
    const isCursorLine = (source: SourcePosition): boolean =>
      source.uri === uri && source.line === editor.selection.active.line;
    const positions: SourcePosition[] = [];
    for (const listing of visibleListings()) {
      const { instructions, chains } = (await this.listings.shownIn(listing.document)) ?? NO_LISTING;
      const linked = instructions.filter(({ chain }) => chains[chain].some(isCursorLine));
      const listingUri = listing.document.uri.toString();
      for (const { line } of linked) positions.push({ uri: listingUri, line });
      const isThere = linked.some(({ line }) => line === listing.selection.active.line);
      if (linked.length > 0)
        moveCursor(
          listing,
          isThere ? listing.selection.active.line : (byHeat(linked).at(0) ?? linked[0]).line,
        );
    }
    this.highlight(positions);
  }
}
