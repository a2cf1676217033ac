// What decides a branch, and so whether a predictor stands a chance with it.

import { type Effects, isRegister, type Opcode } from "../../isa/effects";
import { classOf } from "../../isa/registers";
import type { Op } from "../code";
import { feedersOf } from "./feeders";

/** Work that keeps a counter's pattern as regular as it was. */
const REGULAR_WORK = new Set<Opcode>([
  "compare",
  "compareNegated",
  "compareConditionally",
  "test",
  "and",
  "move",
  "moveVector",
  "signMask",
  "insertImmediate",
  "loopPredicate",
  "stepByVectorLength",
]);

/** The instructions of its loop that its direction or target is made from. */
export function decidersOf(branch: Op): Op[] {
  const { loop } = branch.block;
  return loop ? feedersOf(branch, branch.effects?.reads ?? [], loop) : [];
}

/** False where it is decided by counters and by values that its loop does not change. */
export function dependsOnData(branch: Op): boolean {
  return !branch.block.loop?.isInnermost || branch.loads || decidersOf(branch).some((op) => !isRegular(op));
}

function isRegular({ effects, loads }: Op): boolean {
  if (!effects || loads || effects.operation.startsWith("float")) return false;
  const isStep = effects.sum?.terms.every(
    ({ register, factor }) => register !== effects.writes[0] || factor === 1,
  );
  return isStep ?? (REGULAR_WORK.has(effects.opcode) || isComparison(effects));
}

/** `adds` and `subs` of a shifted register are no plain sums, but they compare as `cmp` does. */
function isComparison({ opcode, writes, sources }: Effects): boolean {
  const setsFlags = writes.some((register) => classOf(register) === "flags");
  return (
    (opcode === "add" || opcode === "subtract") &&
    setsFlags &&
    sources.some((source) => isRegister(source) && source.modifier)
  );
}
