// Limits that show as time on a few slow instructions: atomics, divides and mispredicted branches.

import type { Certainty, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import { isRegister } from "../../isa/effects";
import { isStream } from "../addressPatterns";
import type { Op } from "../code";
import { isInLoop } from "../flow/loops";
import { hasChoice, shapeOf } from "../hazards/unpredictableBranch";
import { canShow, missEvidence } from "../missEvidence";
import { dependsOnData } from "../values/conditions";
import { producersIn } from "../values/feeders";
import { isStalled, savingOfStall } from "./pace";
import { costliest, isFixed, partOf, type Region, type Verdict } from "./region";

/** Instructions explain a region from this part of its time on. */
export const TELLING_PART = 0.35;
/** Much of a misprediction's cost falls on the work after it, so less of it is blamed on the branch. */
const TELLING_BRANCH_PART = 0.2;
const TELLING_REFILL_PART = 0.45;
/** These are parts of a region's time. What replaces a divide or a branch takes time too. */
const DIVIDE_SAVING: Range = { low: 0.5, high: 0.85 };
const SELECT_SAVING: Range = { low: 0.35, high: 0.8 };

/** It has no gain: what a contended line costs varies tenfold with the cores and the load. */
export function contention(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  const atomics = ops.filter(isAtomic);
  const stores = ops.filter((op) => measured.footprintOf(op)?.isShared);
  const kind = partOf(region, atomics) >= TELLING_PART ? "atomic" : "sharedLine";
  const slow = kind === "atomic" ? atomics : [...new Set(stores.flatMap((store) => sharersOf(store, ops)))];
  const part = partOf(region, slow);
  if (part < TELLING_PART) return undefined;
  return {
    limit: { cause: "contention", kind, part },
    certainty: "likely",
    at: costliest(region, slow),
  };
}

function isAtomic({ effects, opcode }: Op): boolean {
  return effects?.operation === "atomic" || opcode === "loadExclusive" || opcode === "storeExclusive";
}

/** The accesses that use the same base as a store. */
function sharersOf(store: Op, ops: Op[]): Op[] {
  const baseOf = ({ effects }: Op): string | undefined => effects?.accesses.at(0)?.base;
  return ops.filter((op) => op === store || (baseOf(op) !== undefined && baseOf(op) === baseOf(store)));
}

const DIVIDES = {
  divide: "integer",
  floatDivide: "float",
  squareRoot: "squareRoot",
} as const;

export function isDivide({ effects }: Op): boolean {
  return effects !== undefined && effects.operation in DIVIDES;
}

export function slowDivides(region: Region): Verdict | undefined {
  return partOf(region, region.ops.filter(isDivide)) >= TELLING_PART ? divider(region) : undefined;
}

/** The region must have a divide. */
export function divider(region: Region): Verdict {
  const divides = region.ops.filter(isDivide);
  const part = partOf(region, divides);
  const at = costliest(region, divides);
  const kind = DIVIDES[at.effects?.operation as keyof typeof DIVIDES];
  const isDivisorFixed = kind !== "squareRoot" && hasFixedDivisor(at, region);
  return {
    limit: { cause: "divider", part, kind, isDivisorFixed },
    certainty: "likely",
    at,
    saving: isDivisorFixed ? DIVIDE_SAVING : undefined,
  };
}

function hasFixedDivisor(divide: Op, { loop }: Region): boolean {
  const isFixedLoad = (op: Op): boolean => op.loads && isFixed(op);
  const divisor = divide.effects?.sources.at(-1);
  if (!loop || !isRegister(divisor)) return loop !== undefined && isFixedLoad(divide);
  return producersIn(loop, divide, [divisor.register]).every(isFixedLoad);
}

export function misprediction(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  const isCounted = canShow(measured, "branchMiss");
  const branches = isCounted
    ? ops.filter((op) => hasChoice(op) && missEvidence(measured, op, "branchMiss"))
    : branchesBeforeRefills(region);
  const part = partOf(region, branches);
  return part < TELLING_BRANCH_PART
    ? undefined
    : branchVerdict(region, branches, isCounted ? "measured" : "likely");
}

/** A measured stall in a loop whose data is all in the first cache can only be its branches on that data. */
export function stallOfBranches(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  if (!isStalled(region) || canShow(measured, "branchMiss")) return undefined;
  const isNear = (op: Op): boolean =>
    !op.loads || (measured.fitsIn(op, "first") ?? isFixed(op)) || isStream(op.code.patterns.of(op));
  const branches = ops.filter(
    (op) => hasChoice(op) && dependsOnData(op) && op.next.every((to) => measured.samplesOn(to.block.ops) > 0),
  );
  return branches.length > 0 && ops.every(isNear) ? branchVerdict(region, branches, "unsure") : undefined;
}

function branchVerdict(region: Region, branches: Op[], certainty: Certainty): Verdict {
  const { measured, loop } = region;
  const part = partOf(region, branches);
  const at = costliest(region, branches);
  const { kind } = shapeOf(at);
  const staysInLoop = loop !== undefined && at.next.every((next) => isInLoop(next, loop));
  const isShort =
    (kind === "shortArms" || kind === "guardsStore") && staysInLoop && partOf(region, [at]) >= part / 2;
  const longer = staysInLoop || !loop ? "other" : "exit";
  const shape = isShort ? "select" : kind === "indirect" ? kind : longer;
  return {
    limit: { cause: "branch", part, shape, misses: missEvidence(measured, at, "branchMiss") },
    certainty,
    at,
    saving:
      (staysInLoop && certainty !== "unsure" ? savingOfStall(region) : undefined) ??
      (isShort ? SELECT_SAVING : undefined),
  };
}

/** One branch may stand out. In branchy code none does, but together they are given much of the time that fell after them. */
function branchesBeforeRefills(region: Region): Op[] {
  const { ops, measured } = region;
  const gained = (op: Op): number => measured.shareOf([op]) - measured.sampledShareOf([op]);
  const blamed = ops.filter((op) => op.transfer === "branch" && gained(op) > 0);
  if (sumBy(blamed, gained) >= TELLING_REFILL_PART * measured.shareOf(ops)) return blamed;
  const { mispredicted } = measured.skid(measured.evidence.mainEvent);
  return ops.filter((op) => mispredicted.includes(op));
}
