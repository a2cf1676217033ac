// `runs`: lists the kept runs, and names, pins, deletes, exports and imports them.

import path from "node:path";
import { text as readAll } from "node:stream/consumers";
import type { RunChanges } from "../../api/runs";
import { exportedMessage, exportFileName, exportWarning } from "../../api/runText";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { formatCount, listSome, printable } from "../../base/text";
import { exportRun } from "../../measure/runs/export";
import { findRun } from "../../measure/runs/find";
import { importRun } from "../../measure/runs/import";
import { checkedName, type Run } from "../../measure/runs/run";
import { RunStore } from "../../measure/runs/store";
import { runListSections, runSections } from "../../report/runs";
import { type Command, parse, type Parsed, PROGRAM_OPTIONS, UsageError, wholeNumber } from "./arguments";
import { printJson, printPage, printProblems, ProgressLine } from "./console";
import { searchPaths } from "./view";

const OPTIONS = {
  ...PROGRAM_OPTIONS,
  output: { type: "string", short: "o" },
  name: { type: "string" },
  "no-source": { type: "boolean" },
  force: { type: "boolean" },
  clear: { type: "boolean" },
} as const;

interface Context {
  store: RunStore;
  values: Parsed<typeof OPTIONS>["values"];
}

interface Action {
  /** How many words may follow it. */
  takes: [least: number, most: number];
  /** Besides --json. */
  flags?: (keyof typeof OPTIONS)[];
  run: (context: Context, words: string[]) => void | Promise<void>;
}

const ACTIONS: Record<string, Action> = {
  list: { takes: [0, 0], run: list },
  show: { takes: [1, 1], run: show },
  name: { takes: [2, 2], run: (context, [run, name]) => change(context, run, { name }) },
  note: { takes: [2, 2], run: note },
  pin: { takes: [1, 1], run: (context, [run]) => change(context, run, { pinned: true }) },
  unpin: { takes: [1, 1], run: (context, [run]) => change(context, run, { pinned: false }) },
  baseline: { takes: [0, 1], flags: ["clear"], run: baseline },
  delete: { takes: [1, Infinity], flags: ["force"], run: remove },
  export: { takes: [1, 1], flags: ["output", "no-source"], run: exportOne },
  import: { takes: [1, 1], flags: ["name", "binaries", "sources", "source-map"], run: importOne },
  limit: { takes: [0, 1], run: limit },
};

export const runsCommand: Command = {
  summary: "List the kept runs, and name, pin, delete or export them",
  usage: `asmheat runs [ACTION] [--json]

  list                 Newest first. This is the default
  show RUN             Its facts, notes and source files
  name RUN NAME        An empty NAME removes it
  note RUN TEXT        Replace its notes. "-" reads them from stdin
  pin RUN, unpin RUN   A run with a pin, a name or notes is never removed to make room
  baseline RUN         Make it the baseline of this folder. --clear leaves none
  delete RUN…          A pinned one needs --force
  export RUN [-o FILE] Write one file that opens on another machine. It holds your binaries
                       and source code; --no-source leaves out the source
  import FILE          Keep an exported file or any perf.data as a pinned run.
                       Takes --name, --binaries, --sources and --source-map
  limit [MIB]          The room that the other runs may take

RUN is an id or its start, a name, last, last~1 (the one before), or baseline.
Commands that read a recording take a RUN, or an exported file, in its place.`,

  async run(args) {
    const { values, positionals } = parse(args, OPTIONS);
    const [name = "list", ...words] = positionals;
    if (!Object.hasOwn(ACTIONS, name)) throw new UsageError(`There is no action "${name}".`);
    const { takes, flags = [], run } = ACTIONS[name];
    if (words.length < takes[0]) throw new UsageError(`"${name}" needs more after it.`);
    if (words.length > takes[1])
      throw new UsageError(`"${name}" was given too many words. Put quotes around text with spaces.`);
    const stray = Object.keys(values).find((flag) => ![...flags, "json"].includes(flag));
    if (stray) throw new UsageError(`"${name}" does not take --${stray}.`);
    await run({ store: new RunStore(), values }, words);
  },
};

