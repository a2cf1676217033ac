// How each level of heat looks. The colours are contributed, so themes and users can change them.

import * as vscode from "vscode";
import { HEAT_LEVELS } from "../server/api/constants";

/** Fainter heat is left off the overview ruler, which would otherwise be solid. */
const RULER_FROM_LEVEL = 2;

/** Whether heat is painted. Toggle Heat flips it, and every painter follows it. */
class HeatSwitch {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private state = true;

  get isOn(): boolean {
    return this.state;
  }

  set(isOn: boolean): void {
    if (isOn === this.state) return;
    this.state = isOn;
    this.changed.fire();
  }
}

export const heatSwitch = new HeatSwitch();

export function heatColor(level: number): vscode.ThemeColor {
  return new vscode.ThemeColor(`asmheat.heat${level}`);
}

export function heatIcon(context: vscode.ExtensionContext, level: number): vscode.Uri {
  return vscode.Uri.joinPath(context.extensionUri, "media", `heat-${level}.svg`);
}

/** As wide as a digit, and never collapsed. */
export const FIGURE_SPACE = "\u2007";
export const SHARE_LENGTH = "100.0%".length;

export function alignedShare(share: string): string {
  return share.padStart(SHARE_LENGTH, FIGURE_SPACE);
}

export function lineRange(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

/** Tints whole lines by their heat, and marks them in the overview ruler. */
export class HeatTint implements vscode.Disposable {
  private readonly types: vscode.TextEditorDecorationType[];
  private readonly painted = new WeakMap<vscode.TextEditor, { line: number; heat: number }[]>();
  private readonly listener = heatSwitch.onDidChange(() => {
    for (const editor of vscode.window.visibleTextEditors) this.paint(editor, this.painted.get(editor) ?? []);
  });

  constructor(extraStyle: (level: number) => vscode.DecorationRenderOptions = () => ({})) {
    this.types = Array.from({ length: HEAT_LEVELS }, (_, index) => index + 1).map((level) =>
      vscode.window.createTextEditorDecorationType({
        isWholeLine: true,
        backgroundColor: new vscode.ThemeColor(`asmheat.lineHeat${level}`),
        overviewRulerColor: level >= RULER_FROM_LEVEL ? heatColor(level) : undefined,
        overviewRulerLane: vscode.OverviewRulerLane.Center,
        ...extraStyle(level),
      }),
    );
  }

  paint(editor: vscode.TextEditor, lines: { line: number; heat: number }[]): void {
    this.painted.set(editor, lines);
    const shown = heatSwitch.isOn ? lines : [];
    this.types.forEach((type, index) => {
      const ranges = shown.filter(({ heat }) => heat === index + 1).map(({ line }) => lineRange(line));
      editor.setDecorations(type, ranges);
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.listener, ...this.types).dispose();
  }
}
