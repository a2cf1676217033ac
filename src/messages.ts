// Commands, and how their errors and a profile's problems reach the user.

import * as vscode from "vscode";
import { LSPErrorCodes } from "vscode-languageserver-protocol";
import type { Problem } from "../server/protocol";

const WORD_JOINER = "\u2060";

/** Facts about the machine or the build, which would only nag if repeated after every run. */
const SAID_ONCE = [
  "timer-only",
  "events-missing",
  "no-debug-info",
  "source-missing",
  "partial-debug-info",
  "spe-unusable",
  "core-ignored",
];
/** A listing's title says these. */
const NEVER_SAID = ["core-stand-in"];
const alreadySaid = new Set<string>();

/** Keeps text from a binary or recording from being read as a `[link](command:…)` or an `$(icon)`. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, `$1${WORD_JOINER}(`);
}

/** Registers a command whose failure is shown as a message. */
export function command<A extends unknown[]>(id: string, run: (...args: A) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: A) => {
    try {
      await run(...args);
    } catch (error) {
      showFailure(error);
    }
  });
}

export function showFailure(error: unknown): void {
  if (!isCancellation(error)) void vscode.window.showErrorMessage(...notice(messageOf(error)));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(...notice(message));
}

/** Raises the first problem of each kind. The Hot Functions view lists all of a profile's. */
export function announce(problems: Problem[]): void {
  for (const [index, { code, message }] of problems.entries()) {
    if (problems.findIndex((other) => other.code === code) < index || alreadySaid.has(message)) continue;
    if (NEVER_SAID.includes(code)) continue;
    if (SAID_ONCE.includes(code)) {
      alreadySaid.add(message);
      inform(message);
    } else {
      void vscode.window.showWarningMessage(...notice(message));
    }
  }
}

/** A notification is cut to one line, and so loses the fix, unless it has a button. */
function notice(message: string): [string, string] {
  return [plain(message), "OK"];
}

export function isCancellation(error: unknown): boolean {
  if (error instanceof vscode.CancellationError) return true;
  return error instanceof Error && "code" in error && error.code === LSPErrorCodes.RequestCancelled;
}

/** For commands that run something, which the workspace's settings could choose. */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new Error(
    "This runs programs that the workspace names, and the workspace is not trusted. Trust it with Manage Workspace Trust.",
  );
}

/** Runs `work` under a notification that shows what it reports, and has a Cancel button. */
export function withProgress<R>(
  title: string,
  work: (report: (message: string) => void, token: vscode.CancellationToken) => Promise<R>,
): Thenable<R> {
  const options = { location: vscode.ProgressLocation.Notification, title: plain(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, token) =>
    work((message) => progress.report({ message: plain(message) }), token),
  );
}
