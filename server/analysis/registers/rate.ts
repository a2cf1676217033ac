// The pace of a long loop that often starts again, from how far its counter moves between two samples of one entry. A
// loop that started again unseen may seem to advance too, but not in proportion to the time that passed.

import { meanOf } from "../../base/collections";

/** Two samples that follow each other in one loop. `iterations` is negative where the counter fell back. */
export interface Advance {
  iterations: number;
  nanoseconds: number;
}

const LEAST_ADVANCES = 100;
/** A rate agrees if it is within this factor of the median, and this part of them must. */
const AGREEMENT = { factor: 1.4, part: 0.75 };
/** The briefest `part` of the advances must agree too. That proves something only if they take under this `time` of the usual one. */
const BRIEFEST = { part: 0.1, time: 0.7 };
/** A longer gap than this many usual ones was spent off the CPU. */
const LONGEST_GAP = 2;

/** Undefined unless the advances agree. */
export function iterationsPerSample(all: Advance[]): number | undefined {
  const rising = all.filter(({ iterations }) => iterations > 0).sort((a, b) => a.nanoseconds - b.nanoseconds);
  if (rising.length < LEAST_ADVANCES) return undefined;
  const rateOf = ({ iterations, nanoseconds }: Advance): number => iterations / nanoseconds;
  const rate = medianOf(rising.map(rateOf));
  const agree = (some: Advance[]): boolean =>
    meanOf(
      some.map((each) => Number(Math.abs(Math.log(rateOf(each) / rate)) <= Math.log(AGREEMENT.factor))),
    ) >= AGREEMENT.part;
  const briefest = rising.slice(0, BRIEFEST.part * rising.length);
  const isTested = medianOf(timesOf(briefest)) <= BRIEFEST.time * medianOf(timesOf(rising));
  if (!isTested || !agree(briefest) || !agree(rising)) return undefined;
  const usual = medianOf(timesOf(all));
  return rate * meanOf(timesOf(all).filter((time) => time <= LONGEST_GAP * usual));
}

function timesOf(advances: Advance[]): number[] {
  return advances.map(({ nanoseconds }) => nanoseconds);
}

function medianOf(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
