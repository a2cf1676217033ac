// Records a program with perf, opens the result, and keeps the binaries that it needs.

import fs from "node:fs";
import path from "node:path";
import { BinaryStore } from "../binary/store";
import { isFinishedRecording } from "../perf/recording";
import { Profile } from "../profile/profile";
import type { Launch, Problem, SearchPaths } from "../protocol";
import { causeOf, isSystemError, UserError } from "../support/errors";
import { unlessUnreadable } from "../support/inputFile";
import type { Task } from "../support/task";
import { checkLaunch, checkOutput, checkProcess } from "./checks";
import { perfFailure, withoutPerfChatter, workloadProblems } from "./diagnosis";
import { DEFAULT_FREQUENCY, type Plan, planRecording } from "./plan";
import { type Exit, run, type RunOptions } from "./process";

export interface RecordOptions extends SearchPaths, Pick<RunOptions, "terminal" | "onOutput"> {
  /** A program to start, or the id of a running process, which is never signalled. */
  workload: Launch | { pid: number };
  output: string;
  perfPath?: string;
  frequency?: number;
  durationSeconds?: number;
}

const PROGRESS_INTERVAL_MS = 500;

/** The task's signal ends the run early. What was recorded until then is still opened. */
export async function record(options: RecordOptions, task: Task): Promise<Profile> {
  if (process.platform !== "linux") {
    throw new UserError("Recording needs Linux. Record there, and open the perf.data file here.");
  }
  const { workload } = options;
  const output = path.resolve(options.output);
  if ("pid" in workload) checkProcess(workload.pid);
  else checkLaunch(workload);
  checkOutput(output);

  task.report?.("Checking what perf can record");
  const perf = options.perfPath?.includes("/") ? path.resolve(options.perfPath) : options.perfPath || "perf";
  const plan = await planRecording(perf, options.frequency ?? DEFAULT_FREQUENCY);
  task.signal?.throwIfAborted();
  const exit = await recordTo(output, perf, plan, options, task);

  const profile = await Profile.open(output, options, { report: task.report });
  task.report?.("Keeping binaries");
  profile.note([...workloadProblems(exit), ...plan.problems, ...(await keepBinaries(profile))]);
  return profile;
}

/** A failed run leaves an earlier recording where it was. A good one moves it to `.old`, as perf does. */
async function recordTo(
  output: string,
  perf: string,
  plan: Plan,
  options: RecordOptions,
  task: Task,
): Promise<Exit> {
  const partial = `${output}.${process.pid}.partial`;
  const ticker = reportProgress(partial, plan, task);
  const removePartial = (): void => fs.rmSync(partial, { force: true });
  process.once("exit", removePartial);
  try {
    const exit = await runPerf(perf, [...plan.args, "-o", partial], options, task.signal);
    if (!isFinishedRecording(partial) && !(exit.signal && sizeOf(partial) > 0)) throw perfFailure(exit);
    if (fs.existsSync(output)) fs.renameSync(output, `${output}.old`);
    fs.renameSync(partial, output);
    return exit;
  } finally {
    clearInterval(ticker);
    process.off("exit", removePartial);
    removePartial();
  }
}

function runPerf(
  perf: string,
  args: string[],
  options: RecordOptions,
  signal: AbortSignal | undefined,
): Promise<Exit> {
  const { workload, durationSeconds, terminal } = options;
  const onOutput = options.onOutput && withoutPerfChatter(options.onOutput);
  const limit =
    durationSeconds === undefined ? undefined : AbortSignal.timeout(Math.ceil(durationSeconds * 1000));
  const stop = AbortSignal.any([signal, limit].filter((source) => source !== undefined));
  if ("pid" in workload)
    return run(perf, ["record", ...args, "-p", String(workload.pid)], { terminal, onOutput, stop });
  const { program, cwd, env } = workload;
  return run(perf, ["record", ...args, "--", program, ...workload.args], {
    cwd,
    env,
    terminal,
    onOutput,
    stop,
  });
}

function reportProgress(file: string, plan: Plan, task: Task): NodeJS.Timeout {
  const startMs = Date.now();
  task.report?.(`Recording ${plan.description}`);
  return setInterval(() => {
    const seconds = Math.floor((Date.now() - startMs) / 1000);
    task.report?.(`Recording ${plan.description}: ${seconds} s, ${(sizeOf(file) / 2 ** 20).toFixed(1)} MiB`);
  }, PROGRESS_INTERVAL_MS);
}

function sizeOf(file: string): number {
  return unlessUnreadable(() => fs.statSync(file).size) ?? 0;
}

async function keepBinaries(profile: Profile): Promise<Problem[]> {
  const store = new BinaryStore();
  const startMs = Date.now();
  try {
    for (const { recorded, binary } of profile.sampledModules) {
      if (binary) await store.keep(binary.code, store.pathOf(recorded));
      if (binary?.debug) await store.keep(binary.debug, store.debugPathOf(recorded));
    }
    await store.trim(startMs);
    return [];
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const message = `Cannot keep the binaries in ${store.folder}: ${causeOf(error)}. This profile will not open after a rebuild. Make room there, or set XDG_CACHE_HOME.`;
    return [{ code: "binaries-not-kept", message }];
  }
}
