// What `stat` and `calls` share: the workload's options, its output, and keeping and printing the result.

import type { ResultKind } from "../../api/results";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import type { Host } from "../../measure/capture/host/host";
import type { WorkloadOptions } from "../../measure/capture/readiness";
import { keepResult } from "../../measure/runs/measurements";
import { checkedName } from "../../measure/runs/run";
import { RunStore } from "../../measure/runs/store";
import type { Section } from "../../report/page/model";
import { type Parsed, seconds, UsageError } from "./arguments";
import { printJson, printPage, printProblems } from "./console";
import { HOST_HELP, HOST_OPTIONS, onHost } from "./host";
import { workloadOf } from "./record";

export const MEASURING_OPTIONS = {
  ...HOST_OPTIONS,
  pid: { type: "string", short: "p" },
  duration: { type: "string" },
  upload: { type: "boolean" },
  build: { type: "string" },
  cwd: { type: "string" },
  stdin: { type: "string" },
  env: { type: "string", multiple: true },
  perf: { type: "string" },
  name: { type: "string" },
  "add-to": { type: "string" },
  json: { type: "boolean" },
} as const;

export const MEASURING_HELP = `  -p, --pid N          Watch a running process
  --upload             COMMAND is a program on this machine: copy it to the host for the run
  --build COMMAND      A shell command to run first, on the host
  --cwd DIR            The folder to build and run in
  --stdin FILE         The program's standard input, for each run
  --env NAME=VALUE     An environment variable for the program (repeatable)
  --perf PATH          The perf to run
  --name NAME          A name for the run that keeps the result
  --add-to RUN         Keep the result with this run, such as "last", and not as a new one
${HOST_HELP}`;

interface Measurement<R> {
  kind: ResultKind;
  function?: string;
  measure(host: Host, options: WorkloadOptions, task: Task): Promise<R>;
  sections(result: R): Section[];
}

export async function measureAndPrint<R extends { problems: Problem[] }>(
  { values, positionals }: Parsed<typeof MEASURING_OPTIONS>,
  measurement: Measurement<R>,
): Promise<void> {
  const workload = workloadOf(positionals, values);
  const durationSeconds = seconds("--duration", values.duration);
  if (values.name !== undefined && values["add-to"] !== undefined)
    throw new UsageError("Give --name or --add-to, not both.");
  const store = new RunStore();
  const name = checkedName(values.name ?? "");
  const earlier = values["add-to"] === undefined ? undefined : store.resolve(values["add-to"]);
  const stdout = values.json ? process.stderr : process.stdout;
  const result = await onHost(values, (host, task, progress) => {
    const onOutput = progress.relayTo(stdout);
    return measurement.measure(host, { workload, durationSeconds, perfPath: values.perf, onOutput }, task);
  });
  const origin = {
    host: values.host,
    workload,
    name,
    function: measurement.function,
    wasStopped: durationSeconds !== undefined,
  };
  const run = await keepResult(store, earlier ?? origin, measurement.kind, result);
  if (values.json) return printJson({ ...result, run: run?.id ?? null });
  process.stdout.write("\n");
  printPage(measurement.sections(result));
  printProblems(result.problems);
}
