// Keeps source on one side and assembly on the other.

import * as vscode from "vscode";
import { LISTING_SCHEME, type SourcePosition } from "../server/api/requests/protocol";

export const PAGE_VIEW_TYPE = "asmheat.page";

export function isListing(document: vscode.TextDocument): boolean {
  return document.uri.scheme === LISTING_SCHEME;
}

export function visibleListings(): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => isListing(document));
}

export function listingTabs(): { tab: vscode.Tab; uri: vscode.Uri }[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap((tab) =>
      tab.input instanceof vscode.TabInputText && tab.input.uri.scheme === LISTING_SCHEME
        ? [{ tab, uri: tab.input.uri }]
        : [],
    );
}

export function visibleEditorOf(uri: string): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri);
}

/** Where a listing already is, or else beside the source. */
export function listingColumn(): vscode.ViewColumn {
  const source = sourceEditor()?.viewColumn;
  return (
    visibleListings().at(0)?.viewColumn ?? (source === undefined ? vscode.ViewColumn.Active : source + 1)
  );
}

/** `column`, unless what opens there would cover the editor that has the keyboard. */
export function columnAside(column: vscode.ViewColumn): vscode.ViewColumn {
  const { viewColumn, activeTab } = vscode.window.tabGroups.activeTabGroup;
  const isActive = column === viewColumn || column === vscode.ViewColumn.Active;
  return isActive && activeTab ? vscode.ViewColumn.Beside : column;
}

/** Shows a source line without taking the focus. */
export async function revealSource({ uri, line }: SourcePosition): Promise<void> {
  const options = { viewColumn: sourceColumn(), preserveFocus: true, preview: true };
  moveCursor(
    visibleEditorOf(uri) ?? (await vscode.window.showTextDocument(vscode.Uri.parse(uri), options)),
    line,
  );
}

/** Whether `revealSource` would have to open this file over a page, such as the overview. */
export function wouldCoverPage(uri: string): boolean {
  const column = sourceColumn();
  const input = vscode.window.tabGroups.all.find(({ viewColumn }) => viewColumn === column)?.activeTab?.input;
  // The editor puts a prefix of its own before the type.
  return (
    !visibleEditorOf(uri) &&
    input instanceof vscode.TabInputWebview &&
    input.viewType.endsWith(PAGE_VIEW_TYPE)
  );
}

export function moveCursor(
  editor: vscode.TextEditor,
  line: number,
  reveal = vscode.TextEditorRevealType.InCenterIfOutsideViewport,
): void {
  if (editor.selection.active.line !== line) editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, reveal);
}

/** The lines of an editor's cursor, and of the middle of its view. */
interface Place {
  cursor: number;
  middle: number;
}

export function placeIn({ selection, visibleRanges }: vscode.TextEditor): Place {
  const { start, end } = visibleRanges.at(0) ?? selection;
  return { cursor: selection.active.line, middle: Math.floor((start.line + end.line) / 2) };
}

export function restorePlace(editor: vscode.TextEditor, place: Place, moved: (line: number) => number): void {
  const [cursor, middle] = [moved(place.cursor), moved(place.middle)];
  if (cursor !== editor.selection.active.line) editor.selection = new vscode.Selection(cursor, 0, cursor, 0);
  if (middle !== placeIn(editor).middle)
    editor.revealRange(new vscode.Range(middle, 0, middle, 0), vscode.TextEditorRevealType.InCenter);
}

function sourceColumn(): vscode.ViewColumn {
  const isFirstTaken = visibleListings().some(({ viewColumn }) => viewColumn === vscode.ViewColumn.One);
  return sourceEditor()?.viewColumn ?? (isFirstTaken ? vscode.ViewColumn.Two : vscode.ViewColumn.One);
}

function sourceEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) => editor?.document.uri.scheme === "file");
}
