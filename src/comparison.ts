// Compare with Baseline asks for an earlier run, and opens a page of what changed. While a baseline applies, the
// status bar and the source gutters show the change too, and all of them follow each new run. A run that was
// Set as Baseline applies without being asked for, to runs of the same target, function or program.
// A comparison comes back with its profile after a reload.

import * as vscode from "vscode";
import type { RenderedPage } from "../server/api/pages";
import * as protocol from "../server/api/requests/comparison";
import { isAnalysisListing, LISTING_SCHEME } from "../server/api/requests/protocol";
import type { RunSummary } from "../server/api/runs";
import { marksOf, measuredIn, runTitle } from "../server/api/runText";
import { ChangeGutter } from "./comparisonGutter";
import { command, messageOf, plain } from "./messages";
import type { Parts } from "./parts";
import { joined, timeIfNamed } from "./runs/pick";
import { onDidChangeRuns } from "./runs/view";
import type { Session } from "./session";
import { configuration } from "./settings";
import { statusItem } from "./statusBar";

const PAGE_ID = "comparison";
const FUNCTION_PAGE_ID = "comparedFunction";
/** It has a section on the comparison. */
const OVERVIEW_PAGE_ID = "overview";
/** Holds the path of the baseline that is showing. */
const MEMORY_KEY = "lastBaseline.v1";
const SHOW_COMMAND = "asmheat.showComparison";
const CHOOSE_COMMAND = "asmheat.compareWithBaseline";

export function registerComparison(parts: Parts, comparing: Comparing): vscode.Disposable {
  const { session } = parts;
  return vscode.Disposable.from(
    comparing,
    command(CHOOSE_COMMAND, () => comparing.choose()),
    command("asmheat.compareWithRun", (run: RunSummary) => comparing.start(run.path)),
    command(SHOW_COMMAND, () => comparing.showPage()),
    command("asmheat.compareListings", (uri?: unknown) => comparing.showListings(uri)),
    command("asmheat.stopComparing", () => comparing.stop()),
    // The Runs view passes on each change of profile too.
    onDidChangeRuns(() => comparing.refresh()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("asmheat.noise") && session.profile && comparing.refresh(),
    ),
  );
}

export class Comparing implements vscode.Disposable {
  private readonly gutter: ChangeGutter;
  private readonly status = statusItem("asmheat.comparison", "asmheat comparison", -1);
  private summary: protocol.ComparisonSummary | null = null;
  /** Counts refreshes, so that a slow answer cannot replace a later one. */
  private turn = 0;
  private resumed?: Promise<void>;

  constructor(private readonly parts: Parts) {
    this.gutter = new ChangeGutter(parts.session);
  }

  get isOn(): boolean {
    return this.summary !== null;
  }

  async choose(): Promise<void> {
    void this.parts.session.required;
    const path = await pickBaseline(this.parts.session);
    if (path) await this.start(path);
  }

  async start(path: string): Promise<void> {
    const { session } = this.parts;
    void session.required;
    await session.requestWithProgress("Opening the baseline", protocol.CompareRequest, { path });
    await this.refresh();
    await this.showPage();
  }

  async stop(): Promise<void> {
    await this.parts.session.request(protocol.StopComparingRequest, {});
    for (const id of [PAGE_ID, FUNCTION_PAGE_ID]) this.parts.pages.close(id);
    await this.refresh();
  }

  async showPage(id = PAGE_ID, listing?: string): Promise<void> {
    const { session, pages } = this.parts;
    const options = { location: vscode.ProgressLocation.Window, title: "Comparing" };
    const load = async (): Promise<RenderedPage> =>
      vscode.window.withProgress(options, () => session.request(protocol.ComparisonPageRequest, { listing }));
    pages.show(id, await load(), load);
  }

