// One run of `perf record`: what the user asked for, and what is then started, here or on a host.

import type { Readable } from "node:stream";
import type { Launch, Running, Sampling, Workload } from "../../api/measuring";
import type { SearchPaths } from "../../api/opening";
import type { RunOptions } from "./process";
import type { Watch } from "./watch";

export interface RecordOptions
  extends SearchPaths, Sampling, Pick<PerfRun, "terminal" | "onOutput" | "input"> {
  workload: Workload;
  output: string;
  perfPath?: string;
  durationSeconds?: number;
  maxMebibytes?: number;
}

export interface PerfRun extends Pick<RunOptions, "terminal" | "onOutput"> {
  perf: string;
  /** perf's arguments, from the plan. */
  args: string[];
  workload: Workload;
  attachSeconds?: number;
  /** The program's standard input, as the user types it. */
  input?: Readable;
  /** Where a JIT runtime describes its code. A recording that is fetched later needs that too. */
  runtimeFolder?: string;
  watch: Watch;
  /** It gets the path that perf will write to, on the host. */
  onFile?: (file: string) => void;
  onSize: (bytes: number) => void;
  stop: AbortSignal;
}

/** perf records the process for as long as the `sleep` runs, and only ever signals the `sleep`. */
export function attachArguments(running: Running, seconds: number | undefined): string[] {
  return [
    "-p",
    processesOf(running).join(),
    ...(seconds === undefined ? [] : ["--", "sleep", String(seconds)]),
  ];
}

/** Empty for a program that is started. */
export function processesOf(workload: Workload): number[] {
  return "pid" in workload ? [workload.pid, ...(workload.others ?? [])] : [];
}

/** The program inherits `env` through perf. The loader's variables could break perf, so a `prefix` sets those. */
export function splitEnvironment(launch: Launch): { env: Launch["env"]; prefix: string[] } {
  const variables = Object.entries(launch.env);
  // `env` would take a program with "=" in its path for one more variable.
  const forLoader = launch.program.includes("=") ? [] : variables.filter(([name]) => name.startsWith("LD_"));
  return {
    env: Object.fromEntries(variables.filter((variable) => !forLoader.includes(variable))),
    prefix: forLoader.length > 0 ? ["/usr/bin/env", ...forLoader.map((variable) => variable.join("="))] : [],
  };
}
