// A coding agent in the editor gets asmheat's tools, with a server for each folder of a trusted workspace.

import * as vscode from "vscode";
import { hostSettings } from "./settings";

/** These came with VS Code 1.101, which is later than the oldest that we support. */
interface McpApi {
  lm: {
    registerMcpServerDefinitionProvider?: (
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions(): Promise<object[]>;
      },
    ) => vscode.Disposable;
  };
  McpStdioServerDefinition: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => object;
}

export function registerAgentTools(context: vscode.ExtensionContext): vscode.Disposable {
  const api = vscode as unknown as McpApi;
  if (!api.lm.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  const { version } = context.extension.packageJSON as { version: string };
  const serverFor = async (
    folder: vscode.WorkspaceFolder,
    _: number,
    all: readonly unknown[],
  ): Promise<object> => {
    const { sshConfig } = await hostSettings(folder.uri);
    return new api.McpStdioServerDefinition(
      all.length > 1 ? `asmheat (${folder.name})` : "asmheat",
      process.execPath,
      [
        context.asAbsolutePath("dist/cli.js"),
        "mcp",
        "--project",
        folder.uri.fsPath,
        ...(sshConfig ? ["--ssh-config", sshConfig] : []),
      ],
      { ELECTRON_RUN_AS_NODE: "1" },
      version,
    );
  };
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    api.lm.registerMcpServerDefinitionProvider("asmheat.tools", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () =>
        Promise.all(
          vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []).map(serverFor) : [],
        ),
    }),
  );
}
