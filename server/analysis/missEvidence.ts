// What a recording measured of one instruction's cache misses, TLB misses or mispredictions.

import { ENOUGH_SAMPLES } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import type { MissEvidence, MissKind } from "../api/facts";
import { type Miss, quotientOf } from "../api/spe";
import { maxBy } from "../base/collections";
import type { Op } from "./code";
import { causeOfEvent, cyclesIn } from "./evidence";
import type { Measurements } from "./measurements";

const SPE_MISSES: Record<MissKind, Miss> = {
  cacheMiss: "l1Miss",
  tlbMiss: "tlbMiss",
  branchMiss: "mispredict",
};
const LEAST_MISSES = 5;
const LEAST_RATE = 0.05;
const LEAST_SHARE = 0.05;
/** A load that takes less on average mostly hits L1, and gets the rest from L2 in time. */
const LEAST_MEAN_CYCLES = 8;
/** The parts of the function's time, and of an access's own, that the misses must be able to explain. */
const LEAST_COSTS = { function: 0.01, own: 1 / 3 };
/** What any miss costs. Arm's `cache-misses` counts those of L1, which L2 may serve. */
const NEAR_MISS_CYCLES = 15;
/** A pile has this many times the mean time of its loop's instructions that run, or this part of all their time. */
const PILE = { timesMean: 3, part: 0.55, reach: 3 };

/** Whether the recording could have shown such misses. If so, their absence counts. */
export function canShow({ evidence }: Measurements, kind: MissKind): boolean {
  // Memory samples tell nothing of branches.
  const hasOperations = evidence.speEvents.length > 0 && kind !== "branchMiss";
  const isTelling = (event: ProfileEvent): boolean =>
    hasOperations || event.kind === "spe" || causeOfEvent(event) === kind;
  return evidence.events.some((event) => isTelling(event) && event.samples >= ENOUGH_SAMPLES);
}

/** Undefined unless the instruction was seen to have many. */
export function missEvidence(measured: Measurements, op: Op, kind: MissKind): MissEvidence | undefined {
  return fromSpe(measured, op, kind) ?? fromCounters(measured, op, kind);
}

/** The cache misses and the TLB misses of an access, as far as it has many. */
export function accessMisses(measured: Measurements, op: Op): MissEvidence[] {
  return (["cacheMiss", "tlbMiss"] as const).flatMap((kind) => missEvidence(measured, op, kind) ?? []);
}

function fromSpe({ evidence }: Measurements, op: Op, kind: MissKind): MissEvidence | undefined {
  const tally = evidence.costs[op.index].spe;
  const misses = tally?.misses(SPE_MISSES[kind]);
  if (!tally || !misses || misses.amount < LEAST_MISSES || quotientOf(misses) < LEAST_RATE) return undefined;
  const latency = tally.latency(tally.latency("execution").records > 0 ? "execution" : "total");
  const meanCycles = kind === "cacheMiss" && latency.records > 0 ? quotientOf(latency) : undefined;
  if (op.loads && meanCycles !== undefined && meanCycles < LEAST_MEAN_CYCLES) return undefined;
  return { kind, source: "spe", misses: misses.amount, operations: misses.records, meanCycles };
}

function fromCounters(measured: Measurements, op: Op, kind: MissKind): MissEvidence | undefined {
  const { events, total } = measured.evidence;
  const counted = events.filter((event) => causeOfEvent(event) === kind);
  const event = maxBy(counted, (candidate) => measured.shareOf([op], candidate));
  if (!event) return undefined;
  const [share, samples] = [measured.shareOf([op], event), total.samples[event.index]];
  if (share < LEAST_SHARE || share * samples < LEAST_MISSES) return undefined;
  // At a fixed frequency, a rare event gets as many samples as a common one. Only its periods tell them apart.
  const misses = share * total.periods[event.index];
  const time = cyclesIn(measured.evidence, total) ?? 0;
  const cycles =
    misses * (kind === "branchMiss" ? measured.core.mispredictCycles : cyclesOfMiss(measured, op));
  const own = kind === "branchMiss" ? 0 : measured.shareOf([op]);
  if (cycles < time * Math.max(LEAST_COSTS.function, LEAST_COSTS.own * own)) return undefined;
  return { kind, source: "counter", share, basis: measured.basisOf(event) };
}

/** Misses that go all the way to memory hold up the core, and so leave a pile of samples on the access or just after it. */
function cyclesOfMiss(measured: Measurements, op: Op): number {
  const blocks = op.block.loop?.blocks ?? op.code.blocks;
  const around = blocks.flatMap(({ ops }) => (measured.samplesOn(ops) > 0 ? ops : []));
  const least = measured.periodsOn(around) * Math.min(PILE.part, PILE.timesMean / around.length);
  const isNearPile = (at: Op, reach: number): boolean =>
    measured.periodsOn([at]) >= least || (reach > 0 && at.next.some((next) => isNearPile(next, reach - 1)));
  return isNearPile(op, PILE.reach) ? measured.core.memoryCycles : NEAR_MISS_CYCLES;
}
