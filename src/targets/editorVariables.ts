import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import type { Variables } from "./variables";

/** The workspace folder that a file belongs to, or else the first one. */
export function folderOf(file: vscode.Uri | undefined): vscode.WorkspaceFolder | undefined {
  return (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.at(0);
}

/** The variables that `launch.json` has, as seen from one file. */
export function editorVariables(scope: vscode.Uri | undefined): Variables {
  const file = scope ?? folderOf(scope)?.uri ?? vscode.Uri.file(os.homedir());
  const { dir, base, name, ext } = path.parse(file.fsPath);
  const home = folderOf(file)?.uri.fsPath ?? dir;
  const fixed = new Map(
    Object.entries({
      workspaceFolder: home,
      workspaceRoot: home,
      workspaceFolderBasename: path.basename(home),
      userHome: os.homedir(),
      file: file.fsPath,
      relativeFile: path.relative(home, file.fsPath),
      relativeFileDirname: path.relative(home, dir),
      fileDirname: dir,
      fileBasename: base,
      fileBasenameNoExtension: name,
      fileExtname: ext,
      pathSeparator: path.sep,
      "/": path.sep,
    }),
  );
  return {
    home,
    async lookUp(variable, argument) {
      const value =
        argument === undefined ? fixed.get(variable) : await lookUpWithArgument(variable, argument, file);
      return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
    },
  };
}

function lookUpWithArgument(variable: string, argument: string, file: vscode.Uri): unknown {
  switch (variable) {
    case "env":
      return process.env[argument] ?? "";
    case "config":
      return vscode.workspace.getConfiguration(undefined, file).get(argument);
    case "workspaceFolder":
      return vscode.workspace.workspaceFolders?.find(({ name }) => name === argument)?.uri.fsPath;
    case "command":
      return vscode.workspace.isTrusted ? vscode.commands.executeCommand(argument) : undefined;
    default:
      return undefined;
  }
}
