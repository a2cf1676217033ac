// What the caliper header measured. It is also the JSON of `asmheat caliper`, and is kept with runs.

import * as v from "valibot";
import { ProblemSchema, SettingSchema } from "./results";

/** An innermost loop of a region, or of a function that the region calls. Its figures are estimates. */
const RegionLoopSchema = v.object({
  function: v.string(),
  source: v.nullable(v.object({ file: v.string(), line: v.number() })),
  cyclesPerIteration: v.number(),
  bound: v.picklist(["latency", "throughput"]),
  /** How far its longest walk through memory gets in an iteration, which shows how many items that takes. */
  bytesPerIteration: v.nullable(v.number()),
  /** The estimate leaves out what they call. */
  hasCalls: v.boolean(),
  /** The core that the estimate is for. */
  core: v.string(),
});
export type RegionLoop = v.InferOutput<typeof RegionLoopSchema>;

/** Each cost is that of one pass, in `unit`, with the `bias` taken off. */
const RegionSchema = v.object({
  name: v.string(),
  file: v.string(),
  line: v.number(),
  /** How many things one pass works on. */
  items: v.number(),
  unit: v.picklist(["cycles", "ns"]),
  min: v.number(),
  median: v.number(),
  p90: v.number(),
  /** What a pass with nothing in it read. */
  bias: v.number(),
  /** The cycle counter, read from user space, through the kernel or with no operating system; or else the timer. */
  clock: v.picklist(["user", "kernel", "pmu", "timer"]),
  /** With the timer: the speed of the core, as measured beside the region. */
  hertz: v.nullable(v.number()),
  /** Each sample is a batch of `repeats` passes. */
  samples: v.number(),
  repeats: v.number(),
  loops: v.array(RegionLoopSchema),
});
export type Region = v.InferOutput<typeof RegionSchema>;

export const CaliperResultSchema = v.object({
  ...SettingSchema.entries,
  regions: v.array(RegionSchema),
  problems: v.array(ProblemSchema),
});
export type CaliperResult = v.InferOutput<typeof CaliperResultSchema>;

/** How much of the bias may be left after it is taken off, as a part of it. */
export const BIAS_ERROR = 0.1;

/** Such a region has most likely been optimised away. */
export function costsNothing({ median, bias }: Pick<Region, "median" | "bias">): boolean {
  return median <= BIAS_ERROR * bias;
}
