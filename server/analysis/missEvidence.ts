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
/** The part of the function's time that the misses must be able to explain, at a generous cost for each. */
const LEAST_COST = 0.01;
const MISS_CYCLES = 100;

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
  const cyclesEach = kind === "branchMiss" ? measured.core.mispredictCycles : MISS_CYCLES;
  if (
    share * total.periods[event.index] * cyclesEach <
    LEAST_COST * (cyclesIn(measured.evidence, total) ?? 0)
  )
    return undefined;
  return { kind, source: "counter", share, basis: measured.basisOf(event) };
}
