// A loop's mean trips for each entry, from where in it the samples fell. An entry that is twice as long gets twice the
// samples, so a plain mean of what they show would be too high.

import { meanOf } from "../../base/collections";
import { isInLoop, type Loop } from "../flow/loops";
import type { Position } from "./position";

export const LEAST_POSITIONS = { whole: 20, partial: 60, varying: 400 };
/** A figure must be known for this part of the samples. */
const LEAST_KNOWN = 0.8;
/** Samples fall unevenly in a shorter loop, since the core overlaps its start and end with other work. */
export const LONG_TRIPS = 12;
const TINY_TRIPS = 4;
/** The longest distance is taken at a quantile too, so that a rare long entry does not stand for all. */
const QUANTILES = { near: 0.3, far: 0.8, most: 0.98 };
/**
 * If twice the mean distance is this near the longest, all entries have one length. A last trip's samples often fall after
 * the loop. Where the samples fall evenly, the far distance must be near the longest too.
 */
const ONE_LENGTH = { part: 0.9, less: 0.6, evenFrom: 24, farPart: 0.74 };
/** Entries that end before the near distance make the trips seem more, by this part of the squared coefficient of variation. */
const BIAS = 0.19;
/** With a mean distance of more than this many mean entries, a few long entries hide the many short ones. */
const MOST_SKEW = 1.2;
/** A tree is no deeper. Its last levels miss the cache and draw most of the samples, so its walks would seem short. */
const LEAST_VARYING_WALK = 32;
/** How far the mean of the sampled entries may lie above their harmonic mean. Lengths that are drawn evenly give 1.33. */
const MOST_SPREAD = { short: 1.1, long: 1.6 };

/** Undefined where the samples do not tell. */
export function tripsOf(
  positions: (Omit<Position, "counter"> | undefined)[],
  leastVarying = LONG_TRIPS,
): number | undefined {
  const known = (part: "trips" | "done" | "left"): number[] => {
    const values = positions.flatMap((position) => position?.[part] ?? []);
    return values.length >= LEAST_KNOWN * positions.length ? values : [];
  };
  const [trips, done, left] = [known("trips"), known("done"), known("left")];
  if (trips.length >= LEAST_POSITIONS.whole) return 1 / meanOf(trips.map((each) => 1 / each));
  const partial = done.length > 0 ? done : left;
  return partial.length >= LEAST_POSITIONS.partial ? fromOneEnd(partial, leastVarying) : undefined;
}

/** The same, from walks. Where branches make some trips slower than others, the end alone tells only a single length. */
export function tripsOfWalks(walks: Omit<Position, "counter">[], loop: Loop): number | undefined {
  const forks = loop.blocks.some(
    ({ successors }) => successors.filter(({ first }) => isInLoop(first, loop)).length > 1,
  );
  const trips = tripsOf(walks, forks ? Infinity : LEAST_VARYING_WALK);
  const whole = walks.flatMap((walk) => walk.trips ?? []);
  return trips && whole.length >= LEAST_KNOWN * walks.length && isSwayed(whole, trips) ? undefined : trips;
}

/** Short entries count for most in a harmonic mean, and get few samples, since the core overlaps them with other work. */
function isSwayed(lengths: number[], trips: number): boolean {
  return meanOf(lengths) > (trips < LONG_TRIPS ? MOST_SPREAD.short : MOST_SPREAD.long) * trips;
}

/** Each distance is how far a sample was from the loop's start, or each is how far from its end. */
function fromOneEnd(distances: number[], leastVarying: number): number | undefined {
  const sorted = distances.toSorted((a, b) => a - b);
  const [near, far, most] = Object.values(QUANTILES).map((part) => sorted[Math.floor(part * sorted.length)]);
  // Nearly every entry runs its first few trips, so their part of the samples is their part of the mean entry.
  const rough = (near * sorted.length) / sorted.filter((distance) => distance <= near).length;
  if (most < TINY_TRIPS) return rough;
  const mean = meanOf(sorted) - 0.5;
  const hasEdge = most < ONE_LENGTH.evenFrom || far >= ONE_LENGTH.farPart * most;
  if (hasEdge && 2 * mean >= ONE_LENGTH.part * most - ONE_LENGTH.less) return most;
  // The squared coefficient of variation of the entries is 2 * mean / trips - 1.
  const trips = (rough - 2 * BIAS * mean) / (1 - BIAS);
  const isSure = sorted.length >= LEAST_POSITIONS.varying && mean <= MOST_SKEW * trips;
  return isSure && trips >= leastVarying ? trips : undefined;
}
