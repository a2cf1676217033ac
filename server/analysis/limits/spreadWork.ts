// Code that no estimate speaks for: it has many paths, short loops or no loop. A stall gathers samples in a few places,
// so where none are gathered, the limit is the amount of work.

import type { Limit, LimitOf } from "../../api/explain";
import { sumBy } from "../../base/collections";
import { isRegister } from "../../isa/effects";
import { isVector } from "../../isa/registers";
import type { Op } from "../code";
import { canShow } from "../missEvidence";
import { refOf } from "../ref";
import { producersIn } from "../values/feeders";
import { hasRefills } from "./branches";
import { isStalled } from "./pace";
import { costliest, mayMiss, partOf, type Region, sampledOps, type Verdict } from "./region";
import { isDivide, TELLING_PART } from "./stalls";

/** Time is spread if it is as if this many instructions shared it evenly. A core retires several at once, so in short code fewer will do. */
const LEAST_SPREAD = { count: 10, inShortCode: 6, part: 1 / 3 };
/** With at most this part of the time on loads that may miss, branches and divides, those are not the limit. */
const MOST_STALLING_PART = 0.3;
/** One load that may miss, or all that are known to, can have this part before they are suspects. */
const MOST_MISSING_PART = 0.2;
/** With this part of its time on arithmetic, that is what the code does. */
const ARITHMETIC_PART = 0.6;
const LEAST_LANES = 8;
/** An interpreter has a jump with this many targets, or this many jumps with one copy of the dispatch each. */
const DISPATCH = { targets: 24, jumps: 8 };

export function spreadWork(region: Region): Verdict | undefined {
  const { hot, measured } = region;
  const spread = 1 / sumBy(hot, (op) => partOf(region, [op]) ** 2);
  const isSpread =
    spread >= LEAST_SPREAD.count ||
    spread >= Math.max(LEAST_SPREAD.inShortCode, LEAST_SPREAD.part * sampledOps(region).length);
  // Some cores leave a refill's samples on one instruction alone.
  if (!isSpread || isStalled(region) || hasRefills(region) || hasRefills(region, 1)) return undefined;
  const missing = canShow(measured, "cacheMiss") ? [] : hot.filter((op) => mayMiss(op, region));
  const far = missing.filter((op) => measured.fitsIn(op, "second") === false);
  const suspects = [far, ...missing.map((op) => [op])];
  if (suspects.some((some) => partOf(region, some) > MOST_MISSING_PART)) return undefined;
  const lanes = storesByLane(region) ?? laneByLane(region);
  if (lanes) return lanes;
  const stalling = [
    ...missing,
    ...hot.filter((op) => op.transfer !== undefined || !op.effects || isDivide(op)),
  ];
  // After a wrong guess, the time is spread over the work that leads up to the next branch.
  const mayMispredict = !canShow(measured, "branchMiss") && region.forks().length > 1;
  const kind = kindOf(region, hot);
  const lacksAvx = kind === "floats" && measured.core.hasAvx2 && hot.some(hasSseForm);
  return {
    limit: { cause: "instructions", kind, count: Math.round(spread), ...(lacksAvx && { lacksAvx }) },
    certainty: partOf(region, stalling) <= MOST_STALLING_PART && !mayMispredict ? "likely" : "unsure",
    at: costliest(region, hot),
  };
}

/** With no masked store, clang compares whole vectors, and then branches around the store of each lane. */
function storesByLane({ ops, loop, estimated }: Region): Verdict | undefined {
  if (!estimated) return undefined;
  const isOfLane = ({ effects }: Op): boolean => effects?.operation === "transfer";
  const guards = ops.filter(
    (op) =>
      op.transfer === "branch" &&
      op.next.some(({ block }) => block.ops.some(({ stores }) => stores)) &&
      producersIn(loop, op, op.effects?.reads ?? []).some(
        (test) => isOfLane(test) || producersIn(loop, test, test.effects?.reads ?? []).some(isOfLane),
      ),
  );
  const elementBytes = ops.find(({ stores }) => stores)?.effects?.accesses[0].bytes;
  if (!elementBytes || guards.length < LEAST_LANES / 2) return undefined;
  const [at] = guards;
  const limit = {
    cause: "not-vectorised",
    kind: "loop",
    elementBytes,
    reloads: [],
    condition: refOf(at),
  } satisfies Limit;
  return { limit, certainty: "likely", at };
}

/** Code that was written for vectors may still be compiled to take them apart, and put them together again. */
function laneByLane(region: Region): Verdict | undefined {
  const crosses = ({ effects }: Op): boolean =>
    (effects?.operation === "transfer" || effects?.operation === "convert") &&
    effects.operands.some((operand) => isRegister(operand) && operand.registerClass === "general");
  const isShuffle = ({ effects }: Op): boolean => effects?.operation === "shuffle";
  const hot = region.hot.filter((op) => crosses(op) || isShuffle(op));
  if (partOf(region, hot) < TELLING_PART) return undefined;
  const moves = region.ops.filter(crosses);
  if (Math.min(moves.length, region.ops.filter(isShuffle).length) < LEAST_LANES) return undefined;
  const limit = { cause: "not-vectorised", kind: "lanes", moves: moves.length } as const;
  return { limit, certainty: "likely", at: costliest(region, moves) };
}

function kindOf(region: Region, hot: Op[]): Exclude<LimitOf<"instructions">["kind"], "loop"> {
  if (isInterpreter(region)) return "interpreter";
  const floats = hot.filter(({ effects }) => /^(float|convert|squareRoot)/.test(effects?.operation ?? ""));
  const isArithmetic = ({ loads, stores, transfer }: Op): boolean => !loads && !stores && !transfer;
  const isMostlyFloats =
    partOf(region, floats) >= TELLING_PART && partOf(region, hot.filter(isArithmetic)) >= ARITHMETIC_PART;
  return isMostlyFloats ? "floats" : "even";
}

/** SSE's arithmetic writes over one of its two operands. */
function hasSseForm({ effects }: Op): boolean {
  const isArithmetic = /^float(Add|Multiply)$/.test(effects?.operation ?? "");
  return isArithmetic && effects?.operands.length === 2 && isVector(effects.writes[0]);
}

function isInterpreter({ ops, loop }: Region): boolean {
  const jumps = ops.filter(
    ({ transfer, instruction }) => transfer === "jump" && instruction.target === undefined,
  );
  return (
    jumps.length >= DISPATCH.jumps ||
    (loop !== undefined && jumps.some(({ next }) => next.length >= DISPATCH.targets))
  );
}
