// A loop's mean trips for each entry, from where in it the samples fell. An entry that is twice as long gets twice the
// samples, so a plain mean of what they show would be too high.

import { meanOf } from "../../base/collections";
import type { Position } from "./position";

const LEAST_POSITIONS = { whole: 20, partial: 60 };
/** A figure must be known for this part of the samples. */
const LEAST_KNOWN = 0.8;
/** Samples fall unevenly in a shorter loop, since the core overlaps its start and end with other work. */
export const LONG_TRIPS = 12;
/** The longest distance is taken at this quantile, so that a rare long entry does not stand for all. */
const LONGEST = 0.98;
/** If the mean is this near the longest, all entries have one length. The samples of a last iteration often fall after the loop. */
const ONE_LENGTH = { part: 0.9, less: 0.8 };
/** Lengths that are spread evenly have this ratio between one step of their weighted means and the next. */
const MAX_GROWTH = 2;

/** Undefined where the samples do not tell. */
export function tripsOf(positions: (Position | undefined)[]): number | undefined {
  const known = (part: "trips" | "done" | "left"): number[] => {
    const values = positions.flatMap((position) => position?.[part] ?? []);
    return values.length >= LEAST_KNOWN * positions.length ? values : [];
  };
  const [trips, done, left] = [known("trips"), known("done"), known("left")];
  if (trips.length >= LEAST_POSITIONS.whole) return 1 / meanOf(trips.map((each) => 1 / each));
  const partial = done.length > 0 ? done : left;
  return partial.length >= LEAST_POSITIONS.partial ? fromOneEnd(partial) : undefined;
}

/** Each distance is how far a sample was from the loop's start, or each is how far from its end. */
function fromOneEnd(distances: number[]): number | undefined {
  const most = distances.toSorted((a, b) => a - b)[Math.floor(LONGEST * distances.length)];
  const trips = byMoments(distances.map((distance) => distance - 1 / 2));
  if (trips >= ONE_LENGTH.part * most - ONE_LENGTH.less) return most;
  return trips >= LONG_TRIPS ? trips : undefined;
}

/**
 * The ratio of two neighbouring moments of the distances is a mean of the lengths, weighted by a power of themselves.
 * From the first three powers, this goes back to the plain mean. That is exact for lengths with a gamma distribution.
 */
function byMoments(distances: number[]): number {
  const moment = (power: number): number =>
    (power + 1) * meanOf(distances.map((distance) => distance ** power));
  const [first, second, third] = [1, 2, 3].map((power) => moment(power) / moment(power - 1));
  const growth = Math.min(MAX_GROWTH, Math.max(1, (second - first) / (third - second) || 1));
  return first - (second - first) * growth;
}
