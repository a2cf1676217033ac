// `stat`, `calls` and `caliper`: the commands that measure a program without sampling it.

import { DEFAULT_RUNS, DEFAULT_TRACE_MEBIBYTES, DEFAULT_WARM_UPS } from "../../api/constants";
import type { Launch } from "../../api/measuring";
import type { RunLabels } from "../../api/runs";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { KeptRuns } from "../../engine/keptRuns";
import { caliperHeader, type Kept, type MeasureOptions, type Measurer } from "../../engine/measurer";
import { caliperSections } from "../../report/caliper";
import { callsSections } from "../../report/calls";
import { statSections } from "../../report/counters";
import type { Section } from "../../report/page/model";
import { command, flag, list, option, type Parse, UsageError, type Values } from "./command";
import { printJson, printPage, printProblems } from "./console";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { JSON_OPTION, SEARCH_OPTIONS } from "./options";
import { oneOf, seconds, text, trimmed, wholeNumber } from "./parsers";
import { WORKLOAD_OPTIONS, workloadOf } from "./workload";

const MEASURING_OPTIONS = {
  ...WORKLOAD_OPTIONS,
  name: option("--name <NAME>", "A name for the run that keeps the result", text),
  addTo: option(
    "--add-to <RUN>",
    'Keep the result with this run, such as "last", and not as a new one',
    text,
  ),
  ...HOST_OPTIONS,
  ...JSON_OPTION,
};

const count: Parse<number> = (given, name) => (given === "0" ? 0 : wholeNumber(given, name));

export const statCommand = command({
  summary: "Count events over repeated runs, with ratios and top-down",
  usage: ["[options] -- COMMAND [ARGUMENT…]", "[options] --pid N"],
  options: {
    events: list(
      "-e, --event <EVENTS>",
      "perf's names, Arm's or raw codes, joined by commas (default: a general set)",
      text,
    ),
    ratios: list("--ratio <PART,WHOLE>", "Also give one event as a percentage of another (repeatable)", text),
    topDown: flag("--topdown", "Add top-down to the events of -e. The default set has it"),
    runs: option("-r, --runs <N>", `How often to count each event (default: ${DEFAULT_RUNS})`, wholeNumber),
    warmUps: option(
      "--warmup <N>",
      `Runs to make first, and not count (default: ${DEFAULT_WARM_UPS})`,
      count,
    ),
    counters: option("--counters <N>", "Count at most N hardware events at once, beside cycles", wholeNumber),
    duration: option("--duration <SECONDS>", "End each run after this long (default with --pid: 1)", seconds),
    ...MEASURING_OPTIONS,
  },
  async run(values, operands) {
    const { events, ratios, topDown, runs, warmUps, counters } = values;
    const choices = { events, ratios, topDown, runs, warmUps, counters };
    await measureAndPrint(values, operands, statSections, (measurer, options, task) =>
      measurer.countEvents({ ...options, ...choices }, task),
    );
  },
});

export const callsCommand = command({
  summary: "Measure each call of one function, with uprobes",
  usage: ["--function F [options] -- COMMAND [ARGUMENT…]", "--function F [options] --pid N"],
  options: {
    function: option(
      "-f, --function <F>",
      "The function, in the program or a library that it links",
      trimmed,
    ),
    object: option(
      "--object <FILE>",
      "The binary on the host that holds it, for a plugin or a program behind a script",
      text,
    ),
    clock: option(
      "--clock <CLOCK>",
      "auto (cycles where there is a PMU), cycles or time",
      oneOf(["auto", "cycles", "time"]),
      "auto",
    ),
    duration: option(
      "--duration <SECONDS>",
      "Stop after this long. Ctrl-C also stops, and keeps the calls so far",
      seconds,
    ),
    maxSize: option(
      "--max-size <MIB>",
      `Stop when the trace is this large (default: ${DEFAULT_TRACE_MEBIBYTES})`,
      wholeNumber,
    ),
    binaries: SEARCH_OPTIONS.binaries,
    ...MEASURING_OPTIONS,
  },
  async run(values, operands) {
    const { function: name, object, clock, maxSize, binaries } = values;
    if (!name) throw new UsageError("Name the function with --function.");
    const choices = { function: name, object, clock, maxMebibytes: maxSize, binaryPaths: binaries };
    await measureAndPrint(values, operands, callsSections, (measurer, options, task) =>
      measurer.measureCalls({ ...options, ...choices }, task),
    );
  },
});

