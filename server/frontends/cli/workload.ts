// The options that say what to run, for `record`, `stat` and `calls`.

import path from "node:path";
import { type HostChoice, type Launch, withAdditions, type Workload } from "../../api/measuring";
import type { Task } from "../../base/task";
import type { Measurer } from "../../engine/measurer";
import { flag, list, option, UsageError, type Values } from "./command";
import type { ProgressLine } from "./console";
import { byName, pair, text, wholeNumber } from "./parsers";

export const OUR_INPUT = "-";

export const WORKLOAD_OPTIONS = {
  target: option(
    "-t, --target <NAME>",
    'Build and run this target (see "asmheat targets"). What follows -- is added to its arguments',
    text,
  ),
  pid: option("-p, --pid <N>", "Attach to a running process", wholeNumber),
  container: option(
    "--container <NAME>",
    "Attach to all processes of a running container, by its name or id",
    text,
  ),
  upload: flag("--upload", "COMMAND is a program on this machine: copy it to the host for the run"),
  build: option("--build <COMMAND>", "A shell command to run first, on the host", text),
  cwd: option("--cwd <DIR>", "The folder to build and run in", text),
  stdin: option("--stdin <FILE>", "The program's standard input, for each run", text),
  env: list("--env <NAME=VALUE>", "An environment variable for the program (repeatable)", pair),
  perfPath: option("--perf <PATH>", "The perf to run", text),
};

type WorkloadValues = Values<typeof WORKLOAD_OPTIONS> & HostChoice;

/** It checks the options at once. The function that it gives builds the target, if one is named. */
export function workloadOf(
  command: string[],
  values: WorkloadValues,
): (measurer: Measurer, task: Task, progress: ProgressLine) => Promise<Workload> {
  const { target: name, container, pid, upload, build, env, stdin, host } = values;
  if (container !== undefined) {
    if (command.length > 0 || upload || (name ?? pid ?? build ?? env ?? stdin) !== undefined)
      throw new UsageError(
        "--container attaches to what is running, so it takes no command, --pid or --target.",
      );
    return (measurer, task) => measurer.findContainer({ ...values, name: container }, task);
  }
  if (name === undefined) {
    const workload = givenWorkload(command, values);
    return () => Promise.resolve(workload);
  }
  if (upload || (pid ?? build) !== undefined)
    throw new UsageError("--target builds its own program, so it cannot go with --pid, --build or --upload.");
  const given = givenWorkload([name, ...command], { ...values, upload: host !== undefined }) as Launch;
  return async (measurer, task, progress) => {
    const options = { ...values, name, folder: process.cwd(), onOutput: progress.relayTo(process.stderr) };
    return withAdditions(await measurer.buildTarget(options, task), given);
  };
}

function givenWorkload(command: string[], values: WorkloadValues): Workload {
  const { pid, upload, host, build, cwd = "", env, stdin } = values;
  if ((pid === undefined) === (command.length === 0))
    throw new UsageError("Give either a command after --, or --pid, or --target.");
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
    env: byName(env),
    upload,
    buildCommand: build,
    // As after "<" in a shell, a file on this machine is found from the current folder.
    stdin: stdin !== undefined && (upload || host === undefined) ? path.resolve(stdin) : stdin,
  };
}
