// Looks at the threads of a program on this machine while it runs: for the time that they wait for a CPU, for where they
// sleep, and for a container that they may be in. We are the program's ancestor, which lets us read more than a helper could.

import fs from "node:fs";
import { unlessUnreadable } from "../../base/inputFile";
import { isAsleep, registersIn, STACK_BYTES, type ThreadLook } from "../waits/log";
import { parseStat } from "./procStat";
import type { Watch } from "./watch";

/** The looks are a small part of the run's length apart. They vary, so that none keeps step with periodic work. */
const PAUSE = { leastMs: 20, shareOfRun: 0.005, msPerThread: 2 };
/** Threads past this many are left out, and the others stand for them. */
const MAX_THREADS = 256;
const MAX_STACKS_A_LOOK = 8;

/** `roots` gives the processes at the top. The function that it returns ends the looks. */
export function watchHere(roots: () => number[], watch: Watch): () => void {
  const startedMs = performance.now();
  const look = (): void => {
    const threads = threadsUnder(roots()).flatMap(({ pid, tid }) => lookAt(pid, tid) ?? []);
    const sleepers = threads.filter((thread) => thread.syscall && watch.waits.wantsStack(thread));
    for (const thread of sleepers.slice(0, MAX_STACKS_A_LOOK)) thread.stack = stackOf(thread);
    for (const { pid, tid, name } of threads)
      if (pid === tid && hasOtherRoot(pid)) watch.containers.hold(pid, name);
    watch.add(performance.now() / 1000, threads);
    const pauseMs = Math.max(
      PAUSE.leastMs,
      PAUSE.shareOfRun * (performance.now() - startedMs),
      PAUSE.msPerThread * threads.length,
    );
    timer = setTimeout(look, pauseMs * (0.5 + Math.random())).unref();
  };
  let timer = setTimeout(look).unref();
  return () => clearTimeout(timer);
}

export function childrenOf(pid: number, tid = pid): number[] {
  return (textOf(`/proc/${pid}/task/${tid}/children`)?.match(/\d+/g) ?? []).slice(0, MAX_THREADS).map(Number);
}

function threadsUnder(roots: number[]): { pid: number; tid: number }[] {
  const [threads, processes] = [[] as { pid: number; tid: number }[], new Set(roots)];
  for (const pid of processes) {
    const ids = unlessUnreadable(() => fs.readdirSync(`/proc/${pid}/task`)) ?? [];
    for (const tid of ids.slice(0, MAX_THREADS - threads.length).map(Number)) {
      threads.push({ pid, tid });
      for (const child of childrenOf(pid, tid)) processes.add(child);
    }
    if (threads.length === MAX_THREADS) break;
  }
  return threads;
}

function lookAt(pid: number, tid: number): ThreadLook | undefined {
  const read = (name: string): string | undefined => textOf(`/proc/${pid}/task/${tid}/${name}`);
  const stat = parseStat(read("stat") ?? "");
  if (!stat) return undefined;
  const thread = {
    pid,
    tid,
    name: stat.name,
    state: stat.state,
    ran: read("schedstat") ?? String(Math.random()),
  };
  if (!isAsleep(stat.state)) return thread;
  const syscall = read("syscall");
  // It may have woken meanwhile.
  return syscall?.startsWith("running")
    ? { ...thread, state: "R" }
    : { ...thread, syscall, channel: read("wchan") };
}

/** Undefined if the thread ran while it was read. */
function stackOf({ pid, tid, syscall, ran }: ThreadLook): Buffer | undefined {
  const descriptor = unlessUnreadable(() => fs.openSync(`/proc/${pid}/mem`, "r"));
  if (descriptor === undefined) return undefined;
  const bytes = Buffer.alloc(STACK_BYTES);
  const length = unlessUnreadable(() =>
    fs.readSync(descriptor, bytes, 0, STACK_BYTES, registersIn(syscall)?.stackPointer ?? 0),
  );
  fs.closeSync(descriptor);
  return length && textOf(`/proc/${pid}/task/${tid}/schedstat`) === ran
    ? bytes.subarray(0, length)
    : undefined;
}

function hasOtherRoot(pid: number): boolean {
  return ["ns/mnt", "root"].some((name) => {
    const [theirs, ours] = [pid, "self"].map((process) =>
      unlessUnreadable(() => fs.statSync(`/proc/${process}/${name}`)),
    );
    return theirs !== undefined && (theirs.ino !== ours?.ino || theirs.dev !== ours.dev);
  });
}

function textOf(file: string): string | undefined {
  return unlessUnreadable(() => fs.readFileSync(file, "utf8"));
}
