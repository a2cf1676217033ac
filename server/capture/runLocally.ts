// Runs perf as our own child, so that the program can share our terminal and the file needs no copying.

import fs from "node:fs";
import { unlessUnreadable } from "../support/inputFile";
import { attachArguments, type PerfRun, splitEnvironment } from "./perfRun";
import { type Exit, run } from "./process";

const POLL_MS = 100;

export async function runLocally(perfRun: PerfRun, file: string): Promise<Exit> {
  const { perf, workload, attachSeconds, terminal, onOutput, onSize, stop } = perfRun;
  const args = ["record", ...perfRun.args, "-o", file];
  const options = { terminal, onOutput, stop };
  const poll = setInterval(() => onSize(unlessUnreadable(() => fs.statSync(file).size) ?? 0), POLL_MS);
  try {
    if ("pid" in workload)
      return await run(perf, [...args, ...attachArguments(workload.pid, attachSeconds)], options);
    const { program, cwd } = workload;
    const { prefix, env } = splitEnvironment(workload);
    return await run(perf, [...args, "--", ...prefix, program, ...workload.args], {
      ...options,
      cwd: cwd || undefined,
      env,
    });
  } finally {
    clearInterval(poll);
  }
}
