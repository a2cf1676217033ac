// The Runs view: this workspace's runs, newest first, and below them those of other folders.

import * as vscode from "vscode";
import {
  type ListedRun,
  ListRunsRequest,
  type RunList,
  RunsChangedNotification,
} from "../../server/api/requests/runs";
import type { RunSummary, UnreadableRun } from "../../server/api/runs";
import { factsOfRun, marksOf } from "../../server/api/runText";
import { plain } from "../messages";
import type { Session } from "../session";
import { joined, runLabel, timeIfNamed } from "./pick";

export const OPEN_RUN_COMMAND = "asmheat.openRun";
const MAX_TOOLTIP_NOTES = 1000;

const runsChanged = new vscode.EventEmitter<void>();
/** Fires when the runs, the baseline or the open run may have changed. */
export const onDidChangeRuns = runsChanged.event;

interface Elsewhere {
  others: ListedRun[];
}

/** A command from a item's menu gets its item. */
export type RunsItem = ListedRun | UnreadableRun | Elsewhere;

export class RunsView implements vscode.TreeDataProvider<RunsItem>, vscode.Disposable {
  readonly onDidChangeTreeData = onDidChangeRuns;
  private readonly parts: vscode.Disposable;
  private openId: RunList["open"] = null;
  private openPath?: string;

  constructor(private readonly session: Session) {
    this.parts = vscode.Disposable.from(
      vscode.window.createTreeView("asmheat.runs", { treeDataProvider: this, canSelectMany: true }),
      session.onDidChange(() => this.followProfile()),
      session.onNotification(RunsChangedNotification, () => this.refresh()),
      runsChanged,
    );
  }

  /** The editor asks for the rows only once the view can be seen. */
  refresh(): void {
    runsChanged.fire();
  }

  async getChildren(item?: RunsItem): Promise<RunsItem[]> {
    if (item) return "others" in item ? item.others : [];
    const { runs, unreadable, open } = await this.session.request(ListRunsRequest, {});
    this.openId = open;
    const others = runs.filter(({ isHere }) => !isHere);
    return [
      ...runs.filter(({ isHere }) => isHere),
      ...unreadable,
      ...(others.length > 0 ? [{ others }] : []),
    ];
  }

  getTreeItem(item: RunsItem): vscode.TreeItem {
    if ("others" in item) return elsewhereItem(item);
    return "message" in item ? unreadableItem(item) : runItem(item, item.id === this.openId);
  }

  dispose(): void {
    this.parts.dispose();
  }

  /** Listing starts the server, so one that keeps dying must not cause it. */
  private followProfile(): void {
    const path = this.session.profile?.reopen.path;
    if (path !== this.openPath) this.refresh();
    this.openPath = path;
  }
}

function runItem(run: ListedRun, isOpen: boolean): vscode.TreeItem {
  const label = runLabel(run);
  const description = joined([
    timeIfNamed(run),
    run.function,
    isOpen && "open",
    marksOf(run),
    ...run.results,
    run.host,
  ]);
  const states = [
    run.recording && "recording",
    run.pinned && "pinned",
    run.baseline && "baseline",
    isOpen && "open",
  ];
  return {
    id: run.id,
    label,
    description,
    tooltip: tooltipOf(run),
    iconPath: new vscode.ThemeIcon(
      iconOf(run),
      isOpen ? new vscode.ThemeColor("list.highlightForeground") : undefined,
    ),
    contextValue: ["run", ...states].filter(Boolean).join(" "),
    accessibilityInformation: { label: `${label}, ${description}` },
    command: { title: "Open Run", command: OPEN_RUN_COMMAND, arguments: [run] },
  };
}

function iconOf({ baseline, pinned, recording }: RunSummary): string {
  if (baseline) return "target";
  if (pinned) return "pinned";
  return recording ? "flame" : "graph";
}

function tooltipOf(run: RunSummary): string {
  const facts = factsOfRun(run).map(({ name, value }) => `${name}: ${value}`);
  return plain([...facts, "", run.notes.slice(0, MAX_TOOLTIP_NOTES)].join("\n").trim());
}

function unreadableItem({ id, code, message }: UnreadableRun): vscode.TreeItem {
  return {
    id,
    label: `run ${id}`,
    description: code === "run-too-new" ? "from a newer asmheat" : "damaged",
    tooltip: plain(message),
    iconPath: new vscode.ThemeIcon("warning"),
    contextValue: "unreadable",
    command: { title: "Explain", command: "asmheat.showNote", arguments: [message] },
  };
}

function elsewhereItem({ others }: Elsewhere): vscode.TreeItem {
  return {
    id: "elsewhere",
    label: "Other folders",
    description: String(others.length),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
  };
}
