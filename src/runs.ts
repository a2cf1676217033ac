// Each recording is kept as a run, which the Runs view lists. A click opens one as it was then. A command that
// comes from a key or from Show Actions, and not from an item's menu, asks which run is meant.

import path from "node:path";
import * as vscode from "vscode";
import { KeptCaliperRequest } from "../server/api/requests/measuring";
import { type OpenParams, OpenRequest, SelectEventRequest } from "../server/api/requests/protocol";
import {
  ChangeRunRequest,
  DeleteRunRequest,
  LimitRunsRequest,
  ListRunsRequest,
  RunNotesRequest,
  RunSourcesRequest,
} from "../server/api/requests/runs";
import type { RunChanges, RunSummary, UnreadableRun } from "../server/api/runs";
import { runTitle } from "../server/api/runText";
import { command, offering, plain } from "./messages";
import { loadAndShow } from "./openRecording";
import type { Parts } from "./parts";
import { CHOOSE_BUILD, EditorError } from "./remedies";
import { pickRun } from "./runs/pick";
import { exportRun, importRun } from "./runs/transfer";
import { OPEN_RUN_COMMAND, type RunsItem, RunsView } from "./runs/view";
import type { Session } from "./session";
import { searchPaths } from "./settings";

/** What shows each kind of result. */
const RESULT_COMMANDS: Partial<Record<string, string>> = {
  counters: "asmheat.showCounters",
  calls: "asmheat.showCalls",
  caliper: "asmheat.showCaliper",
};

type Filter = (run: RunSummary) => boolean;

export function registerRuns(parts: Parts): vscode.Disposable {
  const { session } = parts;
  const view = new RunsView(session);
  const onRun = (
    id: string,
    title: string,
    act: (run: RunSummary) => unknown,
    fits?: Filter,
  ): vscode.Disposable =>
    command(id, async (item?: unknown) => {
      const run = isRun(item) ? item : await pickRun(session, title, fits);
      if (run) await act(run);
      view.refresh();
    });
  const change = (changes: RunChanges) => (run: RunSummary) =>
    session.request(ChangeRunRequest, { run: run.id, ...changes });
  return vscode.Disposable.from(
    view,
    onRun(OPEN_RUN_COMMAND, "Open Run", (run) =>
      offering([{ title: "Open Another Run…", command: OPEN_RUN_COMMAND }], openRun(parts, run)),
    ),
    onRun("asmheat.renameRun", "Rename Run", (run) => rename(session, run)),
    onRun("asmheat.editRunNotes", "Edit Run Notes", (run) => editNotes(session, run)),
    onRun("asmheat.pinRun", "Pin Run", change({ pinned: true }), (run) => !run.pinned),
    onRun("asmheat.unpinRun", "Unpin Run", change({ pinned: false }), (run) => run.pinned),
    onRun("asmheat.setBaseline", "Set as Baseline", change({ baseline: true }), (run) => !run.baseline),
    onRun("asmheat.clearBaseline", "Clear Baseline", change({ baseline: false }), (run) => run.baseline),
    onRun(
      "asmheat.showRunSource",
      "Show Source as Recorded",
      (run) => showSource(parts, run),
      (run) => !!run.recording,
    ),
    onRun("asmheat.exportRun", "Export Run", (run) => exportRun(session, run)),
    command("asmheat.importRun", async (file?: unknown) => {
      const run = await importRun(session, file);
      view.refresh();
      if (run) await openRun(parts, run);
    }),
    command("asmheat.deleteRun", async (item?: RunsItem, selected?: RunsItem[]) => {
      const rows = selected ?? [item ?? (await pickRun(session, "Delete Run"))];
      await deleteRuns(
        session,
        rows.filter((each) => each !== undefined && "id" in each),
      );
      view.refresh();
    }),
    command("asmheat.showCaliper", async ({ id }: RunSummary) =>
      parts.pages.show("caliper", await session.request(KeptCaliperRequest, { run: id })),
    ),
    command("asmheat.limitRuns", () => setLimit(session)),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.path.endsWith("/notes.txt") && view.refresh()),
  );
}

