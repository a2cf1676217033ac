// One function, instruction by instruction. Instructions refer to each other by their indexes.

import type { ElfAddress } from "../base/address";
import type { Problem } from "../base/problem";
import type { CoreSummary, FunctionAnalysis } from "./analysis";
import type { Counts } from "./counts";
import type { Answer } from "./explain";
import type { FunctionCost, HeatChoice, ProfileInfo, Syntax } from "./profile";
import type { Remarks } from "./remarks";
import type { NamedFrame, SourceLine } from "./source";
import type { CallCosts } from "./stacks";

/** What no choice of event changes. A session gives the same object each time, so its layout can be kept. */
export interface Disassembly extends FunctionCost {
  architecture: "x86-64" | "aarch64" | "arm";
  syntax: Syntax;
  instructions: DisassembledInstruction[];
  /** The direct jumps and branches that stay in the function. */
  jumps: Jump[];
  /** One for each loop of the analysis, in its order. */
  loops: LoopBody[];
  problems: Problem[];
}

export interface DisassembledInstruction {
  address: ElfAddress;
  mnemonic: string;
  operands: string;
  /** Set where a branch in this function lands. */
  label: string | undefined;
  destination: Destination | undefined;
  /** Innermost first. Instructions with the same chain share one list. */
  frames: ListedFrame[];
  counts: Counts;
  /** What its memory operand is, where that is certain. It is set only if the view asks for `names`. */
  access?: AccessName;
}

/** In the source's own terms: `bodies[i].speed.y` and `float`. An ellipsis stands for an index with no name. */
export interface AccessName {
  expression: string;
  type: string;
}

/** What an instruction branches to, or refers to. */
export interface Destination {
  name: string;
  /** The name, cut down to fit a row. */
  title: string;
  /** It is a branch's target, which the last operand gives as a number. */
  isTarget: boolean;
  address?: ElfAddress;
}

export interface ListedFrame extends NamedFrame, SourceLine {
  shortName: string;
  /** The user can change the line: it is in no system header or standard library. */
  isOwn: boolean;
  /** Without its indent. Empty unless the text that was compiled is at hand. */
  text: string;
}

export interface Jump {
  from: number;
  to: number;
  /** It goes back to the start of a loop that it is in. */
  closesLoop: boolean;
}

/** The instructions of a loop, with those of the loops inside it. */
export interface LoopBody {
  /** The index of the loop around it. */
  parent?: number;
  instructionCount: number;
  counts: Counts;
}

/** What can be given of a long function before it has been analysed. */
export interface ListingPreview {
  profile: ProfileInfo;
  code: Disassembly;
  analysis?: FunctionAnalysis;
  /** What limits this function, as `explain` says it. A preview has none. */
  answers: Answer[];
  heat: HeatChoice;
  /** Each instruction's periods of the chosen event after skid correction. It is an estimate. */
  blame?: number[];
  /** Colours and ranks go by `blame`, and not by the measured counts. */
  followsEstimate: boolean;
  /** Even if the user has turned them off. */
  hasSkidFlags: boolean;
  calls: InstructionCalls[];
  /** Stretches with no samples, blame, findings or calls, which a reader can pass over. */
  coldRuns: ColdRun[];
  /** The few hottest source lines, by the heat that is shown. None if the samples are too few. */
  hotLines: { frame: ListedFrame; counts: Counts; blame: number }[];
}

export interface FunctionListing extends ListingPreview {
  analysis: FunctionAnalysis;
  /** Absent until they have been asked for. */
  remarks?: Remarks;
}

export interface InstructionCalls extends CallCosts {
  index: number;
  /** False for a mere interrupt, which enters the kernel from any instruction. */
  isNotable: boolean;
  /** It rests on stack copies that were taken less often than the samples. */
  isEstimate: boolean;
}

export interface ColdRun {
  first: number;
  last: number;
}

export interface InstructionInfo {
  /** What it does, in a sentence. */
  meaning?: string;
  /** "variable" is an instruction whose time depends on memory or on the system. Absent if it is not in the tables. */
  timing?: InstructionTiming | "variable";
}

/** An estimate from the core's table, in cycles. */
export interface InstructionTiming {
  core: CoreSummary;
  /** Absent where there is no result to wait for. The others are set where they differ from `cycles`. */
  latency?: { cycles: number; fromAddress?: number; fromAddend?: number; assumesL1Hit: boolean };
  pipes: { name: string; ports: number; cycles: number }[];
  /** The least time from one such instruction to the next. */
  interval: number;
}

/** An instruction that makes or uses a value. "maybe" is a call, which the calling convention allows to. */
export interface ValueUse {
  index: number;
  role: "reads" | "writes" | "maybe";
  /** Where the register stands in `operands`. Absent if the text does not name it. */
  columns?: { start: number; end: number };
}

/** The innermost frame that the user can change. Failing that, the innermost. */
export function frameToChange(frames: ListedFrame[]): ListedFrame | undefined {
  return frames.find(({ isOwn }) => isOwn) ?? frames.at(0);
}
