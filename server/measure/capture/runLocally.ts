// Runs perf as our own child, so that the program can share our terminal and the file needs no copying.

import fs from "node:fs";
import path from "node:path";
import type { Launch } from "../../api/measuring";
import { unlessUnreadable } from "../../base/inputFile";
import { partialPathIn } from "../../base/wholeFile";
import { attachArguments, type PerfRun, processesOf, splitEnvironment } from "./perfRun";
import { type Exit, run, type RunOptions } from "./process";
import { childrenOf, watchHere } from "./watchHere";

const POLL_MS = 100;

export async function runLocally(perfRun: PerfRun, file: string): Promise<Exit> {
  const { perf, workload, attachSeconds, terminal, onOutput, onSize, stop, watch } = perfRun;
  let endLooks: (() => void) | undefined;
  const onStart = (pid: number): void => {
    endLooks = watchHere(() => ("pid" in workload ? processesOf(workload) : childrenOf(pid)), watch);
  };
  const runPerf = (target: string[], options: RunOptions = {}): Promise<Exit> =>
    run(perf, ["record", ...perfRun.args, "-o", file, ...target], file, {
      terminal,
      onOutput,
      onStart,
      stop,
      ...options,
    });
  perfRun.onFile?.(file);
  const poll = setInterval(() => onSize(unlessUnreadable(() => fs.statSync(file).size) ?? 0), POLL_MS);
  try {
    if ("pid" in workload) return await runPerf(attachArguments(workload, attachSeconds));
    const { program, args, cwd } = workload;
    const { prefix, env } = splitEnvironment(workload);
    return await withInput(workload, terminal !== undefined, (stdin) =>
      runPerf(["--", ...prefix, program, ...args], { cwd: cwd || undefined, env, stdin }),
    );
  } finally {
    clearInterval(poll);
    endLooks?.();
  }
}

async function withInput(
  { stdin, cwd }: Launch,
  sharesOurs: boolean,
  work: (descriptor?: number) => Promise<Exit>,
): Promise<Exit> {
  const given = stdin === undefined ? undefined : fs.openSync(path.resolve(cwd, stdin), "r");
  const empty = given !== undefined || sharesOurs ? undefined : unlessUnreadable(openEmpty);
  const descriptor = given ?? empty;
  try {
    const exit = await work(descriptor);
    return { ...exit, hasReadEmptyInput: empty !== undefined && fs.fstatSync(empty).atimeMs > 0 };
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** As `EMPTY_INPUT` does on a host: a file whose time of access tells whether it was read. */
function openEmpty(): number {
  const file = partialPathIn("/dev/shm");
  const descriptor = fs.openSync(
    file,
    fs.constants.O_RDONLY | fs.constants.O_CREAT | fs.constants.O_EXCL,
    0o600,
  );
  fs.rmSync(file);
  fs.futimesSync(descriptor, 0, 0);
  return descriptor;
}
