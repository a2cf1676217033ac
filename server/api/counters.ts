// Count Events: what is asked for, and the result, which is also the JSON of `asmheat stat` and is kept with runs.

import * as v from "valibot";
import { ProblemSchema, SettingSchema } from "./results";

export interface CountChoices {
  /** Lists of events, as perf's `-e` takes them. With none, a general set and top-down. */
  events?: string[];
  /** Each is two events, as "PART,WHOLE". */
  ratios?: string[];
  /** Adds top-down to the events that are named. */
  topDown?: boolean;
  /** How often each group is counted. */
  runs?: number;
  warmUps?: number;
  /** The most hardware events to count at once. */
  counters?: number;
}

const Figure = v.nullable(v.number());

const CounterSchema = v.object({
  /** The event's name, as it was asked for. */
  name: v.string(),
  /** "unconfirmed": it read zero, and so does an event that the core does not have. */
  status: v.picklist(["counted", "not-supported", "not-counted", "unconfirmed"]),
  /** These three are null unless it was counted. `rsd` is the sample deviation in % of the mean, and needs two runs. */
  mean: Figure,
  rsd: Figure,
  min: Figure,
  runs: v.array(v.number()),
  /** "msec" for the clocks, "ns" for the times of a run, and otherwise perf's, which is empty for a count. */
  unit: v.string(),
  /** The least share of a run, from 0 to 1, that it was counted for. Below 1, perf has scaled it up. */
  coverage: Figure,
});
export type Counter = v.InferOutput<typeof CounterSchema>;

const CounterRatioSchema = v.object({
  /** Such as "IPC", or "% of branches". */
  name: v.string(),
  /** The two counters. They were counted in the same runs. */
  numerator: v.string(),
  denominator: v.string(),
  unit: v.picklist(["", "%", "MPKI", "GHz"]),
  /** The ratio of the sums over all runs, in `unit`. */
  value: v.number(),
  rsd: Figure,
  runs: v.array(v.number()),
});
export type CounterRatio = v.InferOutput<typeof CounterRatioSchema>;

const TopDownMetricSchema = v.object({
  /** Arm's name for it, such as "backend_bound". */
  name: v.string(),
  title: v.string(),
  /** 0 for a share of all slots or cycles. */
  depth: v.number(),
  percent: Figure,
  /** What it is a share of. */
  of: v.string(),
});
export type TopDownMetric = v.InferOutput<typeof TopDownMetricSchema>;

const TopDownSchema = v.object({
  core: v.string(),
  /** Each is followed by its parts. */
  metrics: v.array(TopDownMetricSchema),
  /** What bounds the program, and which recording to take next. */
  verdict: v.string(),
});
export type TopDown = v.InferOutput<typeof TopDownSchema>;

const FailureSchema = v.variant("kind", [
  v.object({ kind: v.literal("exited"), status: v.number() }),
  v.object({ kind: v.literal("killed"), signal: v.string() }),
]);
export type Failure = v.InferOutput<typeof FailureSchema>;

export const StatResultSchema = v.object({
  ...SettingSchema.entries,
  warmUps: v.number(),
  /** The events of each group. A group has runs of its own. */
  groups: v.array(v.array(v.string())),
  counters: v.array(CounterSchema),
  ratios: v.array(CounterRatioSchema),
  topDown: v.nullable(TopDownSchema),
  /** The worst ending of any run, warm-ups included, or null if all went well. A stored result may lack it. */
  failure: v.optional(v.nullable(FailureSchema)),
  /** A counted run lasted until the duration was over, or the process was only watched. A stored result may lack it. */
  stoppedEarly: v.optional(v.boolean()),
  problems: v.array(ProblemSchema),
});
export type StatResult = v.InferOutput<typeof StatResultSchema>;
