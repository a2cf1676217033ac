// A region is the code that one answer speaks of: a loop without the loops inside it, or all that is in no loop.

import type { Certainty, Limit, Range } from "../../api/explain";
import type { Op } from "../code";
import type { Diagnosis, EstimatedLoop } from "../diagnosis";
import type { Loop } from "../flow/loops";
import type { Measurements } from "../measurements";

export interface Region {
  ops: Op[];
  /** Those of them that have some of its time. A search of these alone leaves cold code undecoded. */
  hot: Op[];
  /** The branches that depend on data, and were seen to go each way. */
  forks: () => Op[];
  /** Of the function's time. */
  share: number;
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
export function partOf({ measured, share }: Region, some: Op[]): number {
  return measured.shareOf(some) / share;
}

/** The part of a region's time that is blamed on an instruction, or was sampled on the next, where a timer leaves its wait. */
export function pileAfter(region: Region, op: Op): number {
  const after = op.transfer ? 0 : region.measured.sampledShareOf(op.next) / region.share;
  return Math.max(after, partOf(region, [op]));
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

/** Whether it is a load that is not known to stay within the second cache. */
export function mayMiss(op: Op, { measured }: Region): boolean {
  if (!op.loads || op.transfer) return false;
  return !(measured.fitsIn(op, "second") ?? (isFixed(op) || op.code.patterns.of(op).kind === "small-table"));
}

/** The instructions of the blocks that were seen to run. */
export function sampledOps({ ops, measured }: Region): Op[] {
  const blocks = new Set(ops.map(({ block }) => block));
  return [...blocks].flatMap((block) => (measured.samplesOn(block.ops) > 0 ? block.ops : []));
}

/** Whether a limit speaks of a region as a whole, and finds fault with no instruction of it. */
export function blamesNothing(limit: Limit): boolean {
  return limit.cause === "unknown" || (limit.cause === "instructions" && limit.kind !== "loop");
}

/** Whether the cost of a call or a return would explain a region better than its limit does. A lookup is only a suspicion. */
export function givesWayToCalls(limit: Limit): boolean {
  return blamesNothing(limit) || (limit.cause === "chain" && limit.kind === "lookup");
}
