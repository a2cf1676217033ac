// The targets in the settings. Entries are written back as the user typed them, not as they were parsed.

import * as vscode from "vscode";
import { configuration } from "../settings";
import { folderOf } from "./editorVariables";
import { parseTargets, type Target } from "./target";

const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;

export function savedTargets(file: vscode.Uri | undefined): Target[] {
  return parseTargets(settingsFor(file).get("targets"));
}

/** Gives it a name that is not taken. */
export async function addTarget(target: Target, file: vscode.Uri | undefined): Promise<Target> {
  const taken = savedTargets(file).map(({ name }) => name);
  let { name } = target;
  for (let number = 2; taken.includes(name); number++) name = `${target.name} ${number}`;
  const saved = { ...target, name };
  await settingsFor(file).update(
    "targets",
    [...entriesFor(file), saved],
    folderOf(file) ? WorkspaceFolder : Global,
  );
  return saved;
}

/** A field that is set to undefined is removed. */
export async function changeTarget(
  name: string,
  changes: Partial<Target>,
  file: vscode.Uri | undefined,
): Promise<void> {
  const index = savedTargets(file).findIndex((target) => target.name === name);
  const entries = entriesFor(file).map((entry, at) => (at === index ? { ...entry, ...changes } : entry));
  await settingsFor(file).update("targets", entries, placeOfTargets(file));
}

/** The settings that the targets in force come from. */
export function placeOfTargets(file: vscode.Uri | undefined): vscode.ConfigurationTarget {
  const { workspaceFolderValue, workspaceValue, globalValue } = settingsFor(file).inspect("targets") ?? {};
  if (workspaceFolderValue !== undefined) return WorkspaceFolder;
  return workspaceValue !== undefined || (globalValue === undefined && folderOf(file)) ? Workspace : Global;
}

function entriesFor(file: vscode.Uri | undefined): object[] {
  return settingsFor(file).get<object[]>("targets", []);
}

function settingsFor(file: vscode.Uri | undefined): vscode.WorkspaceConfiguration {
  return configuration(folderOf(file)?.uri);
}
