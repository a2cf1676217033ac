// Count Events: what is asked for, and the result, which is also the JSON of `asmheat stat` and is kept with runs.

import { RequestType } from "vscode-languageserver-protocol";
import type { Ending } from "./outcome";
import type { RenderedPage } from "./pages";
import type { HostChoice, Problem, Workload } from "./protocol";
import type { RunLabels } from "./runs";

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

/** What every request that measures a target is told. */
export interface MeasureParams extends HostChoice {
  workload: Workload;
  perfPath?: string;
  /** Ends each run after this long. */
  durationSeconds?: number;
  labels?: RunLabels;
  workDoneToken?: string;
}

export interface Measured {
  page: RenderedPage;
  problems: Problem[];
}

/** Where, and on what, something was measured. */
export interface Setting {
  /** The SSH alias, or null for this machine. */
  host: string | null;
  architecture: string;
  cpu: string | null;
  command: string[];
}

export interface StatResult extends Setting {
  warmUps: number;
  /** The events of each group. A group has runs of its own. */
  groups: string[][];
  counters: Counter[];
  ratios: CounterRatio[];
  topDown: TopDown | null;
  /** The worst ending of any run, warm-ups included, or null if all went well. Both are absent in older results. */
  failure?: Failure | null;
  /** A counted run lasted until the duration was over, or the process was only watched. */
  stoppedEarly?: boolean;
  problems: Problem[];
}

export type Failure = Extract<Ending, { kind: "exited" | "killed" }>;

/** "unconfirmed": it read zero, and so does an event that the core does not have. */
export type CounterStatus = "counted" | "not-supported" | "not-counted" | "unconfirmed";

export interface Counter {
  /** As it was asked for. */
  name: string;
  status: CounterStatus;
  /** These three are null unless it was counted. `rsd` is the sample deviation in % of the mean, and needs two runs. */
  mean: number | null;
  rsd: number | null;
  min: number | null;
  runs: number[];
  /** "msec" for the clocks, "ns" for the times of a run, and otherwise perf's, which is empty for a count. */
  unit: string;
  /** The least share of a run, from 0 to 1, that it was counted for. Below 1, perf has scaled it up. */
  coverage: number | null;
}

export interface CounterRatio {
  /** Such as "IPC", or "% of branches". */
  name: string;
  /** The two counters. They were counted in the same runs. */
  numerator: string;
  denominator: string;
  unit: "" | "%" | "MPKI" | "GHz";
  /** The ratio of the sums over all runs, in `unit`. */
  value: number;
  rsd: number | null;
  runs: number[];
}

export interface TopDown {
  core: string;
  /** Each is followed by its parts. */
  metrics: TopDownMetric[];
  /** What bounds the program, and which recording to take next. */
  verdict: string;
}

export interface TopDownMetric {
  /** Arm's name for it, such as "backend_bound". */
  name: string;
  title: string;
  /** 0 for a share of all slots or cycles. */
  depth: number;
  percent: number | null;
  /** What it is a share of. */
  of: string;
}

export const CountRequest = new RequestType<MeasureParams & CountChoices, Measured, void>(
  "asmheat/countEvents",
);
/** The page of a kept run's counters. */
export const KeptCountersRequest = new RequestType<{ run: string }, RenderedPage, void>(
  "asmheat/keptCounters",
);
