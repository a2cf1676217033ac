// `record`: runs a command under perf, and shows what it found.

import { DEFAULT_FREQUENCY } from "../capture/plan";
import { record, type RecordOptions } from "../capture/record";
import type { Profile } from "../profile/profile";
import { UserError } from "../support/errors";
import { type Command, parse, seconds, UsageError, VIEW_HELP, VIEW_OPTIONS, wholeNumber } from "./arguments";
import { printProblems, ProgressLine } from "./console";
import { printAnnotation, printTop, searchPaths } from "./view";

const MODES = ["auto", "counters"];
const SUMMARY_LIMIT = 10;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const OPTIONS = {
  ...VIEW_OPTIONS,
  output: { type: "string", short: "o", default: "perf.data" },
  function: { type: "string", short: "f" },
  mode: { type: "string", default: "auto" },
  pid: { type: "string", short: "p" },
  duration: { type: "string" },
  frequency: { type: "string", short: "F" },
  perf: { type: "string" },
} as const;

export const recordCommand: Command = {
  summary: "Record a program with perf",
  usage: `asmheat record [options] -- COMMAND [ARGUMENT…]
       asmheat record [options] --pid N

  -o, --output FILE    Where to write the recording (default: perf.data)
  -f, --function F     Annotate this function afterwards, in place of the list of functions
  --mode MODE          auto or counters: cycles and misses where there is a PMU, or else the timer
  -p, --pid N          Attach to a running process
  --duration SECONDS   Stop after this long. Ctrl-C also stops, and keeps what was recorded
  -F, --frequency HZ   Samples a second for each event (default: ${DEFAULT_FREQUENCY})
  --perf PATH          The perf to run
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, OPTIONS);
    if (!MODES.includes(values.mode))
      throw new UsageError(`--mode takes ${MODES.join(" or ")}, not "${values.mode}".`);
    const profile = await recordUntilInterrupted({
      ...searchPaths(values),
      workload: workloadOf(positionals, wholeNumber("--pid", values.pid)),
      output: values.output,
      perfPath: values.perf,
      frequency: wholeNumber("--frequency", values.frequency),
      durationSeconds: seconds("--duration", values.duration),
      terminal: { stdout: values.json ? process.stderr.fd : process.stdout.fd },
    });
    try {
      if (values.function === undefined) printTop(profile, values, SUMMARY_LIMIT);
      else await printAnnotation(profile, values, values.function);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      printProblems(profile.problems);
      throw new UserError(`${error.message} The recording is in ${values.output}.`);
    }
  },
};

function workloadOf(
  [program, ...args]: (string | undefined)[],
  pid: number | undefined,
): RecordOptions["workload"] {
  if (pid !== undefined && program === undefined) return { pid };
  if (pid === undefined && program !== undefined)
    return { program, args: args as string[], cwd: process.cwd(), env: {} };
  throw new UsageError("Give either a command after --, or --pid.");
}

async function recordUntilInterrupted(options: RecordOptions): Promise<Profile> {
  const progress = new ProgressLine();
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(new UserError("Stopped before the recording began."));
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    return await record(
      { ...options, onOutput: progress.print },
      { signal: stop.signal, report: progress.report },
    );
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    progress.clear();
  }
}
