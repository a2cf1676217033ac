// Two sides compared: a baseline and a new side, each of one run or of several repeats.

import type { Problem } from "../base/problem";
import type { Finding } from "./analysis";
import type { Disassembly } from "./listing";
import type { Ending } from "./outcome";
import type { FunctionRef } from "./profile";

export interface Pair<T> {
  before: T;
  after: T;
}

/**
 * "unknown": the runs cannot tell, as when one of them crashed.
 * "changed": beyond noise, for a figure of which more is neither better nor worse.
 */
export const VERDICTS = ["better", "worse", "noise", "unknown", "changed"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** An amount on each side, as the mean of its runs. */
export interface Change extends Pair<number> {
  /** Over all runs of each side. */
  samples: Pair<number>;
  /** The largest difference, in the same unit, that noise could explain. */
  margin: number;
  /** The most that `after` may truly be, against this `before`. Null if the runs set no limit. */
  ceiling: number | null;
  verdict: Verdict;
}

/** A figure of a whole run, such as a time or a counter. */
export interface Figure {
  /** What `--event` and JSON call it. */
  name: string;
  /** What a sentence calls it. */
  title: string;
  /** As perf names units: "ns", "msec", or empty for a count. */
  unit: string;
  runs: Pair<number>;
  /** Welch's. Undefined unless both sides have repeats. */
  p?: number;
  change: Change;
}

/** The total of one event's samples. It leaves out time asleep, and most often the kernel. */
export interface SampledFigure extends Figure {
  /** It is time that was worked out from the sampling rate. */
  isEstimate: boolean;
}

export interface Times {
  wall?: Figure;
  /** An estimate of the wall time without the waits for a CPU. Absent unless the machine was busy. */
  unqueued?: Figure;
  /** `user` and `system` together. */
  cpu?: Figure;
  user?: Figure;
  system?: Figure;
}

export interface CallChanges {
  function: string;
  /** The name, cut down to fit a heading. */
  title: string;
  /** The probes' own cost is taken off, which makes each figure an estimate. */
  isCorrected: boolean;
  /** Named as in `Spread`. */
  figures: Figure[];
}

/** What was timed and counted, and not sampled. */
export interface Totals {
  times: Times;
  counters: Figure[];
  ratios: Figure[];
  calls?: CallChanges;
  /** The median cost of each region that a caliper measured. */
  regions: Figure[];
}

/** All that runs with no samples give. */
export interface TotalsComparison {
  labels: Pair<string[]>;
  totals: Totals;
  /** The figures that say whether the run as a whole got better or worse. */
  deciding: Figure[];
  caveats: Problem[];
}

/** The verdict on two profiles, which takes no disassembly. */
export interface ComparisonVerdict extends TotalsComparison {
  sampled: SampledFigure;
  /** Significant changes first. Each side's amounts add up to that of `sampled`. */
  functions: FunctionChange[];
}

export interface ComparisonReport extends ComparisonVerdict {
  sides: Pair<ComparedSide>;
  noise: Noise;
  otherEvents: SampledFigure[];
  /** The function that was asked for, with its inlined copies. `lines` and `findings` are then its own. */
  focus?: FunctionChange;
  lines: { changes: LineChange[]; isEstimate: boolean; problems: Problem[] };
  /** The findings that stayed are as the new side has them. */
  findings: Record<"came" | "went" | "stayed", ComparedFinding[]>;
  /** What may overturn the verdict, and so belongs beside it. */
  doubts: string[];
  listings?: ComparedListings;
}

export interface ComparedSide {
  runs: { label: string; command: string[] | null; architecture: string | null; ending: Ending | null }[];
  /** These are of the first run. */
  command?: string;
  host?: string;
  machine: string;
  event: string;
  /** The number of samples in all its runs. */
  samples: number;
}

export interface Noise {
  /**
   * "sameWork": single runs of the same code and command. "busy": functions whose code is the same moved by unlike amounts.
   * "overloaded": one of two single runs waited for a CPU for longer than it ran.
   */
  basis: "given" | "assumed" | "sameWork" | "busy" | "overloaded";
  /** How much two runs of the same work may differ: 0.15 for 15%. */
  allowance: number;
  /** Up to here, a change in unchanged code cannot be told from a busy machine. Otherwise it is `allowance`. */
  ofUnchanged: number;
}

export interface FunctionChange {
  /** Null for all of a module's code that has no symbol. */
  name: string | null;
  /** What a table or a sentence calls it. */
  title: string;
  /** Set where its parameters or template arguments changed. */
  former?: { name: string; title: string };
  module: string;
  /** Its clones and parts in the first run of the new side, hottest first. */
  parts: FunctionRef[];
  change: Change;
  /** It changed beyond noise, or is large enough to be worth a mention. */
  isNotable: boolean;
  /** In a report, for the hot functions that both sides have. */
  isSameCode?: boolean;
  /** In a report, for a hot function that one side lacks: the caller that it is inlined into there. */
  inlinedInto?: { label: string; shortName: string };
}

export interface LineChange {
  path: string;
  /** Where it is in the new text. */
  line: number;
  /** One line of each side; or for an edit, those taken out and those put in. */
  lines: Pair<number[]>;
  isEdited: boolean;
  /** The text of its hottest line. Empty if the text is not what was compiled. */
  text: string;
  change: Change;
  isNotable: boolean;
}

/** The notable changes of one file, by its lines as they are now. */
export interface ChangedSource {
  baseline: string;
  sampled: SampledFigure;
  isEstimate: boolean;
  /** Lines that were removed share a place with the one that follows them. The most important comes first. */
  lines: { line: number; changes: LineChange[] }[];
}

export interface ComparedFinding {
  finding: Finding;
  function: FunctionChange;
  /** The compiled function that has it. Absent for one that went. */
  host?: FunctionRef;
  line?: { file: string; line: number };
}

/** A function's code on both sides, with matching instructions level. */
export interface ComparedListings {
  function: FunctionChange;
  /** `inlined` names the inlined function that has most of the samples there, if one has. */
  panes: Partial<Pair<{ code: Disassembly; inlined?: string }>>;
  /** The index of an instruction on each side, and its amount. It `isSame` if both have the same one. */
  rows: { indexes: Partial<Pair<number>>; amounts: Pair<number>; isSame: boolean }[];
}

export type GateOutcome = "passed" | "regression" | "inconclusive";

/** Whether a change should fail a build. */
export interface Gate {
  /** In percent, as the other figures here are. */
  threshold: number;
  outcome: GateOutcome;
  /** `atMost` is the most that the figure may have grown. It is null if the runs set no limit. */
  checks: { figure: Figure; outcome: GateOutcome; atMost: number | null }[];
  /** About the least regression that would be called one. Null if noise would hide any. */
  detectable: number | null;
  /** Why it is inconclusive, and how to find out. */
  reasons: string[];
}

/** The result of `asmheat diff`. */
export type Diff = { gate?: Gate } & ({ report: ComparisonReport } | { totals: TotalsComparison });

export function mapPair<T, U>(pair: Pair<T>, convert: (item: T, side: keyof Pair<T>) => U): Pair<U> {
  return { before: convert(pair.before, "before"), after: convert(pair.after, "after") };
}

export function both<T>({ before, after }: Pair<T>): T[] {
  return [before, after];
}

export function isSignificant({ verdict }: Change): boolean {
  return verdict !== "noise" && verdict !== "unknown";
}

/** 0.3 for 30% more. Infinite for what cost nothing before. */
export function relativeChange({ before, after }: Pair<number>): number {
  return after === before ? 0 : after / before - 1;
}

/** The figure to show where there is room for one: any that is worse, and otherwise the first that changed. */
export function leadOf<T extends Figure>(figures: T[]): T {
  const having = (verdict: Verdict): T | undefined =>
    figures.find(({ change }) => change.verdict === verdict);
  return having("worse") ?? having("unknown") ?? having("better") ?? figures[0];
}
