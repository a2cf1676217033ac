// `record` and `fetch`: the commands that make a recording, and show what it found.

import {
  CALL_GRAPHS,
  DEFAULT_FREQUENCY,
  DEFAULT_MAX_MEBIBYTES,
  DEFAULT_SPE_PERIOD,
  MODES,
  SPE_FILTERS,
} from "../../api/constants";
import type { FetchOptions } from "../../engine/measurer";
import type { Session } from "../../engine/session";
import { command, flag, option, UsageError, type Values } from "./command";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { EVENT_OPTION, JSON_OPTION, SEARCH_OPTIONS, searchPaths, viewOf } from "./options";
import { oneOf, seconds, text, trimmed, wholeNumber, withCommas } from "./parsers";
import { Result } from "./result";
import { tuneForVariedWork } from "./tuning";
import { printVerdict } from "./verdict";
import { ANNOTATE_OPTIONS, excerptChoice } from "./view";
import { OUR_INPUT, WORKLOAD_OPTIONS, workloadOf } from "./workload";

const RESULT_OPTIONS = {
  output: option("-o, --output <FILE>", "Where to write the recording", text, "perf.data"),
  function: option(
    "-f, --function <F>",
    "Annotate this function afterwards, in place of the list of functions",
    trimmed,
  ),
  name: option("--name <NAME>", 'Name the run that is kept (see "asmheat runs")', text),
  noKeep: flag("--no-keep", "Write FILE only, and keep no run"),
  ...ANNOTATE_OPTIONS,
  ...HOST_OPTIONS,
  ...EVENT_OPTION,
  ...SEARCH_OPTIONS,
  ...JSON_OPTION,
};
type ResultValues = Values<typeof RESULT_OPTIONS>;

export const recordCommand = command({
  summary: "Record a program with perf, here or over SSH",
  usage: ["[options] -- COMMAND [ARGUMENT…]", "[options] --target NAME", "[options] --pid N"],
  options: {
    mode: option(
      "--mode <MODE>",
      "auto (the best that the host has), counters (never SPE), spe (SPE alone) or sharing (loads and stores with their data addresses)",
      oneOf(MODES),
      "auto",
    ),
    callGraph: option(
      "--call-graph <METHOD>",
      "Stacks only by fp (frame pointers), dwarf, lbr or none. The default needs no rebuild",
      oneOf(CALL_GRAPHS),
    ),
    duration: option(
      "--duration <SECONDS>",
      "Stop after this long. Ctrl-C also stops, and keeps what was recorded",
      seconds,
    ),
    ...WORKLOAD_OPTIONS,
    stdin: option(
      "--stdin <FILE>",
      "The program's standard input. On a host, - passes on what you type or pipe in",
      text,
    ),
    frequency: option(
      "-F, --frequency <HZ>",
      `Samples a second for each event (default: ${DEFAULT_FREQUENCY})`,
      wholeNumber,
    ),
    spePeriod: option(
      "--spe-period <N>",
      `SPE samples one operation in N (default: ${DEFAULT_SPE_PERIOD})`,
      wholeNumber,
    ),
    speFilters: option(
      "--spe-filter <KINDS>",
      "Keep only these SPE records: any of load,store,branch",
      withCommas(oneOf(SPE_FILTERS)),
    ),
    speMinLatency: option(
      "--spe-min-latency <N>",
      "Keep only SPE records that took at least N cycles",
      wholeNumber,
    ),
    maxSize: option(
      "--max-size <MIB>",
      `Stop when the recording is this large (default: ${DEFAULT_MAX_MEBIBYTES})`,
      wholeNumber,
    ),
    verdict: flag(
      "--verdict",
      "Then run this build and the last run's many times, in pairs, and say which is faster",
    ),
    ...RESULT_OPTIONS,
  },
  async run(values, operands) {
    if (
      values.verdict &&
      (values.noKeep ||
        values.stdin === OUR_INPUT ||
        (values.pid ?? values.container ?? values.duration) !== undefined)
    )
      throw new UsageError(
        "--verdict repeats whole, kept runs, so it cannot go with --pid, --duration, --no-keep or --stdin -.",
      );
    const { mode, callGraph, frequency, perfPath } = values;
    const view = viewOf(values);
    const stdout = values.json ? process.stderr : process.stdout;
    const passesInput = values.stdin === OUR_INPUT && values.pid === undefined;
    const prepare = workloadOf(operands, { ...values, stdin: passesInput ? undefined : values.stdin });
    const options = {
      ...fetchOptionsOf(values),
      ...{ mode, callGraph, frequency, perfPath },
      spe: { period: values.spePeriod, filters: values.speFilters, minLatency: values.speMinLatency },
      input: passesInput ? process.stdin : undefined,
      durationSeconds: values.duration,
      maxMebibytes: values.maxSize,
      terminal: { stdout: stdout.fd },
    };
    const result = new Result(view, values, mode === "sharing");
    tuneForVariedWork();
    const { session, workload } = await withMeasurer(async (measurer, task, progress) => {
      const workload = await prepare(measurer, task, progress);
      const onOpened = (opened: Session): Promise<void> => result.printEarly(opened, progress);
      const onOutput = progress.relayTo(stdout);
      return { workload, session: await measurer.record({ ...options, workload, onOutput, onOpened }, task) };
    }).finally(() => options.input?.destroy());
    await result.finish(session);
    if (values.verdict && "program" in workload)
      await printVerdict(session, { ...values, launch: workload }, stdout);
  },
});

export const fetchCommand = command({
  summary: "Fetch a recording that a lost connection left on a host",
  usage: ["--host ALIAS [options]"],
  options: RESULT_OPTIONS,
  async run(values, operands) {
    if (operands.length > 0)
      throw new UsageError("Name the host with --host, and the file to write with -o.");
    const [view, options] = [viewOf(values), fetchOptionsOf(values)];
    await new Result(view, values).finish(
      await withMeasurer((measurer, task) => measurer.fetch(options, task)),
    );
  },
});

function fetchOptionsOf(values: ResultValues & { target?: string }): FetchOptions {
  const { host, sshConfig, sudo, output, name, noKeep } = values;
  if (noKeep && name !== undefined)
    throw new UsageError("--name names the run that is kept, so it cannot go with --no-keep.");
  return {
    ...searchPaths(values),
    ...excerptChoice(values),
    host,
    sshConfig,
    sudo,
    output,
    skipsKeeping: noKeep,
    labels: { name, function: values.function, target: values.target },
  };
}
