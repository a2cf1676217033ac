// The result of Measure Calls, which is also the JSON of `asmheat calls` and is kept with runs.

import * as v from "valibot";
import { ProblemSchema, SettingSchema } from "./results";

/** Every figure but a count is in the result's `unit`. */
const SpreadSchema = v.object({
  calls: v.number(),
  min: v.number(),
  median: v.number(),
  mean: v.number(),
  p90: v.number(),
  p99: v.number(),
  max: v.number(),
});
export type Spread = v.InferOutput<typeof SpreadSchema>;

/** The spread is of all finished calls, as measured: callees and the probes' bias are included. */
export const CallsResultSchema = v.object({
  ...SettingSchema.entries,
  ...SpreadSchema.entries,
  function: v.string(),
  module: v.string(),
  /** Cycles in user space, or elapsed time. */
  unit: v.picklist(["cycles", "ns"]),
  /** Whether the probes were on return instructions, on the instructions after its calls, or on the return address. */
  returns: v.picklist(["instructions", "callers", "uretprobe"]),
  /** A bucket holds the calls from `from` up to, but not including, `to`. */
  histogram: v.array(v.object({ from: v.number(), to: v.number(), calls: v.number() })),
  /** What the same probes read on an empty function. `perCall` is all that they add to its caller. */
  bias: v.nullable(v.object({ ...SpreadSchema.entries, perCall: v.number() })),
  /** An estimate: the spread with the bias, and the probes of nested calls, taken off each call. */
  corrected: v.nullable(SpreadSchema),
  /** Set if it called itself. `outermost` is null if no such call returned. */
  recursion: v.nullable(v.object({ maxDepth: v.number(), outermost: v.nullable(SpreadSchema) })),
  /** The threads, those with the most calls first. */
  threads: v.array(v.object({ ...SpreadSchema.entries, id: v.number() })),
  /** Calls that were entered, but are in no figure. */
  unfinished: v.number(),
  problems: v.array(ProblemSchema),
});
export type CallsResult = v.InferOutput<typeof CallsResultSchema>;
