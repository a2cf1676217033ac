// Source files, and what a profile says about their lines. Lines count from 1.

import type { ElfAddress } from "../base/address";
import type { Problem } from "../base/problem";
import type { Counts } from "./counts";
import type { FunctionCost, FunctionRef } from "./profile";
import type { CallCosts, Stacks } from "./stacks";

/**
 * Whether the text that we have of a file is what was compiled. "differs" goes by the text, and is certain. "newer" goes
 * by the file's date, which a copy or a checkout also changes.
 */
export type Freshness = "compiled" | "newer" | "differs";

/** One level of an instruction's inline chain. */
export interface NamedFrame {
  /** The path as the compiler saw it. */
  file: string;
  /** Line 0 is code that the compiler could not tie to one line. */
  line: number;
  symbol: string;
  /** Demangled. */
  function: string;
}

/** A line as it was compiled. */
export interface SourceLine {
  /** The path as the compiler saw it. */
  file: string;
  line: number;
  /** Absent if the file was not found. */
  source?: FoundSource;
}

export interface FoundSource {
  /** Names it to the session that gave it out. */
  id: number;
  path: string;
  /** Absent where it was not checked. */
  freshness?: Freshness;
}

/** Where a compiled line is in the text that the user has now. */
export interface CurrentLine {
  /** As the editor knows it. */
  path: string;
  line: number;
  /** The columns of its text, without the indent. */
  start: number;
  end: number;
  isEdited: boolean;
  /** False if the file is newer than the build, so that it may be another line. */
  isCertain: boolean;
}

export interface SourceFunction {
  name: string;
  firstLine: number;
  nameLine: number;
  lastLine: number;
}

/** A place in a source function. `name` finds the function again if an edit has moved it since. */
export interface SourceCursor {
  path: string;
  line: number;
  name?: string;
}

/** How a file with samples differs from the text that was compiled. */
export interface SourceState {
  isEdited: boolean;
  /** Set if the compiled text is not known. With "differs", no line has heat. */
  doubt?: Exclude<Freshness, "compiled">;
}

/** The heat of a file, by its lines as they are now. */
export interface SourceHeat extends SourceState {
  /** A line that was edited has no heat, since what was measured is no longer what it says. */
  lines: LineHeat[];
  editedLines: (LineHeat & { textBefore: string })[];
  /** The lines whose heat follows the skid estimate, and differs from what was measured. */
  estimates: LineEstimate[];
  /** After skid correction, which can move cost into or out of an inlined function. `line` is that of its name. */
  functionEstimates: { line: number; counts: Counts }[];
}

export interface LineHeat {
  line: number;
  counts: Counts;
  /** The counts of the source function that it is in. */
  functionCounts?: Counts;
  /** Most of its cost is in calls that were inlined here. */
  isInlined: boolean;
  /** Those calls, and the compiled functions that hold the line's code. Both are hottest first. */
  callees: { name: string; samples: number }[];
  hosts: { name: string; samples: number }[];
}

/** Its counts are of the chosen event alone, and its samples are fractions. */
export type LineEstimate = Pick<LineHeat, "line" | "counts" | "isInlined">;

/** The functions of a file that have samples of the chosen event. */
export interface SourceFunctionCosts extends SourceState {
  functions: (SourceFunction & { counts: Counts; places: CodePlace[]; isEdited: boolean })[];
  /** The file was edited, and none of the code that had samples is still in it. */
  isLost: boolean;
}

/** The samples of one source function inside one compiled function. */
export interface CodePlace extends FunctionCost {
  isInlined: boolean;
}

export interface FoundPlaces {
  name: string;
  /** Hottest first, each with the source function's hottest instruction there. */
  places: (CodePlace & { address: ElfAddress })[];
  /** Says so if the function was inlined or got no samples. */
  message?: string;
}

/** The code of a source function in a binary that has no recording. */
export interface FoundCopies {
  /** At least one, the best first. `address` is set where the code is only a part of that function. */
  copies: { function: FunctionRef; address?: ElfAddress }[];
  /** Says so if the function was inlined. */
  message?: string;
  problems: Problem[];
}

/** What call stacks add to a file. */
export interface SourceCalls extends Pick<SourceState, "doubt"> {
  stacks: Stacks;
  lines: (CallCosts & { line: number })[];
  /** Each function with all that it calls, where the stacks say more than its own samples do. */
  totals: { firstLine: number; nameLine: number; counts: Counts }[];
}
