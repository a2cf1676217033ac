// Skid correction. An interrupt names the instruction that was next to run, not the one that was slow. Each pile of
// samples is shared out among the instructions that could have caused it, by their odds. docs/methods.md has the method.

import type { SkidSummary } from "../../api/analysis";
import { ENOUGH_SAMPLES } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Op } from "../code";
import { type Cause, causeOfEvent } from "../evidence";
import type { Measurements } from "../measurements";
import { decidersOf } from "../values/conditions";
import { type Candidate, Candidates } from "./candidates";
import { findPiles, type Pile } from "./piles";
import { SERIOUS_ODDS, type Stall } from "./stalls";
import { findSuspects, type Suspect } from "./suspects";
import { weighByWitnesses } from "./witnesses";

/** One event's samples in a function, moved to where they most likely arose. All of it is an estimate. */
export interface Skid extends Omit<SkidSummary, "event"> {
  /** It is in periods, by instruction, and adds up to what was measured. */
  blame: number[];
  suspects: Suspect[];
  /** The branches that, by where the time falls after them, are often mispredicted. */
  mispredicted: Op[];
}

/** A pile, and who is given what part of its excess. The rest stays where it is. */
export interface Attribution extends Pile {
  /** The largest comes first. */
  shares: (Candidate & { part: number })[];
}

/**
 * The odds that a pile is just what cheap instructions cost. On x86 each of those shows on the next one, so a short
 * chain of them makes small piles. Arm cores retire them in groups.
 */
const NO_CULPRIT_ODDS = { "x86-64": 0.3, aarch64: 0.05 };
/** The odds of no culprit are far lower right after an instruction that can stall, and for a miss event. */
const LEAST_ODDS = 0.01;
/** The odds that the samples on a function's first instruction are its caller's. */
const CALLER_ODDS = 4;
/** A candidate with less than this of the best one's odds gets nothing, so that unlikely ones collect no blame. */
const LEAST_RIVALRY = 0.15;
const NOTABLE_ENTRY_SHARE = 0.2;
/**
 * From this share of its loop in refills, and this many samples, a branch is taken to be mispredicted often. A refill
 * takes ten cycles or more, so only a pile that towers over its neighbours counts.
 */
const MISPREDICTED = { share: 0.18, samples: 50, excess: 0.75 };
const SHADOW_ODDS = 2;

export function correctSkid(measured: Measurements, event: ProfileEvent): Skid {
  const { code, evidence } = measured;
  const periods = evidence.costs.map((cost) => cost.periods[event.index]);
  const samples = evidence.total.samples[event.index];
  const cause = causeOfEvent(event);
  const asMeasured = { samples, blame: periods, suspects: [], isConfident: false, mispredicted: [] };
  if (event.isMostlyPrecise) return { ...asMeasured, status: "precise" };
  if (!measured.knowsEffects) return { ...asMeasured, status: "not-applicable", unknown: "instructions" };
  if (cause === "fetch" || cause === "work")
    return { ...asMeasured, status: "not-applicable", unknown: "event" };
  if (samples < ENOUGH_SAMPLES)
    return { ...asMeasured, status: "not-enough-evidence", blame: withReturnsOnCalls(code.ops, periods) };
  const { attributions, mispredicted } = attributePiles(measured, event, cause);
  const blame = periods.slice();
  for (const { at, excess, shares } of attributions) {
    for (const { op, part } of shares) {
      blame[at.index] -= periods[at.index] * excess * part;
      blame[op.index] += periods[at.index] * excess * part;
    }
  }
  const suspects = findSuspects(attributions, { periods, blame }, measured, event);
  return {
    status: "corrected",
    samples,
    entryShare: entryShareOf(measured, event),
    blame,
    suspects,
    isConfident: areMostlySure(suspects, periods),
    mispredicted,
  };
}

/** Whether most of the flagged cost has one likely culprit. With no flag, nothing stands out that could mislead. */
function areMostlySure(suspects: Suspect[], periods: number[]): boolean {
  const costOf = (some: Suspect[]): number => sumBy(some, ({ at }) => periods[at.index]);
  return costOf(suspects.filter(({ confidence }) => confidence !== "low")) > costOf(suspects) / 2;
}

