// Starts perf on this machine, and ends it: down to its grandchildren, and nothing else.

import { type ChildProcess, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import type { RunTime } from "../../api/outcome";
import { groupBy } from "../../base/collections";
import { isSystemError } from "../../base/errors";
import { unlessUnreadable } from "../../base/inputFile";
import { within } from "../../base/task";
import { guard } from "./guard";
import { parseStat, type ProcessStat, workloadTime } from "./procStat";
import { spawnRaw } from "./spawn";

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** The end of what was written to stderr. */
  errors: string;
  /** Whether it ended because we asked it to. */
  wasStopped: boolean;
  /** The host stopped it, because it no longer heard from us. */
  hasLostLink?: boolean;
  /** perf only watched a process that was already running. */
  isAttached?: boolean;
  /** The program was given no input, and tried to read some. */
  hasReadEmptyInput?: boolean;
  /** What the workload took, until it ended or was stopped. */
  time?: RunTime;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** A file descriptor. Without it, it gets our own stdin if it shares the terminal, and else none. */
  stdin?: number;
  /** Shares our terminal, and gives it this file descriptor as stdout. Without it, `onOutput` gets stdout. */
  terminal?: { stdout: number };
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
  onStart?: (pid: number) => void;
  /** Interrupts it, as Ctrl-C would. */
  stop?: AbortSignal;
}

export const ERROR_TAIL_LENGTH = 8192;
/** How long the leader's children get to obey an interrupt. */
const STOP_GRACE_MS = 2000;
/** A background process may hold the pipes open for ever, so the last output is only awaited this long. */
const DRAIN_MS = 200;

/** perf writes this after it has waited for the workload. */
const LAST_WORDS = /\[ perf record: Captured/;

/** Rejects if the command cannot be started at all. `output` is removed if we are killed while it runs. */
export async function run(
  command: string,
  args: string[],
  output: string,
  options: RunOptions,
): Promise<Exit> {
  const { cwd, stdin, terminal, onOutput, stop } = options;
  const stdio: StdioOptions = [
    stdin ?? (terminal ? "inherit" : "ignore"),
    terminal?.stdout ?? "pipe",
    "pipe",
  ];
  const child = spawnRaw(command, args, {
    cwd,
    env: { ...process.env, ...options.env },
    stdio,
    detached: !terminal,
  });
  await once(child, "spawn");
  const pid = child.pid as number;
  const dismissGuard = guard(pid, output);
  options.onStart?.(pid);

  let errors = "";
  let timeAtEnd: RunTime | undefined;
  let timeAtStop: RunTime | undefined;
  child.stdout?.setEncoding("utf8").on("data", (text: string) => onOutput?.(text, "stdout"));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-ERROR_TAIL_LENGTH);
    // libuv reads from a child before it reaps it, so the kernel still tells what perf's children took.
    if (LAST_WORDS.test(errors)) timeAtEnd = timeOf(pid, []);
    onOutput?.(text, "stderr");
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const wasStopped = await waitFor(child, stop, (followers) => (timeAtStop = timeOf(pid, followers)));
  dismissGuard();
  await within(DRAIN_MS, closed);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return {
    code: child.exitCode,
    signal: child.signalCode,
    errors,
    wasStopped,
    time: timeAtStop ?? timeAtEnd,
  };
}

function timeOf(leader: number, followers: number[]): RunTime | undefined {
  const processes = [leader, ...followers].flatMap((pid) => statOf(pid) ?? []);
  return processes.at(0)?.pid === leader ? workloadTime({ uptime: os.uptime(), processes }) : undefined;
}

function statOf(pid: number): ProcessStat | undefined {
  return parseStat(unlessUnreadable(() => fs.readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "");
}

/** Waits for the leader to exit, and returns whether it was told to. */
async function waitFor(
  leader: ChildProcess,
  stop: AbortSignal | undefined,
  beforeStop: (followers: number[]) => void,
): Promise<boolean> {
  const pid = leader.pid as number;
  // Remembered, because a process whose parent has ended can no longer be traced to the leader.
  let followers: number[] = [];
  const signalFollowers = (signal: NodeJS.Signals): void => {
    followers = followersOf(pid, followers);
    for (const follower of followers) send(follower, signal);
  };
  let deadline: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    beforeStop(followersOf(pid, followers));
    signalFollowers("SIGINT");
    leader.kill("SIGINT");
    // perf finishes its file only after the workload has ended, so it is the workload that must go.
    deadline = setTimeout(() => signalFollowers("SIGKILL"), STOP_GRACE_MS);
  };
  const killAll = (): void => {
    signalFollowers("SIGKILL");
    leader.kill("SIGKILL");
  };
  process.once("exit", killAll);
  if (stop?.aborted) interrupt();
  else stop?.addEventListener("abort", interrupt);

  await once(leader, "exit");
  stop?.removeEventListener("abort", interrupt);
  process.off("exit", killAll);
  clearTimeout(deadline);
  if (deadline) killAll();
  return deadline !== undefined;
}

/** The living descendants of the leader and of `known`, and the members of the leader's process group. */
function followersOf(leader: number, known: number[]): number[] {
  const pids = (unlessUnreadable(() => fs.readdirSync("/proc")) ?? []).map(Number).filter(Number.isInteger);
  const processes = pids.flatMap((pid) => statOf(pid) ?? []);
  const children = groupBy(processes, ({ parent }) => parent);
  const family = new Set([
    leader,
    ...processes.filter(({ pid, group }) => group === leader || known.includes(pid)).map(({ pid }) => pid),
  ]);
  for (const member of family) for (const { pid } of children.get(member) ?? []) family.add(pid);
  return [...family].slice(1);
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!isSystemError(error)) throw error; // It has already gone.
  }
}
