// A status bar item that says when a source file in view is not the one that was profiled. It stays in sight
// wherever the file is scrolled to, and with code lenses turned off.

import path from "node:path";
import * as vscode from "vscode";
import type { SourceState } from "../server/api/requests/sourceState";
import { plain } from "./messages";
import { RERUN_COMMAND } from "./runner";
import { statusItem } from "./statusBar";

export class SourceStatus implements vscode.Disposable {
  private readonly item = statusItem("asmheat.source", "asmheat source", -1);
  private readonly states = new WeakMap<vscode.TextDocument, SourceState>();
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.update()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.update()),
  );

  set(document: vscode.TextDocument, state: SourceState): void {
    this.states.set(document, state);
    this.update();
  }

  dispose(): void {
    vscode.Disposable.from(this.item, this.listeners).dispose();
  }

  private update(): void {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    for (const { document } of activeTextEditor
      ? [activeTextEditor, ...visibleTextEditors]
      : visibleTextEditors) {
      const state = this.states.get(document);
      if (state?.doubt || state?.isEdited) return this.show(plain(path.basename(document.fileName)), state);
    }
    this.item.hide();
  }

  private show(name: string, { doubt }: SourceState): void {
    const label = doubt ? `${name} may not match the profile` : `${name} edited since the profile`;
    this.item.text = `$(${doubt ? "warning" : "edit"}) ${label}`;
    this.item.tooltip = `${doubt ?? "Heat follows its lines, and changed lines are struck out."} Click to run again.`;
    this.item.accessibilityInformation = { label: `${label}. Run again`, role: "button" };
    this.item.backgroundColor = doubt ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.command = RERUN_COMMAND;
    this.item.show();
  }
}
