// A source file with samples gets a gutter of percentages, coloured by heat, and marks in the overview ruler.
// The gutter is a column before the text. An icon in the editor's own margin would swallow the click that
// sets a breakpoint on that line.

import * as vscode from "vscode";
import { type HotLine, SourceHeatRequest } from "../server/protocol";
import { alignedShare, FIGURE_SPACE, heatColor, HeatTint, lineRange, SHARE_LENGTH } from "./heatStyles";
import { type Session, SOURCE_SELECTOR } from "./session";

const INLINED_MARK = "↳";
const CELL_WIDTH = `${INLINED_MARK.length + SHARE_LENGTH + 0.5}ch`;
const EDIT_PAUSE_MS = 100;

export function paintSources(session: Session): vscode.Disposable {
  const painter = new SourcePainter(session);
  let editTimer: NodeJS.Timeout | undefined;
  return vscode.Disposable.from(
    painter,
    session.onDidChange(() => painter.paintVisible()),
    vscode.window.onDidChangeVisibleTextEditors(() => painter.paintVisible()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!session.profile || !isSource(document)) return;
      clearTimeout(editTimer);
      editTimer = setTimeout(() => painter.paintVisible(), EDIT_PAUSE_MS);
    }),
  );
}

class SourcePainter implements vscode.Disposable {
  private readonly tint = new HeatTint();
  private readonly hotCell = cellType();
  /** Cold lines get an empty cell, so that the code stays aligned. */
  private readonly coldCell = cellType(FIGURE_SPACE);

  constructor(private readonly session: Session) {}

  paintVisible(): void {
    for (const editor of vscode.window.visibleTextEditors)
      if (isSource(editor.document)) void this.refresh(editor);
  }

  dispose(): void {
    vscode.Disposable.from(this.tint, this.hotCell, this.coldCell).dispose();
  }

  private async refresh(editor: vscode.TextEditor): Promise<void> {
    const { profile } = this.session;
    const { uri, version } = editor.document;
    const lines = profile
      ? await this.session.request(SourceHeatRequest, { uri: uri.toString() }).catch(() => [])
      : [];
    // Whatever made this answer stale has asked for a new one.
    if (profile === this.session.profile && version === editor.document.version) this.paint(editor, lines);
  }

  private paint(editor: vscode.TextEditor, lines: HotLine[]): void {
    const hot = new Set(lines.map(({ line }) => line));
    const all = Array.from({ length: hot.size > 0 ? editor.document.lineCount : 0 }, (_, line) => line);
    this.tint.paint(editor, lines);
    editor.setDecorations(this.hotCell, lines.map(hotCellOptions));
    editor.setDecorations(this.coldCell, all.filter((line) => !hot.has(line)).map(lineRange));
  }
}

function cellType(contentText?: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    before: { contentText, width: CELL_WIDTH, height: "100%", margin: "0 1ch 0 0" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}

function hotCellOptions({ line, share, heat, isInlined }: HotLine): vscode.DecorationOptions {
  const contentText = (isInlined ? INLINED_MARK : FIGURE_SPACE) + alignedShare(share);
  const before = {
    contentText,
    backgroundColor: heatColor(heat),
    color: new vscode.ThemeColor("asmheat.heatForeground"),
  };
  return { range: lineRange(line), renderOptions: { before } };
}

function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCE_SELECTOR, document) > 0;
}