  /** A listing's menu passes its URI. From elsewhere, the user is asked. */
  async showListings(uri: unknown): Promise<void> {
    const isListing = uri instanceof vscode.Uri && uri.scheme === LISTING_SCHEME && !isAnalysisListing(uri);
    const listing = isListing ? uri.toString() : await pickFunction(this.parts.session);
    if (listing) await this.showPage(FUNCTION_PAGE_ID, listing);
  }

  async refresh(): Promise<void> {
    const { context, session, pages } = this.parts;
    const turn = ++this.turn;
    if (session.isRestored) await (this.resumed ??= this.resume());
    const noisePercent = configuration(undefined).get<number | null>("noise") ?? undefined;
    let failure: string | undefined;
    const summary = session.profile
      ? await session.request(protocol.ComparisonRequest, { noisePercent }).catch((error: unknown) => {
          failure = messageOf(error);
          return null;
        })
      : null;
    if (turn !== this.turn) return;
    const hasChanged = JSON.stringify(summary) !== JSON.stringify(this.summary);
    this.summary = summary;
    if (session.profile) void context.workspaceState.update(MEMORY_KEY, summary?.path);
    void vscode.commands.executeCommand("setContext", "asmheat.isComparing", !!summary || !!failure);
    this.gutter.setOn(summary !== null);
    this.showStatus(failure);
    if (hasChanged) for (const id of [PAGE_ID, FUNCTION_PAGE_ID, OVERVIEW_PAGE_ID]) pages.update(id);
  }

  dispose(): void {
    vscode.Disposable.from(this.gutter, this.status).dispose();
  }

  /** A baseline that has gone is dropped without a word, as a profile is. */
  private async resume(): Promise<void> {
    const { context, session } = this.parts;
    const path = context.workspaceState.get(MEMORY_KEY);
    if (typeof path === "string")
      await session.request(protocol.CompareRequest, { path }).catch(() => undefined);
  }

  private showStatus(failure: string | undefined): void {
    const { status, summary } = this;
    if (!summary && !failure) return status.hide();
    const label = summary
      ? `${summary.change} since ${summary.baseline}`
      : "Cannot compare with the baseline";
    status.text = `$(${summary?.hasCaveats === false ? "diff" : "warning"}) ${plain(label)}`;
    status.tooltip = summary?.detail ?? failure;
    status.command = summary ? SHOW_COMMAND : CHOOSE_COMMAND;
    status.accessibilityInformation = { label: `asmheat. ${status.tooltip}`, role: "button" };
    status.show();
  }
}

async function pickBaseline(session: Session): Promise<string | undefined> {
  const choices = await session.request(protocol.BaselineChoicesRequest, {});
  const items: (vscode.QuickPickItem & { path?: string })[] = choices.map(({ run, reason }) => ({
    path: run.path,
    label: plain(runTitle(run)),
    description: joined([timeIfNamed(run), run.function, reason ?? null, marksOf(run)]),
    detail: joined([measuredIn(run), run.host, run.command.join(" ")]),
  }));
  const title = "Compare with Baseline";
  const placeHolder =
    choices.length > 0
      ? "The run to measure the open one against"
      : "No other run is kept. Profile again, or choose a file";
  const picked = await vscode.window.showQuickPick(
    [...items, { label: "$(folder-opened) A recording or an exported run…", path: undefined }],
    { title, placeHolder, matchOnDescription: true, matchOnDetail: true },
  );
  if (!picked || picked.path) return picked?.path;
  return (await vscode.window.showOpenDialog({ title, openLabel: "Compare" }))?.at(0)?.fsPath;
}

async function pickFunction(session: Session): Promise<string | undefined> {
  const functions = await session.request(protocol.ComparedFunctionsRequest, {});
  if (functions.length === 0) throw new Error("The open profile has no function with code to show.");
  const items = functions.map(({ name, change, listing }) => ({
    label: plain(name),
    description: change,
    listing,
  }));
  const options = { title: "Compare Listings", placeHolder: "The function to show before and after" };
  return (await vscode.window.showQuickPick(items, options))?.listing;
}
