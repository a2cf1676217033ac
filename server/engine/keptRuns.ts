// The runs that are kept. A run is named by a word: its id or the start of it, its name, "last" and so on.

import type { CaliperResult } from "../api/caliper";
import type { CallsResult } from "../api/calls";
import type { StatResult } from "../api/counters";
import type { SearchPaths } from "../api/opening";
import type { RunChanges, RunSummary, SpeedChange, UnreadableRun } from "../api/runs";
import { exportFileName } from "../api/runText";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import type { Task } from "../base/task";
import { listSome } from "../base/text";
import { exportRun } from "../measure/runs/export";
import { findRun } from "../measure/runs/find";
import { importRun } from "../measure/runs/import";
import { caliperOf, callsOf, countersOf } from "../measure/runs/measurements";
import { checkedName, type Run } from "../measure/runs/run";
import { RunStore } from "../measure/runs/store";
import { speedChanges } from "./compare/speed";

interface Exported {
  run: RunSummary;
  output: string;
  bytes: number;
  /** Says so if the run had lost some of its files. */
  problems: Problem[];
}

export class KeptRuns {
  private readonly store: RunStore;

  /** New runs, and the baseline, belong to `project`. By default that is the current folder. */
  constructor(project?: string) {
    this.store = new RunStore(project);
  }

  get folder(): string {
    return this.store.folder;
  }

  get project(): string {
    return this.store.project;
  }

  get limitMebibytes(): number {
    return this.store.limitMebibytes;
  }

  setLimit(mebibytes: number): void {
    this.store.setLimit(mebibytes);
  }

  /** By id. */
  speedChanges(): Record<string, SpeedChange | undefined> {
    return speedChanges(this.store.list().runs);
  }

  /** Newest first. */
  list(): { runs: RunSummary[]; unreadable: UnreadableRun[] } {
    const { runs, unreadable } = this.store.list();
    return { runs: this.store.summaries(runs), unreadable };
  }

  /** Parts the runs from any file of the user's that they share, since a write over that would destroy them. */
  async protect(): Promise<void> {
    await this.store.unshareRecordings();
  }

  get(word: string): RunSummary {
    return this.summaryOf(this.store.resolve(word));
  }

  baseline(): RunSummary | undefined {
    const run = this.store.baseline();
    return run && this.summaryOf(run);
  }

  /** It also takes an exported file. `sources` are hottest first: each as the compiler named it, and the path of its copy. */
  async show(
    word: string,
    task: Task = {},
  ): Promise<{ run: RunSummary; sources: { file: string; path: string }[] }> {
    const run = await this.runOrExport(word, task);
    return { run: this.summaryOf(run), sources: run.sourceFiles() };
  }

  counters(word: string): StatResult {
    return this.result(word, "counters", countersOf);
  }

  calls(word: string): CallsResult {
    return this.result(word, "calls", callsOf);
  }

  caliper(word: string): CaliperResult {
    return this.result(word, "regions", caliperOf);
  }

  /** For an editor to change the notes in place. It is made if need be. */
  notesFile(word: string): string {
    return this.store.resolve(word).notesFile();
  }

  change(word: string, changes: RunChanges): RunSummary {
    const run = this.store.resolve(word);
    this.store.change(run, changes);
    return this.summaryOf(run);
  }

  /** Returns their ids. All are looked up first: `last~1` would mean another run once `last` has gone. */
  async delete(words: string[], { evenPinned = false } = {}): Promise<string[]> {
    const ids = [...new Set(words.map((word) => this.onlyId(word)))];
    const pinned = ids.filter((id) => this.store.isPinned(id));
    if (pinned.length > 0 && !evenPinned)
      throw new UserError(
        `Nothing was deleted, because of a pin on ${listSome(pinned)}. Unpin, or give --force.`,
      );
    for (const id of ids) await this.store.delete(id);
    return ids;
  }

  /** With no `output`, the file is named after the run. */
  async export(
    word: string,
    options: { output?: string; omitsSource?: boolean },
    task: Task,
  ): Promise<Exported> {
    const run = await this.runOrExport(word, task);
    const output = options.output ?? exportFileName(run.summary());
    const { bytes } = await exportRun(run, { ...options, output }, task);
    return { run: this.summaryOf(run), output, bytes, problems: run.hasRecording ? run.lossProblems() : [] };
  }

  /** Keeps an exported file, or any perf.data, as a pinned run. */
  async import(file: string, options: SearchPaths & { name?: string }, task: Task): Promise<RunSummary> {
    const name = checkedName(options.name ?? "");
    const run = await importRun(this.store, file, options, task);
    if (name) run.rename(name);
    return this.summaryOf(run);
  }

  private summaryOf(run: Run): RunSummary {
    return this.store.summaries([run])[0];
  }

  private result<R>(word: string, kind: string, read: (run: Run) => R | undefined): R {
    const run = this.store.resolve(word);
    const result = read(run);
    if (result) return result;
    throw new UserError(`There are no ${kind} in ${run.reference}. Choose another run.`);
  }

  private async runOrExport(word: string, task: Task): Promise<Run> {
    return (await findRun(word, { store: this.store }, task)) ?? this.store.resolve(word);
  }

  /** It may be of a run that cannot be read. */
  private onlyId(word: string): string {
    const ids = this.store.idsFor(word);
    if (ids.length <= 1) return ids.at(0) ?? this.store.get(word).id;
    throw new UserError(`Several runs are named "${word}": ${listSome(ids)}. Give their ids.`);
  }
}
