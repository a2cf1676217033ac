// `record` and `fetch`: the commands that make a recording, and show what it found.

import path from "node:path";
import {
  CALL_GRAPHS,
  DEFAULT_FREQUENCY,
  DEFAULT_MAX_MEBIBYTES,
  DEFAULT_SPE_PERIOD,
  MODES,
  SPE_FILTERS,
} from "../../api/constants";
import type { Sampling, Workload } from "../../api/measuring";
import { UserError } from "../../base/errors";
import type { Keeping } from "../../measure/capture/openRecorded";
import { fetchRecording, record } from "../../measure/capture/record";
import { runOf } from "../../measure/runs/openProfile";
import { checkedName } from "../../measure/runs/run";
import { RunStore } from "../../measure/runs/store";
import type { Profile } from "../../profile/profile";
import { ANALYSIS_HELP, ANALYSIS_OPTIONS, type AnalysisChoices, analysisChoices } from "./analysisOptions";
import {
  type Command,
  oneOf,
  pairs,
  parse,
  type Parsed,
  seconds,
  UsageError,
  VIEW_HELP,
  VIEW_OPTIONS,
  wholeNumber,
} from "./arguments";
import { printProblems } from "./console";
import { HOST_HELP, HOST_OPTIONS, onHost } from "./host";
import { printSharing } from "./sharing";
import { printAnnotation, printTop, searchPaths } from "./view";

const SUMMARY_LIMIT = 10;
const OUR_INPUT = "-";

const RESULT_OPTIONS = {
  ...VIEW_OPTIONS,
  ...HOST_OPTIONS,
  ...ANALYSIS_OPTIONS,
  output: { type: "string", short: "o", default: "perf.data" },
  function: { type: "string", short: "f" },
  name: { type: "string" },
  "no-keep": { type: "boolean" },
} as const;

const RESULT_HELP = `  -o, --output FILE    Where to write the recording (default: perf.data)
  -f, --function F     Annotate this function afterwards, in place of the list of functions
  --name NAME          Name the run that is kept (see "asmheat runs")
  --no-keep            Write FILE only, and keep no run
${ANALYSIS_HELP}
${HOST_HELP}
${VIEW_HELP}`;

const RECORD_OPTIONS = {
  ...RESULT_OPTIONS,
  mode: { type: "string", default: "auto" },
  "call-graph": { type: "string" },
  pid: { type: "string", short: "p" },
  duration: { type: "string" },
  frequency: { type: "string", short: "F" },
  perf: { type: "string" },
  upload: { type: "boolean" },
  build: { type: "string" },
  cwd: { type: "string" },
  stdin: { type: "string" },
  env: { type: "string", multiple: true },
  "max-size": { type: "string" },
  "spe-period": { type: "string" },
  "spe-filter": { type: "string" },
  "spe-min-latency": { type: "string" },
} as const;

type RecordValues = Parsed<typeof RECORD_OPTIONS>["values"];

export const recordCommand: Command = {
  summary: "Record a program with perf, here or over SSH",
  usage: `asmheat record [options] -- COMMAND [ARGUMENT…]
       asmheat record [options] --pid N

  --mode MODE          auto (the best that the host has), counters (never SPE), spe (SPE alone) or
                       sharing (loads and stores with their data addresses)
  --call-graph METHOD  Stacks only by fp (frame pointers), dwarf, lbr or none. The default needs no rebuild
  -p, --pid N          Attach to a running process
  --duration SECONDS   Stop after this long. Ctrl-C also stops, and keeps what was recorded
  --upload             COMMAND is a program on this machine: copy it to the host for the run
  --build COMMAND      A shell command to run first, on the host
  --cwd DIR            The folder to build and run in
  --stdin FILE         The program's standard input. On a host, - passes on what you type or pipe in
  --env NAME=VALUE     An environment variable for the program (repeatable)
  -F, --frequency HZ   Samples a second for each event (default: ${DEFAULT_FREQUENCY})
  --spe-period N       SPE samples one operation in N (default: ${DEFAULT_SPE_PERIOD})
  --spe-filter KINDS   Keep only these SPE records: any of load,store,branch
  --spe-min-latency N  Keep only SPE records that took at least N cycles
  --max-size MIB       Stop when the recording is this large (default: ${DEFAULT_MAX_MEBIBYTES})
  --perf PATH          The perf to run
${RESULT_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, RECORD_OPTIONS);
    const choices = analysisChoices(values);
    const stdout = values.json ? process.stderr : process.stdout;
    const passesInput = values.stdin === OUR_INPUT && values.pid === undefined;
    const options = {
      ...searchPaths(values),
      ...samplingOf(values),
      ...keepingOf(values),
      workload: workloadOf(positionals, { ...values, stdin: passesInput ? undefined : values.stdin }),
      input: passesInput ? process.stdin : undefined,
      output: values.output,
      perfPath: values.perf,
      durationSeconds: seconds("--duration", values.duration),
      maxMebibytes: wholeNumber("--max-size", values["max-size"]),
      terminal: { stdout: stdout.fd },
    };
    const profile = await onHost(values, (host, task, progress) => {
      const onOutput = progress.relayTo(stdout);
      return record(host, { ...options, onOutput }, task);
    }).finally(() => options.input?.destroy());
    await printResult(profile, values, choices);
  },
};

export const fetchCommand: Command = {
  summary: "Fetch a recording that a lost connection left on a host",
  usage: `asmheat fetch --host ALIAS [options]

${RESULT_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, RESULT_OPTIONS);
    if (positionals.length > 0)
      throw new UsageError("Name the host with --host, and the file to write with -o.");
    const choices = analysisChoices(values);
    const options = { ...searchPaths(values), ...keepingOf(values), output: values.output };
    await printResult(
      await onHost(values, (host, task) => fetchRecording(host, options, task)),
      values,
      choices,
    );
  },
};