/** The caliper starts its program, and needs no perf. */
const UNUSED_BY_CALIPER = { pid: undefined, container: undefined, perfPath: undefined, sudo: false };
const CALIPER_OPTIONS = Object.fromEntries(
  Object.entries(MEASURING_OPTIONS).filter(([name]) => !(name in UNUSED_BY_CALIPER)),
) as Omit<typeof MEASURING_OPTIONS, keyof typeof UNUSED_BY_CALIPER>;

export const caliperCommand = command({
  summary: "Measure the regions that a program marks with our C header",
  usage: [
    "[options] -- COMMAND [ARGUMENT…]",
    "--from LOG [options]",
    "--show RUN",
    "--header > asmheat-caliper.h",
  ],
  options: {
    header: flag("--header", "Print the header"),
    from: option("--from <LOG>", "Read what a program printed elsewhere, as on a board", text),
    show: option("--show <RUN>", "Print a result that was kept", text),
    program: option(
      "--program <ELF>",
      "The program, for its loops' estimates, if it is not COMMAND on this machine",
      text,
    ),
    ...CALIPER_OPTIONS,
  },
  async run(values, operands) {
    const { header, from, show, program, addTo, target, host } = values;
    if (header) return void process.stdout.write(caliperHeader());
    if (show !== undefined) {
      const runs = new KeptRuns();
      return printResult(
        { result: runs.caliper(show), run: runs.get(show).id },
        caliperSections,
        values.json,
      );
    }
    if ((from === undefined) === (operands.length === 0 && target === undefined) || (from && host))
      throw new UsageError("Give either a command after --, or --target, or a log with --from.");
    if (from !== undefined) {
      const kept = await withMeasurer((measurer) =>
        measurer.readCaliper(from, { program, addTo, labels: labelsOf(values) }),
      );
      return printResult(kept, caliperSections, values.json);
    }
    await measureAndPrint(
      { ...values, ...UNUSED_BY_CALIPER },
      operands,
      caliperSections,
      (measurer, options, task) =>
        measurer.runCaliper({ ...options, workload: options.workload as Launch, program }, task),
    );
  },
});

async function measureAndPrint<R extends { problems: Problem[] }>(
  values: Values<typeof MEASURING_OPTIONS> & { duration?: number; function?: string },
  operands: string[],
  sectionsOf: (result: R) => Section[],
  measure: (measurer: Measurer, options: MeasureOptions, task: Task) => Promise<Kept<R>>,
): Promise<void> {
  const { host, sshConfig, sudo, perfPath, addTo, json } = values;
  const prepare = workloadOf(operands, values);
  const labels = labelsOf(values);
  const options = {
    host,
    sshConfig,
    sudo,
    perfPath,
    addTo,
    labels,
    durationSeconds: values.duration,
  };
  const kept = await withMeasurer(async (measurer, task, progress) =>
    measure(
      measurer,
      {
        ...options,
        workload: await prepare(measurer, task, progress),
        onOutput: progress.relayTo(json ? process.stderr : process.stdout),
      },
      task,
    ),
  );
  printResult(kept, sectionsOf, json);
}

function labelsOf({
  name,
  addTo,
  target,
  function: functionName,
}: RunLabels & { addTo?: string }): RunLabels {
  if (name !== undefined && addTo !== undefined) throw new UsageError("Give --name or --add-to, not both.");
  return { name, function: functionName, target };
}

function printResult<R extends { problems: Problem[] }>(
  { result, run }: Kept<R>,
  sectionsOf: (result: R) => Section[],
  json: boolean,
): void {
  if (json) return printJson({ ...result, run });
  process.stdout.write("\n");
  printPage(sectionsOf(result));
  printProblems(result.problems);
}
