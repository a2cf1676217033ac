// A loop's mean trips for each entry, from where in it the samples fell. An entry that is twice as long gets twice the
// samples, so a plain mean of what they show would be too high.

import { meanOf } from "../../base/collections";
import type { Position } from "./position";

const LEAST_POSITIONS = { whole: 20, partial: 60, varying: 250 };
/** A figure must be known for this part of the samples. */
const LEAST_KNOWN = 0.8;
/** Samples fall unevenly in a shorter loop, since the core overlaps its start and end with other work. */
export const LONG_TRIPS = 12;
const TINY_TRIPS = 4;
/** The longest distance is taken at a quantile too, so that a rare long entry does not stand for all. */
const QUANTILES = { near: 0.22, most: 0.98 };
/** If twice the mean distance is this near the longest, all entries have one length. A last trip's samples often fall after the loop. */
const ONE_LENGTH = { part: 0.9, less: 0.6 };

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
  const sorted = distances.toSorted((a, b) => a - b);
  const [near, most] = [QUANTILES.near, QUANTILES.most].map(
    (part) => sorted[Math.floor(part * sorted.length)],
  );
  // Nearly every entry runs its first few trips, so their part of the samples is their part of the mean entry.
  const trips = (near * sorted.length) / sorted.filter((distance) => distance <= near).length;
  if (most < TINY_TRIPS) return trips;
  if (2 * meanOf(sorted) - 1 >= ONE_LENGTH.part * most - ONE_LENGTH.less) return most;
  return trips >= LONG_TRIPS && sorted.length >= LEAST_POSITIONS.varying ? trips : undefined;
}