async function printResult(
  profile: Profile,
  values: Parsed<typeof RESULT_OPTIONS>["values"] & { mode?: string },
  choices: AnalysisChoices,
): Promise<void> {
  try {
    if (values.function !== undefined) await printAnnotation(profile, values, values.function, choices);
    else if (values.mode === "sharing" && !values.json && profile.recording.operations)
      await printSharing(profile);
    else printTop(profile, values, SUMMARY_LIMIT);
    const run = runOf(profile);
    if (run && !values.json) console.error(`Kept as run ${run.id}.`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    printProblems(profile.problems);
    throw new UserError(`${error.message} The recording is in ${values.output}.`);
  }
}

function keepingOf(values: Parsed<typeof RESULT_OPTIONS>["values"]): Keeping {
  if (!values["no-keep"])
    return {
      store: new RunStore(),
      labels: { name: checkedName(values.name ?? ""), function: values.function },
    };
  if (values.name === undefined) return {};
  throw new UsageError("--name names the run that is kept, so it cannot go with --no-keep.");
}

function samplingOf(values: RecordValues): Sampling {
  return {
    mode: oneOf("--mode", values.mode, MODES),
    callGraph:
      values["call-graph"] === undefined
        ? undefined
        : oneOf("--call-graph", values["call-graph"], CALL_GRAPHS),
    frequency: wholeNumber("--frequency", values.frequency),
    spe: {
      period: wholeNumber("--spe-period", values["spe-period"]),
      filters: values["spe-filter"]?.split(",").map((kind) => oneOf("--spe-filter", kind, SPE_FILTERS)),
      minLatency: wholeNumber("--spe-min-latency", values["spe-min-latency"]),
    },
  };
}

export function workloadOf(
  command: string[],
  {
    pid: pidText,
    upload,
    host,
    build,
    cwd = "",
    env,
    stdin,
  }: Pick<RecordValues, "pid" | "upload" | "host" | "build" | "cwd" | "env" | "stdin">,
): Workload {
  const pid = wholeNumber("--pid", pidText);
  if ((pid === undefined) === (command.length === 0))
    throw new UsageError("Give either a command after --, or --pid.");
  if (upload && (host === undefined || pid !== undefined))
    throw new UsageError("--upload needs --host, and a command.");
  if (pid !== undefined && (build ?? env ?? stdin) !== undefined)
    throw new UsageError("--build, --env and --stdin need a command, not --pid.");
  if (stdin === OUR_INPUT || stdin === "")
    throw new UsageError("Give --stdin a file, which each run can read from its start.");
  if (pid !== undefined) return { pid };
  const [program, ...args] = command;
  return {
    program: upload ? path.resolve(program) : program,
    args,
    cwd,
    env: pairs("--env", env),
    upload,
    buildCommand: build,
    // As after "<" in a shell, a file on this machine is found from the current folder.
    stdin: stdin !== undefined && (upload || host === undefined) ? path.resolve(stdin) : stdin,
  };
}
