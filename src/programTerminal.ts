// An interactive target runs in a terminal: it shows what the program prints, and the program reads what is typed.
// Ctrl+D, or closing the terminal, ends the input. Ctrl+C stops the recording.

import * as vscode from "vscode";
import { InputNotification } from "../server/api/requests/protocol";
import { LineInput } from "./lineInput";
import type { Session } from "./session";

export class ProgramTerminal implements vscode.Disposable {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly terminal: vscode.Terminal;
  private readonly output: vscode.Disposable;
  private input?: LineInput;
  /** The editor drops what is written before the terminal is open. */
  private early: string[] | undefined = [];

  constructor(session: Session, name: string, stop: () => void) {
    this.input = new LineInput({
      echo: (text) => this.write(text),
      send: (text) => void session.notify(InputNotification, { text }),
      interrupt: stop,
    });
    this.output = session.onOutput((text) => this.write(text));
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.written.event,
      open: () => {
        this.written.fire(this.early?.join("") ?? "");
        this.early = undefined;
      },
      handleInput: (keys) => this.input?.type(keys),
      close: () => this.input?.end(),
    };
    this.terminal = vscode.window.createTerminal({ name, pty, iconPath: new vscode.ThemeIcon("flame") });
    this.note("Type the program's input. Ctrl+D ends it, and Ctrl+C stops the recording.");
    this.terminal.show();
  }

  /** The terminal stays, so that its text can be read. */
  finish(): void {
    this.input = undefined;
    this.output.dispose();
    this.note("The run has ended.");
  }

  dispose(): void {
    this.input = undefined;
    vscode.Disposable.from(this.output, this.terminal, this.written).dispose();
  }

  private note(text: string): void {
    this.write(`\x1b[2m${text}\x1b[0m\n`);
  }

  private write(text: string): void {
    const drawn = text.replaceAll("\n", "\r\n");
    if (this.early) this.early.push(drawn);
    else this.written.fire(drawn);
  }
}
