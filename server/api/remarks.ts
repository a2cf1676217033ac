// What the compiler says about the hot lines of one function, as far as that function's code bears it out.

import type { Problem } from "../base/problem";
import type { InstructionRef } from "./instructionRef";
import type { SourceLine } from "./source";

export const REMARK_KINDS = [
  "vectorised",
  "not-vectorised",
  "not-inlined",
  "bounds-check",
  "escape",
  "other",
] as const;
export type RemarkKind = (typeof REMARK_KINDS)[number];

/** The remarks that can bear on an answer, by its cause. */
export const REMARKS_BY_CAUSE: Partial<Record<string, RemarkKind[]>> = {
  "not-vectorised": ["not-vectorised"],
  chain: ["not-vectorised"],
  instructions: ["not-vectorised", "bounds-check"],
  calls: ["not-inlined"],
  allocation: ["escape"],
};

export interface Remark {
  kind: RemarkKind;
  /** It is in the user's own code, also where the compiler named a line of a header. */
  source: SourceLine;
  /** The instruction that bears it out. */
  at: InstructionRef;
  /** In the compiler's words, where it has any. */
  message: string;
}

export interface Remarks {
  /** They are in the order of the source. */
  remarks: Remark[];
  problems: Problem[];
}
