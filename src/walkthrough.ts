// Get Started opens the walkthrough that package.json describes. Open Sample Profile opens a recording that comes
// with the extension, which needs no perf, compiler or folder.

import path from "node:path";
import * as vscode from "vscode";
import { OpenRequest } from "../server/api/requests/protocol";
import { CopySampleRequest } from "../server/api/requests/sample";
import { command } from "./messages";
import { loadAndShow } from "./openRecording";
import type { Parts } from "./parts";

const SAMPLES = [
  { sample: "recorded", label: "x86-64", detail: "A real recording, made with perf's timer" },
  {
    sample: "synthetic",
    label: "Arm with SPE (synthetic)",
    detail: "Real code for Graviton, with samples that a script wrote",
  },
] as const;

export function registerWalkthrough({ context, session, listings }: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    command("asmheat.openWalkthrough", () =>
      vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
    ),
    command("asmheat.openSample", async () => {
      const picked = await vscode.window.showQuickPick(SAMPLES, { title: "Open Sample Profile" });
      if (!picked) return;
      // The walkthrough opens as a preview, whose tab the sample's source would take.
      const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
      if (tab && tab.input === undefined) await vscode.commands.executeCommand("workbench.action.keepEditor");
      const folder = path.join(context.globalStorageUri.fsPath, `${picked.sample}-sample`);
      const recording = await session.request(CopySampleRequest, {
        sample: picked.sample,
        extension: context.extensionPath,
        folder,
      });
      const params = { path: recording, sourcePaths: [folder] };
      await loadAndShow(session, listings, "Opening the sample profile", OpenRequest, params);
    }),
  );
}
