// Show Overview opens a page about the whole profile, which follows it from run to run and from event to event.
// Export Report writes the same, with listings, to a file.

import { homedir } from "node:os";
import path from "node:path";
import * as vscode from "vscode";
import { isWorksheet, type RenderedPage, REPORT_ENDINGS, type ReportFormat } from "../server/api/pages";
import { ExportReportRequest, OverviewRequest } from "../server/api/requests/overview";
import { command, offering, plain } from "./messages";
import type { Parts } from "./parts";
import { onDidChangeRuns } from "./runs/view";
import type { Session } from "./session";
import { saveNotes } from "./unsaved";

const PAGE_ID = "overview";
const EXPORT_COMMAND = "asmheat.exportReport";

const FORMATS: (vscode.QuickPickItem & { format: ReportFormat })[] = [
  { format: "html", label: "HTML", description: "One page with everything in it. Print it for a PDF" },
  { format: "md", label: "Markdown", description: "For a pull request or a wiki" },
  { format: "docx", label: "Word", description: "A document to edit and hand in" },
  { format: "xlsx", label: "Excel", description: "A workbook with numbers and formulas" },
  { format: "csv", label: "CSV", description: "Every function, for a spreadsheet" },
  { format: "pprof", label: "pprof", description: "For go tool pprof and fleet tools" },
];

export function registerOverview({ session, pages }: Parts): vscode.Disposable {
  let isPreview = false;
  const load = async (): Promise<RenderedPage> => {
    const profile = session.required;
    const options = { location: vscode.ProgressLocation.Window, title: "Making the overview" };
    const page = await vscode.window.withProgress(options, () =>
      session.request(OverviewRequest, { allowsPreview: !isPreview }),
    );
    isPreview = page.isPreview;
    // By then this page is on show.
    if (isPreview || session.profile !== profile) setTimeout(() => pages.update(PAGE_ID));
    return page;
  };
  return vscode.Disposable.from(
    command("asmheat.showOverview", async () => pages.show(PAGE_ID, await load(), load)),
    onDidChangeRuns(() => pages.update(PAGE_ID)),
    command(EXPORT_COMMAND, () => exportReport(session)),
  );
}

async function exportReport(session: Session): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath ?? homedir();
  void session.required;
  const choice = await vscode.window.showQuickPick(FORMATS, {
    title: "Export Report",
    placeHolder: "Format",
  });
  if (!choice) return;
  const { format } = choice;
  const notes = isWorksheet(format) ? await askForNotes() : "";
  if (notes === undefined) return;
  const uri = await vscode.window.showSaveDialog({
    title: "Export Report",
    defaultUri: vscode.Uri.file(path.join(folder, `profile-report.${REPORT_ENDINGS[format][0]}`)),
  });
  if (!uri) return;
  const params = { format, output: uri.fsPath, notes };
  await saveNotes(session.required.reopen.path);
  await offering(
    [{ title: "Export Elsewhere…", command: EXPORT_COMMAND }],
    session.requestWithProgress("Writing the report", ExportReportRequest, params),
  );
  void offerToOpen(uri, format);
}

function askForNotes(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Export Report",
    prompt: "A note for the reader, besides any that the run has. It may be empty.",
    ignoreFocusOut: true,
  });
}

async function offerToOpen(uri: vscode.Uri, format: ReportFormat): Promise<void> {
  // A browser or a spreadsheet on the user's own machine cannot read a remote one's files.
  const opensOutside = format !== "md" && format !== "pprof" && vscode.env.remoteName === undefined;
  const action = opensOutside || format === "md" || format === "csv" ? "Open" : "Copy Path";
  if (!(await vscode.window.showInformationMessage(plain(`Wrote ${uri.fsPath}.`), action))) return;
  if (opensOutside) await vscode.env.openExternal(uri);
  else if (action === "Open") await vscode.commands.executeCommand("vscode.open", uri);
  else await vscode.env.clipboard.writeText(uri.fsPath);
}