function isRun(item: unknown): item is RunSummary {
  return typeof item === "object" && item !== null && "id" in item && "results" in item;
}

async function openRun(parts: Parts, run: RunSummary): Promise<void> {
  if (run.recording) await openProfile(parts, run);
  else
    for (const id of run.results.flatMap((kind) => RESULT_COMMANDS[kind] ?? []))
      await vscode.commands.executeCommand(id, run);
}

async function openProfile({ session, listings }: Parts, run: RunSummary): Promise<void> {
  await loadAndShow(
    session,
    listings,
    `Opening ${runTitle(run)}`,
    OpenRequest,
    await openParams(run),
    run.function,
  );
}

async function openParams(run: RunSummary): Promise<OpenParams> {
  return { path: run.path, ...(await searchPaths(vscode.workspace.workspaceFolders?.at(0)?.uri)) };
}

async function rename(session: Session, run: RunSummary): Promise<void> {
  const prompt = plain(`A name for "${runTitle(run)}". Empty removes it.`);
  const name = await vscode.window.showInputBox({ title: "Rename Run", prompt, value: run.name ?? "" });
  if (name === undefined) return;
  await offering(
    [{ title: "Choose Another Name…", command: "asmheat.renameRun", args: [run] }],
    session.request(ChangeRunRequest, { run: run.id, name }),
  );
  const { profile } = session;
  // The other views call the open profile by its name.
  if (profile?.reopen.path === run.path)
    session.setProfile(await session.request(SelectEventRequest, { event: profile.event }));
}

async function editNotes(session: Session, run: RunSummary): Promise<void> {
  const file = await session.request(RunNotesRequest, { run: run.id });
  await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
}

/** The workspace's file has no heat on the lines that were edited since. The kept one has it all. */
async function showSource({ session }: Parts, run: RunSummary): Promise<void> {
  const sources = await session.request(RunSourcesRequest, { run: run.id });
  if (sources.length === 0)
    throw new EditorError("This run keeps no source. Build with -g, and record again.", [CHOOSE_BUILD]);
  const items = sources.map(({ file, path: copy }) => ({
    label: plain(path.basename(file)),
    description: plain(path.dirname(file)),
    copy,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: "Show Source as Recorded",
    placeHolder: "Hottest first",
  });
  if (!picked) return;
  if (session.profile?.reopen.path !== run.path)
    await session.loadWithProgress(`Opening ${runTitle(run)}`, OpenRequest, await openParams(run));
  await vscode.window.showTextDocument(vscode.Uri.file(picked.copy), { viewColumn: vscode.ViewColumn.One });
}

async function deleteRuns(session: Session, runs: (RunSummary | UnreadableRun)[]): Promise<void> {
  if (runs.length === 0) return;
  const [first] = runs;
  const what =
    runs.length > 1 ? `${runs.length} runs` : isRun(first) ? `"${runTitle(first)}"` : `run ${first.id}`;
  const isGuarded = runs.some((run) => isRun(run) && (run.pinned || run.baseline));
  const guard = isGuarded ? "This includes a pinned run or a baseline. " : "";
  const detail = `${guard}The recording, its kept source and its notes cannot be brought back.`;
  if (!(await vscode.window.showWarningMessage(plain(`Delete ${what}?`), { modal: true, detail }, "Delete")))
    return;
  const { open } = await session.request(ListRunsRequest, {});
  if (runs.some(({ id }) => id === open)) await vscode.commands.executeCommand("asmheat.closeProfile");
  for (const { id } of runs) await session.request(DeleteRunRequest, { run: id });
}

async function setLimit(session: Session): Promise<void> {
  const { limitMebibytes } = await session.request(ListRunsRequest, {});
  const text = await vscode.window.showInputBox({
    title: "Limit the Size of Runs",
    prompt:
      "The MiB that runs with no name, notes or pin may take. Past that, a new run removes the oldest of them.",
    value: String(limitMebibytes),
    validateInput: (given) =>
      /^[1-9]\d{0,8}$/.test(given.trim()) ? undefined : "Give a whole number above 0.",
  });
  if (text !== undefined) await session.request(LimitRunsRequest, { mebibytes: Number(text) });
}
