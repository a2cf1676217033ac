// A whole profile at a glance: what the overview and the reports are made from.

import type { Problem } from "../base/problem";
import type { Finding, SkidSummary } from "./analysis";
import type { CaliperResult } from "./caliper";
import type { CallsResult } from "./calls";
import type { StatResult } from "./counters";
import type { Answer } from "./explain";
import type { FunctionListing } from "./listing";
import type { SharedLine, Sharing, Tiers } from "./memory";
import type { FunctionId, FunctionRef, Top } from "./profile";
import type { SourceLine } from "./source";
import type { FlameTree } from "./stacks";
import type { Timeline, Waiting } from "./timeline";

/** From this share of the program on, a function is hot. */
export const HOT_SHARE = 0.01;

/** A part that can fail without costing the rest. */
export type OrRefusal<T> = T | { refusal: string };

export function isRefusal(part: object): part is { refusal: string } {
  return "refusal" in part;
}

export interface OverviewOptions {
  /** How many functions the table has. */
  limit: number;
  /** The functions that get a listing, or how many of the hottest do. */
  listed?: FunctionId[] | number;
}

/** What can be given at once, with no disassembly and no second pass over the recording. */
export interface QuickOverview {
  recorded: Recorded;
  top: Top;
  /** Absent if the samples are too few. Without call stacks it is by module and function, and says why. */
  flame?: { root: FlameTree; whyNoStacks?: string };
}

export interface Overview extends QuickOverview {
  answers: Answer[];
  hotLoop?: HotLoop;
  /** Absent if the samples have no times. */
  timeline?: OrRefusal<Timeline>;
  waiting: Waiting;
  /** Absent if the samples are too few. */
  findings?: CostliestFindings;
  counters?: OrRefusal<StatResult>;
  calls?: OrRefusal<CallsResult>;
  caliper?: OrRefusal<CaliperResult>;
  tiers?: OrRefusal<Tiers>;
  sharing?: OrRefusal<Sharing>;
  listings: {
    function: FunctionRef;
    result: OrRefusal<{ listing: FunctionListing; findings: PlacedFinding[] }>;
  }[];
  trust: Trust;
}

export interface HotLoop {
  listing: FunctionListing;
  /** Its index among the listing's loops. */
  loop: number;
}

/** What was recorded, and where. */
export interface Recorded {
  /** The run's name, or else the program's. */
  title: string;
  /** Without its secrets. */
  command?: string[];
  isAttached: boolean;
  /** The host's names, its core and its architecture. */
  machine: string[];
  /** In ISO 8601. For a plain perf.data it is the file's date. */
  time: string;
  /** By an event's index, where it was sampled at one. */
  frequencies: (number | null)[];
  path: string;
  run?: { id: string; name?: string; notes: string };
}

export interface PlacedFinding {
  function: FunctionRef;
  finding: Finding;
  line?: SourceLine;
  /** Set where most of a load's misses come from this contended line, so that the rule's own advice would not help. */
  contendedLine?: { rank: number; kind: SharedLine["kind"] };
}

export interface CostliestFindings {
  /** The label of the event that the shares are of. */
  event: string;
  /** Each with its share of the program. */
  findings: (PlacedFinding & { share: number })[];
  /** How many functions were hot enough to look at. */
  hotFunctions: number;
  /** The hot functions that could not be analysed. */
  refusals: { function: FunctionRef; refusal: string }[];
}

/** How far a profile can be trusted. */
export interface Trust {
  /** `margin` is the widest 95% interval of a function's share, in percentage points. */
  samples: { verdict: "none" | "tooFew" } | { verdict: "few" | "enough"; margin: number };
  losses: Problem[];
  /** Set if some samples are in code with no name. */
  unnamed?: { share: number; modules: string[]; isNotable: boolean };
  /** In the hottest function. `flag` is its costliest skid flag that has a culprit. */
  skid?: { function: FunctionRef; summary?: SkidSummary; flag?: Finding };
  /** The problems that nothing above covers. */
  problems: Problem[];
}
