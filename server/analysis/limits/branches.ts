// Limits where the core guesses wrong which way a branch goes.

import type { Certainty, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import type { Op } from "../code";
import { isInLoop } from "../flow/loops";
import { hasChoice, shapeOf } from "../hazards/unpredictableBranch";
import type { Measurements } from "../measurements";
import { canShow, missEvidence } from "../missEvidence";
import { dependsOnData } from "../values/conditions";
import { isStream } from "../addressPatterns";
import { guardsRounding } from "./missingInstructions";
import { hasNoStall, isStalled, isTooQuickToMispredict, savingOfStall } from "./pace";
import { costliest, isFixed, mayMiss, partOf, type Region, sampledOps, type Verdict } from "./region";

/** Much of a misprediction's cost falls on the work after it, so less of it is blamed on the branch. */
const TELLING_BRANCH_PART = 0.2;
const TELLING_REFILL_PART = 0.45;
/** After a wrong guess, the time falls on this many instructions at the branch's target. */
export const REFILL_LENGTH = 2;
/** Those must have this part of a region's time, and be this many times as hot as the rest of its code. */
const MANY_REFILLS = { part: 0.3, contrast: 1.4 };
/** The smaller pile after a branch that goes each way has this part of the larger. */
const LEAST_SIDE = 0.25;
/** With more of the time on loads that may miss, those could be what the targets wait for. */
const MOST_MISSING_PART = 0.35;
/** A core runs about this many operations in the time that it loses to one wrong guess. */
const MOST_OPERATIONS_PER_MISS = 40;
/** This is a part of a region's time. What replaces a branch takes time too. */
const SELECT_SAVING: Range = { low: 0.35, high: 0.8 };

export function misprediction(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  const isCounted = canShow(measured, "branchMiss");
  if (!isCounted && isTooQuickToMispredict(region)) return undefined;
  const branches = isCounted
    ? ops.filter((op) => hasChoice(op) && missEvidence(measured, op, "branchMiss"))
    : branchesBeforeRefills(region);
  const part = partOf(region, isCounted ? branches : branches.filter((op) => !guardsRounding(op)));
  return part < TELLING_BRANCH_PART
    ? undefined
    : branchVerdict(region, branches, isCounted ? "measured" : "likely");
}

/** A branch's latency leaves out what a wrong guess costs, so SPE alone shows that only by how often it happens. */
export function frequentMispredictions(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  const missesOf = (op: Op): number =>
    measured.evidence.costs[op.index].spe?.misses("mispredict").amount ?? 0;
  const branches = ops.filter((op) => hasChoice(op) && missEvidence(measured, op, "branchMiss"));
  const isFrequent = sumBy(branches, missesOf) * MOST_OPERATIONS_PER_MISS >= measured.samplesOn(ops);
  return isFrequent && measured.evidence.samplesAllOperations
    ? branchVerdict(region, branches, "measured")
    : undefined;
}

/** A measured stall in a loop whose data is all in the first cache can only be its branches on that data. */
export function stallOfBranches(region: Region): Verdict | undefined {
  const { ops, measured } = region;
  if (!isStalled(region) || canShow(measured, "branchMiss")) return undefined;
  const isNear = (op: Op): boolean =>
    !op.loads || (measured.fitsIn(op, "first") ?? isFixed(op)) || isStream(op.code.patterns.of(op));
  const branches = region.forks();
  return branches.length > 0 && ops.every(isNear) ? branchVerdict(region, branches, "unsure") : undefined;
}

/** In code that forks at every step, the time gathers where each branch leads. One of them is named only if a select could replace it. */
export function manyBranches(region: Region): Verdict | undefined {
  const { hot, measured } = region;
  const forks = region.forks();
  if (forks.length < 2 || canShow(measured, "branchMiss") || hasNoStall(region)) return undefined;
  const missing = hot.filter((op) => mayMiss(op, region));
  const isTelling =
    hasRefills(region) &&
    partOf(region, forks) >= TELLING_BRANCH_PART &&
    partOf(region, missing) < MOST_MISSING_PART;
  if (!isTelling) return undefined;
  const chief = branchVerdict(region, forks, "likely");
  if ("shape" in chief.limit && chief.limit.shape === "select") return chief;
  const limit = { cause: "branch", shape: "many", part: partOf(region, forks) } as const;
  return { limit, certainty: "likely", at: chief.at };
}

/**
 * A branch that tests a load shares its pile with that load, which may get the blame. A load that only misses would leave the
 * pile on the usual side, so piles on both sides show that the branch goes each way at random.
 */
export function twoWayRefills(region: Region): Verdict | undefined {
  const { measured } = region;
  if (canShow(measured, "branchMiss") || hasNoStall(region)) return undefined;
  const startsOf = ({ next }: Op): Op[][] => next.map(({ block }) => block.ops.slice(0, REFILL_LENGTH));
  const pileOn = (ops: Iterable<Op>): number => measured.sampledShareOf(ops) / region.share;
  const isOwnStart = ([{ block }]: Op[]): boolean => block.predecessors.length === 1;
  const branches = region.forks().filter((fork) => {
    const [starts, piles] = [startsOf(fork), startsOf(fork).map(pileOn)];
    return (
      starts.length === 2 && starts.every(isOwnStart) && Math.min(...piles) >= LEAST_SIDE * Math.max(...piles)
    );
  });
  const part = pileOn(new Set(branches.flatMap(startsOf).flat()));
  if (part < (hasRefills(region, 1) ? MANY_REFILLS.part : TELLING_REFILL_PART)) return undefined;
  return branchVerdict(region, branches, "likely", part);
}

/** Whether the first instructions after its branches on data are where its time gathers. */
export function hasRefills(region: Region, length = REFILL_LENGTH): boolean {
  const { ops, measured } = region;
  const starts = new Set(
    region.forks().flatMap(({ next }) => next.flatMap(({ block }) => block.ops.slice(0, length))),
  );
  const refills = ops.filter((op) => starts.has(op));
  const part = measured.sampledShareOf(refills) / region.share;
  return (
    part >= Math.max(MANY_REFILLS.part, (MANY_REFILLS.contrast * refills.length) / sampledOps(region).length)
  );
}

export function forksAmong(ops: Op[], measured: Measurements): Op[] {
  return ops.filter(
    (op) => hasChoice(op) && op.next.every((to) => measured.samplesOn(to.block.ops) > 0) && dependsOnData(op),
  );
}

function branchVerdict(
  region: Region,
  branches: Op[],
  certainty: Certainty,
  part = partOf(region, branches),
): Verdict {
  const { measured, loop } = region;
  const at = costliest(region, branches);
  const { kind } = shapeOf(at);
  const staysInLoop = loop !== undefined && at.next.every((next) => isInLoop(next, loop));
  const isShort =
    (kind === "shortArms" || kind === "guardsStore") &&
    staysInLoop &&
    partOf(region, [at]) >= partOf(region, branches) / 2;
  // A loop that mostly leaves on its first trip is a test of the data, and has no length to make regular.
  const longer = staysInLoop || !loop || (region.diagnosis?.trips ?? Infinity) < 2 ? "other" : "exit";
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
  if (sumBy(blamed, gained) >= TELLING_REFILL_PART * region.share) return blamed;
  const { mispredicted } = measured.skid(measured.evidence.mainEvent);
  return ops.filter((op) => mispredicted.includes(op));
}
