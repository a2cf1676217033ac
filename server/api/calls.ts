// Measure Calls: what is asked for, and the result, which is also the JSON of `asmheat calls` and is kept with runs.

import { RequestType } from "vscode-languageserver-protocol";
import type { Measured, MeasureParams, Setting } from "./counters";
import type { RenderedPage } from "./pages";
import type { Problem, SearchPaths, SourcePosition } from "./protocol";

export interface CallsParams extends MeasureParams, SearchPaths {
  /** A place inside the function. Its name finds it again if an edit has moved it. */
  source: SourcePosition & { name?: string };
}

/** Every figure but a count is in the result's `unit`. */
export interface Spread {
  calls: number;
  min: number;
  median: number;
  mean: number;
  p90: number;
  p99: number;
  max: number;
}

/** The spread is of all finished calls, as measured: callees and the probes' bias are included. */
export interface CallsResult extends Setting, Spread {
  function: string;
  module: string;
  /** Cycles in user space, or elapsed time. */
  unit: "cycles" | "ns";
  /** Whether the probes were on return instructions, on the instructions after its calls, or on the return address. */
  returns: "instructions" | "callers" | "uretprobe";
  /** A bucket holds the calls from `from` up to, but not including, `to`. */
  histogram: { from: number; to: number; calls: number }[];
  /** What the same probes read on an empty function. `perCall` is all that they add to its caller. */
  bias: (Spread & { perCall: number }) | null;
  /** An estimate: the spread with the bias, and the probes of nested calls, taken off each call. */
  corrected: Spread | null;
  /** Set if it called itself. `outermost` is null if no such call returned. */
  recursion: { maxDepth: number; outermost: Spread | null } | null;
  /** Those with most calls first. */
  threads: (Spread & { id: number })[];
  /** Calls that were entered, but are in no figure. */
  unfinished: number;
  problems: Problem[];
}

export const CallsRequest = new RequestType<CallsParams, Measured, void>("asmheat/measureCalls");
/** The page of a kept run's calls. */
export const KeptCallsRequest = new RequestType<{ run: string }, RenderedPage, void>("asmheat/keptCalls");
