// What the analysis concludes about one function, as plain values. server/report/findings/ puts them into words.

import type { ElfAddress } from "../base/address";

export const SKID_RULE = "skid";
/** Found from the data addresses of a whole recording, and not in one function. */
export const SHARING_RULE = "false-sharing";

export interface FunctionAnalysis {
  core: CoreSummary;
  /** Of the event that was asked for. Absent where there is no recording. */
  skid?: SkidSummary;
  /** In address order, each before those inside it. */
  loops: LoopDiagnosis[];
  /** Costliest first. With no recording, the deepest in loops come first. */
  findings: Finding[];
}

/** An instruction that a conclusion refers to. */
export interface InstructionRef {
  /** Its place in the function. */
  index: number;
  address: ElfAddress;
  mnemonic: string;
  /** In Intel syntax on x86, with a branch's target by name. */
  text: string;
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
  explanation: string;
}

export interface LoopDiagnosis {
  /** Its instructions at the lowest and the highest address. Code between them need not be part of it. */
  first: InstructionRef;
  last: InstructionRef;
  /** 1 for an outermost loop. */
  depth: number;
  isInnermost: boolean;
  /** Only an innermost loop whose instructions are known has one. */
  estimate?: LoopEstimate;
}

export interface LoopEstimate {
  /** For one iteration. */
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

export interface Finding {
  rule: string;
  at: InstructionRef;
  /** For skid, the likely culprits, likeliest first. */
  related: InstructionRef[];
  /** The part of the function's cost that it touches, from 0 to 1. Absent where there is no recording. */
  share?: number;
  /** Of skid flags. */
  confidence?: "high" | "medium" | "low";
  /** Where the fix is mechanical: `code` takes the place of the last of `replaces`, and the others go. */
  rewrite?: { replaces: InstructionRef[]; code: string[] };
  words: FindingWords;
  isInAssembly: boolean;
}

/** Plain sentences, with code in backticks. */
export interface FindingWords {
  summary: string;
  evidence: string;
  fix?: { assembly: string; source: string };
}
