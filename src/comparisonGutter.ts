// While a baseline applies, a second column beside the heat has each line's change: ▼ and what it saved, ▲ and what
// it added, ≈ where that is within noise, or ? where the runs cannot tell. A hover has the figures.

import * as vscode from "vscode";
import type { Verdict } from "../server/api/comparison";
import { type ChangedLine, ChangedLinesRequest } from "../server/api/requests/comparison";
import { FIGURE_SPACE, heatSwitch, lineRange } from "./heatStyles";
import { isSource, type Session, SOURCE_SELECTOR } from "./session";

const LABEL_LENGTH = "▼~1.23 ms".length;
const EDIT_PAUSE_MS = 100;

export class ChangeGutter implements vscode.Disposable {
  private readonly cells: Record<Verdict, vscode.TextEditorDecorationType> = {
    better: changedCell("asmheat.betterForeground", "asmheat.betterBackground"),
    worse: changedCell("asmheat.worseForeground", "asmheat.worseBackground"),
    noise: cellType({ color: new vscode.ThemeColor("asmheat.noiseForeground") }),
    unknown: cellType({ color: new vscode.ThemeColor("asmheat.noiseForeground") }),
    changed: cellType({ color: new vscode.ThemeColor("asmheat.noiseForeground") }),
  };
  /** Other lines get an empty cell, so that the code stays aligned. */
  private readonly emptyCell = cellType({ contentText: FIGURE_SPACE });
  private readonly listeners: vscode.Disposable[];
  private readonly painted = new WeakMap<vscode.TextDocument, ChangedLine[]>();
  private isOn = false;
  private editTimer?: NodeJS.Timeout;
  private turn = 0;

  constructor(private readonly session: Session) {
    this.listeners = [
      heatSwitch.onDidChange(() => this.paintVisible()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.paintVisible()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.isOn || !isSource(document)) return;
        clearTimeout(this.editTimer);
        this.editTimer = setTimeout(() => this.paintVisible(), EDIT_PAUSE_MS);
      }),
      vscode.languages.registerHoverProvider(SOURCE_SELECTOR, {
        provideHover: (document, { line }) => this.hover(document, line),
      }),
    ];
  }

  /** Paints afresh, since the comparison may be another one. */
  setOn(isOn: boolean): void {
    this.isOn = isOn;
    this.paintVisible();
  }

  dispose(): void {
    clearTimeout(this.editTimer);
    vscode.Disposable.from(...this.listeners, ...Object.values(this.cells), this.emptyCell).dispose();
  }

  private paintVisible(): void {
    const turn = ++this.turn;
    for (const editor of vscode.window.visibleTextEditors)
      if (isSource(editor.document)) void this.refresh(editor, turn);
  }

  private async refresh(editor: vscode.TextEditor, turn: number): Promise<void> {
    const { uri, version } = editor.document;
    const lines =
      this.isOn && heatSwitch.isOn
        ? await this.session.request(ChangedLinesRequest, { uri: uri.toString() }).catch(() => [])
        : [];
    // Whatever made this answer stale has asked for a new one.
    if (turn === this.turn && version === editor.document.version) this.paint(editor, lines);
  }

  private paint(editor: vscode.TextEditor, lines: ChangedLine[]): void {
    this.painted.set(editor.document, lines);
    for (const [verdict, type] of Object.entries(this.cells))
      editor.setDecorations(type, lines.filter((line) => line.verdict === verdict).map(cell));
    const filled = new Set(lines.map(({ line }) => line));
    const all = Array.from({ length: filled.size > 0 ? editor.document.lineCount : 0 }, (_, line) => line);
    editor.setDecorations(this.emptyCell, all.filter((line) => !filled.has(line)).map(lineRange));
  }

  private hover(document: vscode.TextDocument, line: number): vscode.Hover | undefined {
    const details = this.painted.get(document)?.find((changed) => changed.line === line)?.details;
    return details && new vscode.Hover(details.map(asMarkdown));
  }
}

/** `appendText` makes every space unbreakable, and a sentence would then wrap in the middle of a word. */
function asMarkdown(text: string): vscode.MarkdownString {
  return new vscode.MarkdownString(
    new vscode.MarkdownString().appendText(text).value.replaceAll("&nbsp;", " "),
  );
}

function changedCell(foreground: string, background: string): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor(foreground);
  return cellType({ color, backgroundColor: new vscode.ThemeColor(background) }, color);
}

/** At the start of a line, what comes `after` always follows the heat, which comes `before`. */
function cellType(
  style: vscode.ThemableDecorationAttachmentRenderOptions,
  overviewRulerColor?: vscode.ThemeColor,
): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    after: { width: `${LABEL_LENGTH + 0.5}ch`, height: "100%", margin: "0 1ch 0 0", ...style },
    overviewRulerColor,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}

function cell({ line, label }: ChangedLine): vscode.DecorationOptions {
  const [mark, ...amount] = label.split(" ");
  const contentText = mark + amount.join(FIGURE_SPACE).padStart(LABEL_LENGTH - 1, FIGURE_SPACE);
  return { range: lineRange(line), renderOptions: { after: { contentText } } };
}
