// `runs`: lists the kept runs, and names, pins, deletes, exports and imports them.

import path from "node:path";
import { text as readAll } from "node:stream/consumers";
import type { RunChanges, RunSummary } from "../../api/runs";
import { exportedMessage, exportWarning } from "../../api/runText";
import { formatCount, printable } from "../../base/text";
import { KeptRuns } from "../../engine/keptRuns";
import { runListSections, runSections } from "../../report/runs";
import { command, flag, option, UsageError, type Values } from "./command";
import { printJson, printPage, printProblems, stoppably } from "./console";
import { JSON_OPTION, SEARCH_OPTIONS, searchPaths } from "./options";
import { text, wholeNumber } from "./parsers";

const OPTIONS = {
  output: option("-o, --output <FILE>", "For export: the file to write", text),
  noSource: flag("--no-source", "For export: leave out the source files"),
  name: option("--name <NAME>", "For import: a name for the new run", text),
  force: flag("--force", "For delete: also delete pinned runs"),
  clear: flag("--clear", "For baseline: leave the folder with none"),
  ...SEARCH_OPTIONS,
  ...JSON_OPTION,
};

interface Context {
  runs: KeptRuns;
  values: Values<typeof OPTIONS>;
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
  export: { takes: [1, 1], flags: ["output", "noSource"], run: exportOne },
  import: { takes: [1, 1], flags: ["name", "binaries", "sources", "sourceMap"], run: importOne },
  limit: { takes: [0, 1], run: limit },
};

export const runsCommand = command({
  summary: "List the kept runs, and name, pin, delete or export them",
  usage: ["[ACTION] [options]"],
  notes: `Actions:
  list                 Newest first. This is the default
  show RUN             Its facts, notes and source files
  name RUN NAME        An empty NAME removes it
  note RUN TEXT        Replace its notes. "-" reads them from stdin
  pin RUN, unpin RUN   A run with a pin, a name or notes is never removed to make room
  baseline RUN         Make it the baseline of this folder
  delete RUN…          Remove them for good
  export RUN           Write one file that opens on another machine. It holds your binaries and source code
  import FILE          Keep an exported file or any perf.data as a pinned run
  limit [MIB]          The room that the other runs may take

RUN is an id or its start, a name, last, last~1 (the one before), or baseline.
Commands that read a recording take a RUN, or an exported file, in its place.`,
  options: OPTIONS,
  async run(values, [name = "list", ...words]) {
    if (!Object.hasOwn(ACTIONS, name)) throw new UsageError(`There is no action "${name}".`);
    const { takes, flags = [], run } = ACTIONS[name];
    if (words.length < takes[0]) throw new UsageError(`"${name}" needs more after it.`);
    if (words.length > takes[1])
      throw new UsageError(`"${name}" was given too many words. Put quotes around text with spaces.`);
    const given = (Object.keys(OPTIONS) as (keyof typeof OPTIONS)[]).filter(
      (key) => values[key] !== undefined && values[key] !== false,
    );
    const stray = given.find((key) => key !== "json" && !flags.includes(key));
    if (stray) throw new UsageError(`"${name}" does not take ${OPTIONS[stray].option.long}.`);
    const runs = new KeptRuns();
    await runs.protect();
    await run({ runs, values }, words);
  },
});

function list({ runs: kept, values }: Context): void {
  const { runs, unreadable } = kept.list();
  if (values.json)
    return printJson({
      runs,
      folder: kept.folder,
      limitMebibytes: kept.limitMebibytes,
      problems: unreadable,
    });
  printPage(runListSections(runs, kept.speedChanges()));
  printProblems(unreadable);
}

async function show({ runs, values }: Context, [word]: string[]): Promise<void> {
  const { run, sources: files } = await stoppably((task) => runs.show(word, task));
  const sources = [...new Set(files.map(({ file }) => file))];
  if (values.json) printJson({ ...run, sources });
  else printPage(runSections(run, sources));
}

function change(context: Context, word: string, changes: RunChanges): void {
  printOne(context, context.runs.change(word, changes));
}

async function note(context: Context, [word, notes]: string[]): Promise<void> {
  // A mistake in the name must not cost what is typed on stdin.
  const { id } = context.runs.get(word);
  change(context, id, { notes: notes === "-" ? await readAll(process.stdin) : notes });
}

function baseline(context: Context, [word = "baseline"]: string[]): void {
  const isQuestion = word === "baseline" && !context.values.clear;
  change(context, word, isQuestion ? {} : { baseline: !context.values.clear });
}

async function remove({ runs, values }: Context, words: string[]): Promise<void> {
  const deleted = await runs.delete(words, { evenPinned: values.force });
  if (values.json) printJson({ deleted });
  else console.log(`Deleted ${deleted.join(", ")}.`);
}

async function exportOne({ runs, values }: Context, [word]: string[]): Promise<void> {
  const options = { output: values.output, omitsSource: values.noSource };
  const { run, output, bytes, problems } = await stoppably((task) => runs.export(word, options, task));
  if (values.json) printJson({ path: path.resolve(output), bytes });
  else console.log(printable(exportedMessage(output, bytes)));
  if (run.recording)
    printProblems([...problems, { code: "export", message: exportWarning(!values.noSource) }]);
}

async function importOne(context: Context, [file]: string[]): Promise<void> {
  const { runs, values } = context;
  printOne(
    context,
    await stoppably((task) => runs.import(file, { ...searchPaths(values), name: values.name }, task)),
  );
}

function limit({ runs, values }: Context, words: string[]): void {
  if (words.length > 0) runs.setLimit(wholeNumber(words[0], "limit"));
  if (values.json) return printJson({ limitMebibytes: runs.limitMebibytes });
  console.log(
    `Runs with no name, notes or pin may take ${formatCount(runs.limitMebibytes)} MiB. ` +
      "Past that, a new run removes the oldest of them.",
  );
}

function printOne({ values }: Context, run: RunSummary): void {
  if (values.json) printJson(run);
  else printPage(runListSections([run]));
}
