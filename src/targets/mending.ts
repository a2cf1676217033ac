// The commands behind the buttons that mend a target: Edit Target, and those that set its build or its input and
// then run it again.

import * as vscode from "vscode";
import { command, requireTrust } from "../messages";
import type { Parts } from "../parts";
import { CHOOSE_BUILD, EDIT_TARGET, RUN_AGAIN, RUN_IN_TERMINAL, RUN_WITH_FILE } from "../remedies";
import { folderOf } from "./editorVariables";
import type { ChosenTarget } from "./picker";
import { askForBuild, askForInputFile } from "./questions";
import { placeOfTargets } from "./saved";
import { offsetInSettings, type Target } from "./target";

type Changes = Partial<Target> | undefined;

const NO_BUILD = { buildTask: undefined, buildCommand: undefined, localBuildCommand: undefined };

export function registerTargetMending({ targets, runner }: Parts): vscode.Disposable {
  const mend = (id: string, ask: (chosen: ChosenTarget) => Changes | Promise<Changes>): vscode.Disposable =>
    command(id, async () => {
      requireTrust();
      const scope = targets.last?.scope;
      const target = await targets.forRun(scope);
      const changes = target && (await ask({ target, scope }));
      if (!target || !changes) return;
      await targets.change(target, changes, scope);
      if (runner.canRepeat) await vscode.commands.executeCommand(RUN_AGAIN.command);
    });
  return vscode.Disposable.from(
    command(EDIT_TARGET.command, async (field?: unknown) => {
      const scope = targets.last?.scope ?? vscode.window.activeTextEditor?.document.uri;
      await targets.saveRemembered(scope);
      await showTarget(targets.last?.target.name, typeof field === "string" ? field : undefined, scope);
    }),
    mend(CHOOSE_BUILD.command, async ({ target, scope }) => {
      const build = await askForBuild(target, folderOf(scope)?.uri);
      return build && Object.values(build).some(Boolean) ? { ...NO_BUILD, ...build } : undefined;
    }),
    mend(RUN_WITH_FILE.command, async ({ target, scope }) => {
      const stdin = await askForInputFile(target, folderOf(scope)?.uri);
      return stdin ? { stdin, interactive: undefined } : undefined;
    }),
    mend(RUN_IN_TERMINAL.command, () => ({ stdin: undefined, interactive: true })),
  );
}

async function showTarget(
  name: string | undefined,
  field: string | undefined,
  scope: vscode.Uri | undefined,
): Promise<void> {
  const editor = await openSettingsFile(scope);
  if (!editor) return;
  const position = editor.document.positionAt(offsetInSettings(editor.document.getText(), name, field));
  editor.selection = new vscode.Selection(position, position);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function openSettingsFile(scope: vscode.Uri | undefined): Promise<vscode.TextEditor | undefined> {
  const [place, folder] = [placeOfTargets(scope), folderOf(scope)];
  if (folder && place === vscode.ConfigurationTarget.WorkspaceFolder)
    return vscode.window.showTextDocument(vscode.Uri.joinPath(folder.uri, ".vscode/settings.json"));
  const isOfWorkspace = place === vscode.ConfigurationTarget.Workspace;
  await vscode.commands.executeCommand(
    isOfWorkspace ? "workbench.action.openWorkspaceSettingsFile" : "workbench.action.openSettingsJson",
  );
  return vscode.window.activeTextEditor;
}
