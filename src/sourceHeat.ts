// A source file with samples gets a gutter of percentages, coloured by heat, and marks in the overview ruler.
// The gutter is a column before the text. An icon in the editor's own margin would swallow the click that
// sets a breakpoint on that line.
//
// A figure that is an estimate starts with "~", and the hover has the measured one.
// An edited line keeps its old figure, struck out. Where the compiled text is not known, every figure has a
// question mark. The status bar says either of the file in front.

import * as vscode from "vscode";
import type { HotLine } from "../server/api/requests/protocol";
import { NO_HEAT, type SourceState, SourceStateRequest } from "../server/api/requests/sourceState";
import {
  alignedShare,
  FIGURE_SPACE,
  heatColor,
  heatSwitch,
  HeatTint,
  lineRange,
  SHARE_LENGTH,
} from "./heatStyles";
import { command } from "./messages";
import { isSource, type Session } from "./session";
import { SourceStatus } from "./sourceStatus";

const MARKS = { inlined: "↳", stale: "✎", doubtful: "?" };
const CELL_WIDTH = `${MARKS.inlined.length + SHARE_LENGTH + 1}ch`;
const EDIT_PAUSE_MS = 100;

export function paintSources(session: Session): vscode.Disposable {
  const painter = new SourcePainter(session);
  let editTimer: NodeJS.Timeout | undefined;
  return vscode.Disposable.from(
    painter,
    command("asmheat.toggleHeat", () => heatSwitch.set(!heatSwitch.isOn)),
    heatSwitch.onDidChange(() => painter.paintVisible()),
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
  private readonly status = new SourceStatus();
  private readonly hotCell = cellType({
    color: new vscode.ThemeColor("asmheat.heatForeground"),
  });
  private readonly staleCell = cellType({
    color: new vscode.ThemeColor("asmheat.staleForeground"),
    backgroundColor: new vscode.ThemeColor("asmheat.staleBackground"),
    textDecoration: "line-through",
  });
  /** Cold lines get an empty cell, so that the code stays aligned. */
  private readonly coldCell = cellType({ contentText: FIGURE_SPACE });

  constructor(private readonly session: Session) {}

  paintVisible(): void {
    for (const editor of vscode.window.visibleTextEditors)
      if (isSource(editor.document)) void this.refresh(editor);
  }

  dispose(): void {
    vscode.Disposable.from(this.tint, this.status, this.hotCell, this.staleCell, this.coldCell).dispose();
  }

  private async refresh(editor: vscode.TextEditor): Promise<void> {
    const { profile } = this.session;
    const { uri, version } = editor.document;
    const state = profile
      ? await this.session.request(SourceStateRequest, { uri: uri.toString() }).catch(() => NO_HEAT)
      : NO_HEAT;
    // Whatever made this answer stale has asked for a new one.
    if (profile === this.session.profile && version === editor.document.version)
      this.paint(editor, heatSwitch.isOn ? state : NO_HEAT);
  }

  private paint(editor: vscode.TextEditor, state: SourceState): void {
    const { lines, staleLines, doubt } = state;
    const filled = new Set([...lines, ...staleLines].map(({ line }) => line));
    const all = Array.from({ length: filled.size > 0 ? editor.document.lineCount : 0 }, (_, line) => line);
    const markOf = ({ isInlined }: HotLine): string =>
      doubt ? MARKS.doubtful : isInlined ? MARKS.inlined : FIGURE_SPACE;
    this.tint.paint(editor, lines);
    editor.setDecorations(
      this.hotCell,
      lines.map((line) => cell(line, markOf(line), heatColor(Math.max(1, line.heat)))),
    );
    editor.setDecorations(
      this.staleCell,
      staleLines.map((line) => cell(line, MARKS.stale)),
    );
    editor.setDecorations(this.coldCell, all.filter((line) => !filled.has(line)).map(lineRange));
    this.status.set(editor.document, state);
  }
}

function cellType(style: vscode.ThemableDecorationAttachmentRenderOptions): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    before: { width: CELL_WIDTH, height: "100%", margin: "0 1ch 0 0", ...style },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}

function cell(
  { line, share }: HotLine,
  mark: string,
  backgroundColor?: vscode.ThemeColor,
): vscode.DecorationOptions {
  const before = { contentText: mark + alignedShare(share), backgroundColor };
  return { range: lineRange(line), renderOptions: { before } };
}
