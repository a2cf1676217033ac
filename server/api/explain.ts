// What limits a program, as plain values. server/report/explain/ puts them into words.

import type { MissEvidence } from "./facts";
import type { InstructionRef } from "./instructionRef";
import type { Language } from "./language";
import type { FunctionRef, ProfileInfo } from "./profile";
import type { Remark } from "./remarks";
import type { SourceLine } from "./source";
import type { Wait } from "./timeline";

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
  /** The recording has SPE and no measure of time, so its share is one of the sampled operations' latency. */
  isOfLatency?: boolean;
  function?: FunctionRef;
  /** The instruction at fault. For time in a library, it is the call. */
  at?: InstructionRef;
  /** It is in the user's own code, also where the time is in a header or a library. */
  source?: SourceLine;
  /** The function that the line is in, if that was inlined. */
  inlined?: string;
  /** The line is in a package that the program depends on, which has most of the run's time. */
  isInDependency?: boolean;
  /** The text of that line. It is empty unless the text that was compiled is at hand. */
  sourceText?: string;
  language: Language;
  /** How many threads did a notable part of the program's work. */
  threads: number;
  pace?: Pace;
  /** The compiler's remarks that bear on it, once those have been asked for. */
  remarks?: Remark[];
  /** Set if its share is the sum of several places. These are the functions with the most, each with its part of the run's time. */
  parts?: { name: string; share: number }[];
  /** How many times as fast the fix is estimated to make the whole program. Absent where we cannot tell. */
  gain?: Range;
}

/** What was measured of the loop at fault. `estimatedCycles` are what the core could do, where that is comparable. */
export interface Pace {
  trips?: number;
  cycles?: number;
  estimatedCycles?: number;
}

/** A loop with fewer trips has no work of its own to overlap. */
export const FEW_TRIPS = 4;

/** Work in a loop that its source does not ask for: `count` of one kind, in a path `of` so many instructions. */
export interface Overhead {
  /** "reloads" are loads and stores of fields that the compiler could not keep in registers, for fear of an overlap. */
  kind: "boundsChecks" | "spills" | "reloads";
  count: number;
  of: number;
}

/** Work for which x86-64 has an instruction that a default build may not use. */
export type MissingInstruction = "bitCount" | "rounding" | "fusedMultiplyAdd";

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
    /** Its loop is inside another of the same function. */
    isNested: boolean;
    /** Set if the access is in a library routine. */
    routine?: string;
    /** What the access ranges over, and the cache that this overflows. */
    footprint?: { bytes: number; cacheBytes: number };
    misses?: MissEvidence;
  };
  branch: {
    part: number;
    /** An indirect call leads to these. */
    targets?: string[];
    shape: "select" | "indirect" | "exit" | "many" | "other";
    misses?: MissEvidence;
  };
  chain: {
    kind: "floatSum" | "memory" | "cursor" | "table" | "forwarding" | "copy" | "loads" | "lookup" | "other";
    instructions: InstructionRef[];
    /** The estimated cycles of an iteration, with the chain and without it. Absent if the loop's estimate does not show the chain. */
    cycles?: { now: number; floor: number };
  };
  "not-vectorised":
    | { kind: "lanes"; moves: number }
    | {
        kind: "loop";
        elementBytes: number;
        reloads: InstructionRef[];
        earlyExit?: InstructionRef;
        /** A branch around a store. */
        condition?: InstructionRef;
        /** A mask that makes an index start again. */
        wrap?: InstructionRef;
        errnoCall?: InstructionRef;
      };
  divider: { part: number; kind: "integer" | "float" | "squareRoot"; isDivisorFixed: boolean };
  calls: {
    callees: string[];
    instructions: number;
    /** A "visible" callee is in its caller's source file, so the compiler saw it and still did not inline it. */
    kind: "direct" | "visible" | "indirect" | "recursive" | "entries" | "repeated";
    /** For "repeated", a somewhat longer function: at how many places its caller calls it. */
    places?: number;
    /** For "entries", a longer function: the part of its time that goes to entering and leaving it. */
    part?: number;
  };
  allocation: { routines: string[] };
  contention:
    /** `lacksLse`: it retries with exclusive loads and stores, on a core that has an instruction for the whole update. */
    { kind: "atomic" | "sharedLine"; part: number; lacksLse?: boolean } | { kind: "lock"; routine: string };
  /** `inner` are the routines under it with most of its time, each with its part of that. `others` count toward the same answer. */
  library: {
    routine: string;
    others?: string[];
    family: LibraryFamily | "program";
    inner?: { name: string; part: number }[];
  };
  build:
    | { kind: "unoptimised" | "warmingUp" | "narrowVectors" }
    /** `routine` does the instruction's work. With none, that is done inline. */
    | { kind: "missingInstruction"; instruction: MissingInstruction; routine?: string };
  kernel: {
    kind: "pageFaults" | "systemCalls" | "either";
    seconds?: number;
    /** Of the routines that make system calls, the one with the most samples. */
    routine?: string;
    /** The page faults in user code, where those were sampled, and the part of them that is on the answer's line. */
    faults?: number;
    partOfFaults?: number;
  };
  /** `chief` is the wait that has most of that time. `isDenied` is absent unless the threads were watched. */
  waiting: { seconds: number; chief?: Omit<Wait, "function" | "source" | "seconds">; isDenied?: boolean };
  instructions:
    | { kind: "loop"; isVector: boolean; busiest: string; cycles: number; overhead?: Overhead }
    /** Its time is spread as if evenly over `count` instructions. `lacksAvx`: its arithmetic has SSE's forms, on a core with AVX2. */
    | { kind: "even" | "floats" | "interpreter"; count: number; lacksAvx?: boolean };
  unknown: {
    reason: "fewSamples" | "noCode" | "noMissEvents" | "spread" | "offTheSamples" | "noTime" | "callees";
    /** The functions under it that have most of its time. */
    callees?: string[];
    parts?: { loads: number; branches: number };
  };
}

export type LibraryFamily =
  | "length"
  | "copy"
  | "append"
  | "maths"
  | "hash"
  | "format"
  | "sort"
  | "regex"
  | "stream"
  | "character"
  | "compare"
  | "compress"
  | "runtime"
  | "other";
