// Get Started opens the walkthrough that package.json describes. Open Sample Profile opens the recording that comes
// with the extension, which needs no perf, compiler or folder.

import path from "node:path";
import * as vscode from "vscode";
import { OpenRequest } from "../server/api/requests/protocol";
import { CopySampleRequest } from "../server/api/requests/sample";
import { command } from "./messages";
import { loadAndShow } from "./openRecording";
import type { Parts } from "./parts";

export function registerWalkthrough({ context, session, listings }: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    command("asmheat.openWalkthrough", () =>
      vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
    ),
    command("asmheat.openSample", async () => {
      // The walkthrough opens as a preview, whose tab the sample's source would take.
      const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
      if (tab && tab.input === undefined) await vscode.commands.executeCommand("workbench.action.keepEditor");
      const folder = path.join(context.globalStorageUri.fsPath, "sample");
      const recording = await session.request(CopySampleRequest, {
        extension: context.extensionPath,
        folder,
      });
      const params = { path: recording, sourcePaths: [folder] };
      await loadAndShow(session, listings, "Opening the sample profile", OpenRequest, params);
    }),
  );
}
