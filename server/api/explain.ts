// What limits a program, as plain values. server/report/explain/ puts them into words.

import type { MissEvidence } from "./facts";
import type { InstructionRef } from "./instructionRef";
import type { Language } from "./language";
import type { FunctionRef, ProfileInfo } from "./profile";
import type { SourceLine } from "./source";

export const CAUSES = [
  "memory",
  "branch",
  "chain",
  "not-vectorised",
  "divider",
  "calls",
  "allocation",
  "contention",
  "library",
  "build",
  "kernel",
  "waiting",
  "instructions",
  "unknown",
] as const;
export type Cause = (typeof CAUSES)[number];

/** "measured" rests on counts of the cause itself, "likely" on where the time falls, and "unsure" on less. */
export const CERTAINTIES = ["measured", "likely", "unsure"] as const;
export type Certainty = (typeof CERTAINTIES)[number];

export interface Explanation {
  profile: ProfileInfo;
  /** They are ranked by what can be saved. */
  answers: Answer[];
}

export interface Answer {
  limit: Limit;
  certainty: Certainty;
  /** Its part of the run's time, from 0 to 1. */
  share: number;
  function?: FunctionRef;
  /** The instruction at fault. For time in a library, it is the call. */
  at?: InstructionRef;
  /** It is in the user's own code, also where the time is in a header or a library. */
  source?: SourceLine;
  language: Language;
  /** How many times as fast the fix is estimated to make the whole program. Absent where we cannot tell. */
  gain?: Range;
}

export interface Range {
  low: number;
  high: number;
}

export type Limit = { [C in Cause]: LimitOf<C> }[Cause];
export type LimitOf<C extends Cause> = { cause: C } & LimitFacts[C];

/** A `part` is a share of the time in one loop, or in a function's code outside its loops. */
interface LimitFacts {
  memory: {
    pattern: "chase" | "strided" | "search" | "scattered" | "stream";
    part: number;
    stride?: number;
    /** Set if the access is in a library routine. */
    routine?: string;
    /** What the access ranges over, and the cache that this overflows. */
    footprint?: { bytes: number; cacheBytes: number };
    misses?: MissEvidence;
  };
  branch: {
    part: number;
    /** An indirect call leads to these. */ targets?: string[];
    shape: "select" | "indirect" | "other";
    misses?: MissEvidence;
  };
  chain: {
    kind: "floatSum" | "memory" | "loads" | "other";
    instructions: InstructionRef[];
    /** The estimated cycles of an iteration, with the chain and without it. Absent if only sampled registers show the chain. */
    cycles?: { now: number; floor: number };
  };
  "not-vectorised": { elementBytes: number; reloads: InstructionRef[]; earlyExit?: InstructionRef };
  divider: { part: number; kind: "integer" | "float" | "squareRoot"; isDivisorFixed: boolean };
  calls: { callees: string[]; instructions: number; kind: "direct" | "indirect" | "recursive" };
  allocation: { routines: string[] };
  contention: { threads: number } & (
    { kind: "atomic" | "sharedLine"; part: number } | { kind: "lock"; routine: string }
  );
  library: { routine: string; family: LibraryFamily };
  build: { kind: "unoptimised" | "narrowVectors" } | { kind: "missingInstruction"; routine: string };
  kernel: { seconds?: number; routine?: string };
  waiting: { seconds: number };
  instructions: { isVector: boolean; busiest: string; cycles: number };
  unknown: { reason: "fewSamples" | "noCode" | "noMissEvents" | "spread" | "offTheSamples" };
}

export type LibraryFamily = "length" | "copy" | "maths" | "hash" | "format" | "sort" | "other";
