// A region is the code that one answer speaks of: a loop without the loops inside it, or all that is in no loop.

import type { Certainty, Limit, Range } from "../../api/explain";
import type { Op } from "../code";
import type { Diagnosis, EstimatedLoop } from "../diagnosis";
import type { Loop } from "../flow/loops";
import type { Measurements } from "../measurements";

export interface Region {
  ops: Op[];
  loop?: Loop;
  diagnosis?: Diagnosis;
  /** Set for an innermost loop whose instructions are known. */
  estimated?: EstimatedLoop;
  measured: Measurements;
}

/** What limits a region. */
export interface Verdict {
  limit: Limit;
  certainty: Certainty;
  at: Op;
  /** The part of the region's time that the fix is estimated to remove. Absent where we cannot tell. */
  saving?: Range;
}

/** How much of a region's time some of its instructions are blamed for. */
export function partOf({ measured, ops }: Region, some: Op[]): number {
  return measured.shareOf(some) / measured.shareOf(ops);
}

export function costliest({ measured }: Region, some: Op[]): Op {
  return some.reduce((a, b) => (measured.shareOf([b]) > measured.shareOf([a]) ? b : a));
}

/** Whether an access has the same address in every iteration. */
export function isFixed(op: Op): boolean {
  const pattern = op.code.patterns.of(op);
  return pattern.kind === "same-line"
    ? isFixed(pattern.leader)
    : pattern.kind === "fixed" || pattern.kind === "stack";
}
