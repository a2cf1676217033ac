// Matches each return with its entry, by stack, place on it and return address. A call that is left by an exception
// or a longjmp then spoils no other.

import { getOrCreate } from "../../base/collections";
import { Hit, type Trace } from "./trace";

/** The finished calls, as columns, in the order that they returned. */
export interface Calls {
  starts: number[];
  costs: number[];
  threads: number[];
  /** 1 for a call that is in no other. */
  depths: number[];
  /** How many probes fired during it. */
  innerHits: number[];
  entered: number;
  /** Returns with no entry. */
  strays: number;
}

interface PairingOptions {
  loopsAtEntry: boolean;
  isOurs: (process: number) => boolean;
}

interface OpenCall {
  position: number;
  returnAddress: number;
  thread: number;
  start: number;
  hitsBefore: number;
}

interface Stack {
  open: OpenCall[];
  hits: number;
}

export function pairCalls(trace: Trace, { loopsAtEntry, isOurs }: PairingOptions): Calls {
  const calls: Calls = {
    starts: [],
    costs: [],
    threads: [],
    depths: [],
    innerHits: [],
    entered: 0,
    strays: 0,
  };
  const { kinds, times, cycles, processes, threads, positions } = trace;
  const isCounted = cycles.length > 0;
  const cyclesByThread = new Map<number, number>();
  const stacksByProcess = new Map<number, Map<number, Stack>>();
  for (const index of Uint32Array.from(times.keys()).sort((a, b) => times[a] - times[b] || a - b)) {
    // The lost hits may hold any open call's return, and the entry of another in the same place.
    if (trace.gaps.has(index)) stacksByProcess.clear();
    if (!isOurs(processes[index])) continue;
    const [thread, position, returnAddress] = [
      threads[index],
      positions[index],
      trace.returnAddresses[index],
    ];
    const now = isCounted ? (cyclesByThread.get(thread) ?? 0) + cycles[index] : times[index];
    if (isCounted) cyclesByThread.set(thread, now);
    if (kinds[index] === Hit.contextSwitch) continue;

    const stacks = getOrCreate(stacksByProcess, processes[index], () => new Map<number, Stack>());
    const stack = getOrCreate(stacks, trace.stacks[index], (): Stack => ({ open: [], hits: 0 }));
    const { open } = stack;
    stack.hits++;
    while (open.length > 0 && open[open.length - 1].position < position) open.pop();
    const last = open.at(-1)?.position === position ? open.pop() : undefined;
    const call = last?.returnAddress === returnAddress ? last : undefined;
    if (kinds[index] === Hit.entry) {
      const isIteration = call !== undefined && loopsAtEntry;
      open.push(isIteration ? call : { position, returnAddress, thread, start: now, hitsBefore: stack.hits });
      if (!isIteration) calls.entered++;
    } else if (!call) {
      calls.strays++;
    } else if (!isCounted || call.thread === thread) {
      // A goroutine that ends on another thread has been on two counters, and is left out.
      calls.starts.push(call.start);
      calls.costs.push(now - call.start);
      calls.threads.push(thread);
      calls.depths.push(open.length + 1);
      calls.innerHits.push(stack.hits - call.hitsBefore - 1);
    }
  }
  return calls;
}

/** A test for `root` and the processes that descend from it. */
export function familyOf(root: number, parents: Map<number, number>): (process: number) => boolean {
  const family = new Set([root]);
  for (let size = 0; size < family.size;) {
    size = family.size;
    for (const [child, parent] of parents) if (family.has(parent)) family.add(child);
  }
  return (process) => family.has(process);
}
