// Commands, and how their errors and a profile's problems reach the user, with the actions that mend them.

import * as vscode from "vscode";
import { LSPErrorCodes } from "vscode-languageserver-protocol";
import type { Problem } from "../server/api/problems";
import { type Action, actionsOfError, actionsOfProblem, EditorError, type Origin } from "./remedies";

const WORD_JOINER = "\u2060";

/** Facts about the machine or the build, which would only nag if repeated after every run. */
const SAID_ONCE = [
  "timer-only",
  "events-missing",
  "no-debug-info",
  "no-source-lines",
  "source-missing",
  "partial-debug-info",
  "spe-unusable",
  "core-ignored",
];
/** A listing's title says these. */
const NEVER_SAID = ["core-stand-in", "program-stopped", "synthetic"];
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
  if (!isCancellation(error)) notify("showErrorMessage", messageOf(error), actionsOfError(error));
}

/** An error of `work` that brings no action of its own gets these. */
export async function offering<T>(actions: Action[], work: Thenable<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (isCancellation(error) || actionsOfError(error).length > 0) throw error;
    throw new EditorError(messageOf(error), actions);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** With the `code` of a problem, it offers what mends that. */
export function inform(message: string, code = ""): void {
  notify("showInformationMessage", message, actionsOfProblem(code, "opened"));
}

/** Raises the first problem of each kind. The Notes view lists all of a profile's. */
export function announce(problems: Problem[], origin: Origin = "opened"): void {
  for (const [index, { code, message }] of problems.entries()) {
    if (problems.findIndex((other) => other.code === code) < index || alreadySaid.has(message)) continue;
    if (NEVER_SAID.includes(code)) continue;
    const isFact = SAID_ONCE.includes(code);
    if (isFact) alreadySaid.add(message);
    notify(isFact ? "showInformationMessage" : "showWarningMessage", message, actionsOfProblem(code, origin));
  }
}

/** A notification is cut to one line, and so loses the fix, unless it has a button. */
function notify(
  kind: `show${"Error" | "Warning" | "Information"}Message`,
  text: string,
  actions: Action[],
): void {
  const titles = actions.length > 0 ? actions.map(({ title }) => title) : ["OK"];
  const act = async (): Promise<void> => {
    const chosen = await vscode.window[kind](plain(text), ...titles);
    const action = actions.find(({ title }) => title === chosen);
    if (action) await vscode.commands.executeCommand(action.command, ...(action.args ?? []));
  };
  act().catch(showFailure);
}

export function isCancellation(error: unknown): boolean {
  if (error instanceof vscode.CancellationError) return true;
  return error instanceof Error && "code" in error && error.code === LSPErrorCodes.RequestCancelled;
}

/** For commands that run something, which the workspace's settings could choose. */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new EditorError(
    "This runs programs that the workspace names, and the workspace is not trusted. Trust it with Manage Workspace Trust.",
    [{ title: "Manage Workspace Trust", command: "workbench.trust.manage" }],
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
