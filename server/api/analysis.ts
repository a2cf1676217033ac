// What the analysis concludes about one function, as plain values. server/report/findings/ puts them into words.

import type { Cause } from "./explain";
import type { Facts, SampleBasis } from "./facts";
import type { InstructionRef } from "./instructionRef";
import type { Language } from "./language";

export type { InstructionRef } from "./instructionRef";

export const SKID_RULE = "skid";
/** This rule works on the data addresses of a whole recording, and not on one function. */
export const SHARING_RULE = "false-sharing";

export interface FunctionAnalysis {
  core: CoreSummary;
  /** It describes the event that was asked for. Absent where there is no recording. */
  skid?: SkidSummary;
  /** They are in address order, and each comes before those inside it. */
  loops: LoopDiagnosis[];
  /** The skid flags, and the hazards that bear on a limit, costliest first. With no recording, the deepest in loops come first. */
  findings: Finding[];
}

/** The core that estimates are made for. */
export interface CoreSummary {
  /** LLVM's name: "neoverse-v1". */
  id: string;
  name: string;
  /** Set where this is not the core that ran: a sentence that says so. */
  standIn?: string;
  /** False for an instruction set that has no tables, and so no estimates or findings. */
  isAnalyzed: boolean;
}

export interface SkidSummary {
  status: "corrected" | "precise" | "not-enough-evidence" | "not-applicable";
  /** Blame is a better guide to this function than the measured counts are, so heat follows it by default. */
  isConfident: boolean;
  /** The event's label, and its samples in this function. */
  event: string;
  samples: number;
  /** Set with "not-applicable": the instruction set has no tables, or we do not know what raises the event. */
  unknown?: "instructions" | "event";
  /** Set where a notable part of the samples fell on the first instruction, and so belongs to the caller. */
  entryShare?: number;
}

export interface LoopDiagnosis {
  /** Its instructions at the lowest and the highest address. Code between them need not be part of it. */
  first: InstructionRef;
  last: InstructionRef;
  /** 1 for an outermost loop. */
  depth: number;
  isInnermost: boolean;
  /** Its part of the function's time, with the loops inside it. Absent where there is no recording. */
  share?: number;
  /** Its mean iterations for each entry, as measured. */
  trips?: number;
  /** The measured cycles of an iteration, with the loops inside it and what it calls. */
  measuredCycles?: number;
  /** Only an innermost loop whose instructions are known has one. */
  estimate?: LoopEstimate;
  /** What the loop spends time on that its estimate leaves out. Empty where it has no estimate. */
  causes: LoopCause[];
}

export type LoopCause =
  | "variable-work" // A call, an atomic, a barrier, or something else whose time varies widely.
  | "store-forwarding" // A load waits for a store to reach the cache.
  | "other-path" // Most of its time is off the path that was estimated.
  | "measured-stall" // An iteration was measured to take several times its estimate.
  | "counted-misses" // Counted cache or branch misses can explain most of its cycles.
  | "irregular-loads"; // Most of its time is on loads that no prefetcher can foresee.

export interface LoopEstimate {
  /** The estimated cycles for one iteration. */
  cycles: number;
  bound: "latency" | "throughput";
  /** The slowest chain of results from one iteration into the next, in the order that it runs. */
  chain: { instructions: InstructionRef[]; cycles: number };
  /** The busiest part of the core, as in "the 2 load pipes", and the cycles that it needs for an iteration. */
  busiest: { name: string; cycles: number };
  /** How the way through the loop was chosen. "only" means that it holds the whole loop. */
  path: "only" | "hottest" | "longest";
  hasLoads: boolean;
  /** The estimate leaves out what they call. */
  hasCalls: boolean;
}

/** Skid is a fault of the measurement. It is a mark on a row, and no entry among the findings. */
export function withoutSkid(findings: Finding[]): Finding[] {
  return findings.filter(({ rule }) => rule !== SKID_RULE);
}

export type RuleId = keyof Facts;

/** Its `rule` tells which facts it has. */
export type Finding = { [Rule in RuleId]: FindingOf<Rule> }[RuleId];

export interface FindingOf<Rule extends RuleId> {
  rule: Rule;
  at: InstructionRef;
  /** The other instructions involved. For skid they are the likely culprits, likeliest first. */
  related: InstructionRef[];
  facts: Facts[Rule];
  /** The part of the function's cost that it touches, from 0 to 1. Absent where there is no recording. */
  share?: number;
  /** What `share` is a part of. */
  basis?: SampleBasis;
  /** Absent where the rule cannot tell what its fix would save. */
  gain?: Gain;
  confidence: Confidence;
  /** The rules that stay quiet on this code because of this finding. */
  supersedes?: RuleId[];
  /** Where the fix is mechanical: `code` takes the place of the last of `replaces`, and the others go. */
  rewrite?: { replaces: InstructionRef[]; code: string[] };
  /** The fix changes these registers, which matters only if the function returns part of its result in them. */
  unlessReturned?: string[];
  /**
   * The limit of its region, which it bears on. With `isNamed` it only says what that limit is. Absent with no measure
   * of time, and for skid.
   */
  limit?: { cause: Cause; at: InstructionRef; isNamed: boolean };
  target: Target;
}

/** For a hazard, "high" rests on a measurement or on the code alone, "medium" on an estimate, and "low" on a guess. */
export type Confidence = "high" | "medium" | "low";

export interface Gain {
  /** The estimated cycles of one iteration, now and after the fix. */
  cycles?: { now: number; fixed: number };
  /** How many fewer instructions run each time. */
  instructions?: number;
}

/** What the code was written in and runs on, which decides how a fix is worded. */
export interface Target {
  architecture: "x86-64" | "aarch64";
  language: Language;
  core: Pick<CoreSummary, "id" | "name">;
}