function attributePiles(
  measured: Measurements,
  event: ProfileEvent,
  cause: Cause,
): { attributions: Attribution[]; mispredicted: Op[] } {
  const { code, core, evidence } = measured;
  const samples = evidence.costs.map((cost) => cost.samples[event.index]);
  // Time is spent everywhere, but a miss on an instruction that cannot miss has skidded, however few there are.
  const piles =
    cause === "time"
      ? findPiles(code, samples)
      : code.ops.filter(({ index }) => samples[index] > 0).map((at) => ({ at, excess: 1 }));
  const candidates = new Candidates(core, cause, samples, new Set(piles.map(({ at }) => at)));
  const hasWitnesses = cause === "time" && event.index === evidence.mainEvent.index;
  const weighed = piles.map((pile) => ({
    pile,
    found: candidates
      .of(pile.at)
      .map((one) => (hasWitnesses ? weighByWitnesses(one, pile.at, measured) : one)),
  }));
  const first = weighed.map(({ pile, found }) => attribute(pile, found, cause));
  if (cause !== "time") return { attributions: first, mispredicted: [] };
  const mispredicted = mispredictedBranches(first, samples);
  const shadows = shadowsOf(mispredicted);
  const attributions = weighed.map(({ pile, found }, index) => {
    const branches = new Set(pile.at.previous.flatMap((before) => shadows.get(before) ?? []));
    return branches.size > 0 ? attribute(pile, [...found, ...branches], cause) : first[index];
  });
  return { attributions, mispredicted };
}

function attribute(pile: Pile, candidates: Candidate[], cause: Cause): Attribution {
  const byOp = [...groupBy(candidates, ({ op }) => op).values()].map((ways) => ({
    ...(maxBy(ways, ({ weight }) => weight) ?? ways[0]),
    weight: sumBy(ways, ({ weight }) => weight),
  }));
  byOp.sort((a, b) => b.weight - a.weight);
  const serious = byOp.filter(({ weight }) => weight >= LEAST_RIVALRY * byOp[0].weight);
  const total = oddsOfStaying(pile.at, cause, byOp.at(0)) + sumBy(serious, ({ weight }) => weight);
  return { ...pile, shares: serious.map((share) => ({ ...share, part: share.weight / total })) };
}

function oddsOfStaying({ index, block, code }: Op, cause: Cause, best: Candidate | undefined): number {
  if (index === 0 && !block.loop) return CALLER_ODDS;
  const isNextToStall = best?.kind === "stall" && (best.step?.distance ?? 0) <= 1;
  return cause === "time" && !isNextToStall ? NO_CULPRIT_ODDS[code.architecture] : LEAST_ODDS;
}

/** The branches of tight loops after which much time goes to refilling the pipeline, costliest last. */
function mispredictedBranches(attributions: Attribution[], samples: number[]): Op[] {
  const refills = new Map<Op, number>();
  for (const { at, excess, shares } of attributions.filter(({ excess }) => excess >= MISPREDICTED.excess)) {
    for (const { op, part } of shares.filter(({ kind }) => kind === "misprediction"))
      refills.set(op, (refills.get(op) ?? 0) + samples[at.index] * excess * part);
  }
  const isTelling = ([{ block }, refill]: [Op, number]): boolean =>
    block.loop?.isInnermost === true &&
    refill >= MISPREDICTED.samples &&
    refill >= MISPREDICTED.share * sumBy(block.loop.ops(), ({ index }) => samples[index]);
  return [...refills]
    .filter(isTelling)
    .sort(([, a], [, b]) => a - b)
    .map(([branch]) => branch);
}

/**
 * After a misprediction the pipeline is empty, and the work that leads up to the branch no longer overlaps with
 * anything. That time is the branch's doing too. This gives the branch in whose shadow each such instruction lies.
 */
function shadowsOf(branches: Op[]): Map<Op, Candidate> {
  const stall: Stall = { odds: SERIOUS_ODDS, kind: "branchShadow" };
  return new Map(
    branches.flatMap((branch) => {
      const candidate: Candidate = { op: branch, stall, kind: "misprediction", weight: SHADOW_ODDS };
      return decidersOf(branch).map((op) => [op, candidate]);
    }),
  );
}

/** This much needs no statistics. It matters where a slow call leaves nearly all its samples in the callee. */
function withReturnsOnCalls(ops: Op[], periods: number[]): number[] {
  const blame = periods.slice();
  for (const { index, previous } of ops.filter((op) => periods[op.index] > 0)) {
    if (previous.length !== 1 || previous[0].transfer !== "call") continue;
    blame[index] -= periods[index];
    blame[previous[0].index] += periods[index];
  }
  return blame;
}

function entryShareOf(measured: Measurements, event: ProfileEvent): number | undefined {
  const [entry] = measured.code.ops;
  const share = measured.sampledShareOf([entry], event);
  return entry.block.loop || share < NOTABLE_ENTRY_SHARE ? undefined : share;
}
