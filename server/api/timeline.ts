// A run over time: what each thread ran, and where it slept. Times are seconds since the program started.

import type { FunctionRef } from "./profile";
import type { SourceLine } from "./source";

/** It is always of the whole run, so that another stretch can be chosen from it. */
export interface Timeline {
  seconds: number;
  /** The stretch that the profile is narrowed to. */
  chosen?: { from: number; to: number };
  /** Those that have a colour: the hottest, and those that lead some stretch. */
  functions: FunctionRef[];
  /** All threads together, and then the busiest few if there are several. */
  lanes: Lane[];
}

export interface Lane {
  thread?: ThreadName;
  /** By function and then by slice of time, the main event's cost. The last row is for all other functions. */
  costs: number[][];
  /** By slice, the part of it in which the thread slept, or all threads did. Absent where that was not watched. */
  asleep?: number[];
}

export interface ThreadName {
  pid: number;
  tid: number;
  name: string;
}

/** What a thread waits for: a time, a lock or another thread, input or output, or another process. */
export type WaitKind = "sleep" | "lock" | "io" | "process" | "other";

/** Its seconds are estimates, from looks at the threads. */
export interface Wait {
  thread: ThreadName;
  seconds: number;
  /** The part of those in which no other thread ran either. */
  idleSeconds: number;
  kind: WaitKind;
  /** The system call, or the kernel's function. Empty if it is not known. */
  call: string;
  /** The library routine that the user's code called. */
  routine?: string;
  function?: FunctionRef;
  source?: SourceLine;
}

export interface Waiting {
  /** Longest first. */
  waits: Wait[];
  /** Why some have no function: the host does not let us see, or the run was not watched at all. */
  gap?: "denied" | "unwatched";
}

/** "1.20 to 3.40 s". */
export function rangeText({ from, to }: { from: number; to: number }): string {
  const digits = to - from < 0.1 ? 3 : 2;
  return `${from.toFixed(digits)} to ${to.toFixed(digits)} s`;
}