function list({ store, values }: Context): void {
  const { runs, unreadable } = store.list();
  const summaries = store.summaries(runs);
  const { folder, limitMebibytes } = store;
  if (values.json) return printJson({ runs: summaries, folder, limitMebibytes, problems: unreadable });
  printPage(runListSections(summaries));
  printProblems(unreadable);
}

async function show(context: Context, [word]: string[]): Promise<void> {
  const run = await runOrExport(context, word);
  const [summary] = context.store.summaries([run]);
  const sources = [...new Set(run.sourceFiles().map(({ file }) => file))];
  if (context.values.json) printJson({ ...summary, sources });
  else printPage(runSections(summary, sources));
}

function change({ store, values }: Context, word: string, changes: RunChanges): void {
  const run = store.resolve(word);
  store.change(run, changes);
  printOne({ store, values }, run);
}

async function note(context: Context, [word, text]: string[]): Promise<void> {
  // A mistake in the name must not cost what is typed on stdin.
  const { id } = context.store.resolve(word);
  change(context, id, { notes: text === "-" ? await readAll(process.stdin) : text });
}

function baseline(context: Context, [word = "baseline"]: string[]): void {
  const isQuestion = word === "baseline" && !context.values.clear;
  change(context, word, isQuestion ? {} : { baseline: !context.values.clear });
}

/** All are looked up first: `last~1` would mean another run once `last` has gone. */
async function remove({ store, values }: Context, words: string[]): Promise<void> {
  const ids = [...new Set(words.map((word) => onlyId(store, word)))];
  const pinned = ids.filter((id) => store.isPinned(id));
  if (pinned.length > 0 && !values.force)
    throw new UserError(
      `Nothing was deleted, because of a pin on ${listSome(pinned)}. Unpin, or give --force.`,
    );
  for (const id of ids) await store.delete(id);
  if (values.json) printJson({ deleted: ids });
  else console.log(`Deleted ${ids.join(", ")}.`);
}

/** It may be of a run that cannot be read. */
function onlyId(store: RunStore, word: string): string {
  const ids = store.idsFor(word);
  if (ids.length <= 1) return ids.at(0) ?? store.get(word).id;
  throw new UserError(`Several runs are named "${word}": ${listSome(ids)}. Give their ids.`);
}

async function exportOne(context: Context, [word]: string[]): Promise<void> {
  const { output: given, json, "no-source": omitsSource } = context.values;
  const run = await runOrExport(context, word);
  const output = given ?? exportFileName(run.summary());
  const { bytes } = await withProgress((task) => exportRun(run, { output, omitsSource }, task));
  if (json) printJson({ path: path.resolve(output), bytes });
  else console.log(printable(exportedMessage(output, bytes)));
  if (run.hasRecording)
    printProblems([...run.lossProblems(), { code: "export", message: exportWarning(!omitsSource) }]);
}

async function importOne(context: Context, [file]: string[]): Promise<void> {
  const name = checkedName(context.values.name ?? "");
  const run = await withProgress((task) => importRun(context.store, file, searchPaths(context.values), task));
  if (name) run.rename(name);
  printOne(context, run);
}

function limit({ store, values }: Context, [text]: string[]): void {
  const mebibytes = wholeNumber("limit", text);
  if (mebibytes !== undefined) store.setLimit(mebibytes);
  if (values.json) return printJson({ limitMebibytes: store.limitMebibytes });
  console.log(
    `Runs with no name, notes or pin may take ${formatCount(store.limitMebibytes)} MiB. ` +
      "Past that, a new run removes the oldest of them.",
  );
}

async function runOrExport({ store }: Context, word: string): Promise<Run> {
  const run = await withProgress((task) => findRun(word, { store }, task));
  return run ?? store.resolve(word);
}

/** Ctrl-C ends the work in good order, so that it leaves no partial file. */
function withProgress<T>(work: (task: Task) => Promise<T>): Promise<T> {
  const progress = new ProgressLine();
  const stop = new AbortController();
  const onInterrupt = (): void => stop.abort(new UserError("Stopped."));
  process.once("SIGINT", onInterrupt);
  return work({ report: progress.report, signal: stop.signal }).finally(() => {
    process.off("SIGINT", onInterrupt);
    progress.clear();
  });
}

function printOne({ store, values }: Context, run: Run): void {
  const summaries = store.summaries([run]);
  if (values.json) printJson(summaries[0]);
  else printPage(runListSections(summaries));
}
