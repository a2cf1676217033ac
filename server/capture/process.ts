// Starts processes and ends them. Each gets a process group of its own, so that we can end what we started,
// down to its grandchildren, and nothing else.

import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { isSystemError } from "../support/errors";
import { unlessUnreadable } from "../support/inputFile";

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** The end of what was written to stderr. */
  errors: string;
  /** Whether it ended because we asked it to. */
  wasStopped: boolean;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** Shares our own stdin, and gives it this file descriptor as stdout. Without it, `onOutput` gets stdout. */
  terminal?: { stdout: number };
  onOutput?: (text: string) => void;
  /** Interrupts it, as Ctrl-C would. */
  stop?: AbortSignal;
}

const ERROR_TAIL_LENGTH = 8192;
/** How long the leader's children get to obey an interrupt. */
const STOP_GRACE_MS = 2000;
/** A background process may hold the pipes open for ever, so the last output is only awaited this long. */
const DRAIN_MS = 200;

const runningGroups = new Set<number>();

/** Rejects if the command cannot be started at all. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<Exit> {
  const { cwd, terminal, onOutput, stop } = options;
  const stdio: StdioOptions = terminal ? ["inherit", terminal.stdout, "pipe"] : ["ignore", "pipe", "pipe"];
  const child = spawn(command, args, { cwd, env: { ...process.env, ...options.env }, stdio, detached: true });
  await once(child, "spawn");

  let errors = "";
  child.stdout?.setEncoding("utf8").on("data", (text: string) => onOutput?.(text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-ERROR_TAIL_LENGTH);
    onOutput?.(text);
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const wasStopped = await superviseGroup(child, stop);
  await Promise.race([closed, delay(DRAIN_MS, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return { code: child.exitCode, signal: child.signalCode, errors, wasStopped };
}

/** Waits for the leader to exit, and returns whether it was told to. */
async function superviseGroup(leader: ChildProcess, stop: AbortSignal | undefined): Promise<boolean> {
  const group = leader.pid as number;
  let deadline: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    send(-group, "SIGINT");
    // perf finishes its file only after the workload has ended, so it is the workload that must go.
    deadline = setTimeout(() => followersOf(group).forEach((pid) => send(pid, "SIGKILL")), STOP_GRACE_MS);
  };
  if (runningGroups.add(group).size === 1) process.once("exit", killRunningGroups);
  if (stop?.aborted) interrupt();
  else stop?.addEventListener("abort", interrupt);

  await once(leader, "exit");
  stop?.removeEventListener("abort", interrupt);
  clearTimeout(deadline);
  if (deadline) send(-group, "SIGKILL");
  runningGroups.delete(group);
  if (runningGroups.size === 0) process.off("exit", killRunningGroups);
  return deadline !== undefined;
}

function killRunningGroups(): void {
  for (const group of runningGroups) send(-group, "SIGKILL");
}

/** The members of a process group other than its leader, and the leader's children even if they left it. */
function followersOf(leader: number): number[] {
  const pids = (unlessUnreadable(() => fs.readdirSync("/proc")) ?? []).map(Number).filter(Number.isInteger);
  return pids.filter((pid) => {
    const stat = unlessUnreadable(() => fs.readFileSync(`/proc/${pid}/stat`, "latin1")) ?? "";
    // The fields follow the command's name, which may itself hold spaces and parentheses.
    const [, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return pid !== leader && (Number(group) === leader || Number(parent) === leader);
  });
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!isSystemError(error)) throw error; // It has already gone.
  }
}
