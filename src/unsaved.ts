// Builds and exports read files from the disk, so what the user has typed is saved first.

import * as vscode from "vscode";
import { EditorError } from "./remedies";

const SETTINGS_FILE = /(\/settings\.json|\/tasks\.json|\.code-workspace)$/;
/** A save that changes no setting is followed by no event. */
const SETTINGS_TIMEOUT_MS = 1500;

/** Saves every file, as the debugger does: any of them may go into the build. Untitled ones are left alone. */
export async function saveEdits(): Promise<void> {
  const files = unsavedFiles();
  if (files.length === 0) return;
  const settled = files.some(({ path }) => SETTINGS_FILE.test(path)) ? nextSettings() : undefined;
  await save(files, "the old code would be measured");
  await settled;
}

/** `run` is the run's folder. */
export function saveNotes(run: string): Promise<void> {
  const notes = vscode.Uri.joinPath(vscode.Uri.file(run), "notes.txt").toString();
  return save(
    unsavedFiles().filter((file) => file.toString() === notes),
    "the latest notes would be left out",
  );
}

async function save(files: vscode.Uri[], otherwise: string): Promise<void> {
  for (const file of files) {
    if (await vscode.workspace.save(file)) continue;
    throw new EditorError(
      `${vscode.workspace.asRelativePath(file)} could not be saved, so ${otherwise}. Save or revert it, and try again.`,
      [{ title: "Show File", command: "vscode.open", args: [file] }],
    );
  }
}

/** After a reload, a tab in the background has its edits but no document yet. */
function unsavedFiles(): vscode.Uri[] {
  const inTabs = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ isDirty, input }) => (isDirty && input instanceof vscode.TabInputText ? input.uri : []));
  const loaded = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri);
  const files = [...inTabs, ...loaded].filter(({ scheme }) => ["file", "vscode-userdata"].includes(scheme));
  return [...new Map(files.map((file) => [file.toString(), file])).values()];
}

/** The editor reads its settings again a moment after they are saved. */
function nextSettings(): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(finish, SETTINGS_TIMEOUT_MS);
    const listener = vscode.workspace.onDidChangeConfiguration(finish);
  });
}
