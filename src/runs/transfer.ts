// Export Run and Import Run: a run as one file, for another machine.

import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { ExportRunRequest, ImportRunRequest } from "../../server/api/requests/runs";
import type { RunSummary } from "../../server/api/runs";
import {
  EXPORT_EXTENSION,
  exportedMessage,
  exportFileName,
  exportWarning,
  runTitle,
} from "../../server/api/runText";
import { inform, offering, plain } from "../messages";
import type { Session } from "../session";
import { searchPaths } from "../settings";
import { saveNotes } from "../unsaved";

const WITH_SOURCE = "Export";
const WITHOUT_SOURCE = "Export Without Source";

export async function exportRun(session: Session, run: RunSummary): Promise<void> {
  const question = { modal: true, detail: exportWarning(true) };
  const choice = run.recording
    ? await vscode.window.showInformationMessage(
        plain(`Export ${runTitle(run)}?`),
        question,
        WITH_SOURCE,
        WITHOUT_SOURCE,
      )
    : WITH_SOURCE;
  if (!choice) return;
  const file = await vscode.window.showSaveDialog({
    title: "Export Run",
    defaultUri: vscode.Uri.joinPath(defaultFolder(), exportFileName(run)),
    filters: { "asmheat run": [EXPORT_EXTENSION] },
  });
  if (!file) return;
  const params = { run: run.id, output: file.fsPath, omitsSource: choice === WITHOUT_SOURCE };
  await saveNotes(run.path);
  const { bytes } = await offering(
    [{ title: "Export Elsewhere…", command: "asmheat.exportRun", args: [run] }],
    session.requestWithProgress(`Exporting ${runTitle(run)}`, ExportRunRequest, params),
  );
  inform(exportedMessage(file.fsPath, bytes));
}

export async function importRun(session: Session, given?: unknown): Promise<RunSummary | undefined> {
  const options = { title: "Import an exported run or a perf.data", defaultUri: defaultFolder() };
  const file = given instanceof vscode.Uri ? given : (await vscode.window.showOpenDialog(options))?.at(0);
  if (!file) return undefined;
  const params = { path: file.fsPath, ...(await searchPaths(file)) };
  return offering(
    [{ title: "Import Another…", command: "asmheat.importRun" }],
    session.requestWithProgress(`Importing ${path.basename(file.fsPath)}`, ImportRunRequest, params),
  );
}

function defaultFolder(): vscode.Uri {
  return vscode.workspace.workspaceFolders?.at(0)?.uri ?? vscode.Uri.file(os.homedir());
}
