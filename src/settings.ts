// The settings other than targets, with their variables filled in.

import path from "node:path";
import * as vscode from "vscode";
import type { SearchPaths } from "../server/protocol";
import { editorVariables } from "./targets/editorVariables";
import { substitute } from "./targets/variables";

export function configuration(scope: vscode.Uri | undefined): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("asmheat", scope);
}

export async function settingsFor(scope: vscode.Uri): Promise<{ perfPath: string; frequency?: number }> {
  const perfPath = await substitute(configuration(scope).get("perfPath", "perf"), editorVariables(scope));
  return { perfPath, frequency: configuration(scope).get("frequency") };
}

export async function searchPaths(scope: vscode.Uri): Promise<SearchPaths> {
  const variables = editorVariables(scope);
  const folders = (setting: string): Promise<string[]> =>
    Promise.all(
      [configuration(scope).get<string[]>(setting, [])]
        .flat()
        .map(async (folder) => path.resolve(variables.home, await substitute(folder, variables))),
    );
  return { binaryPaths: await folders("binaryPaths"), sourcePaths: await folders("sourcePaths") };
}
