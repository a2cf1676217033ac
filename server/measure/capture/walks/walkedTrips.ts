// The trips of loops that have no counter: from the walks that were made while the program ran, or else from registers alone.

import { isInLoop, type Loop } from "../../../analysis/flow/loops";
import type { WalkedTrips } from "../../../analysis/registers/pace";
import type { Returns } from "../../../analysis/registers/returns";
import { LEAST_POSITIONS, tripsOfWalks } from "../../../analysis/registers/trips";
import { type Walk, Walker, type WalkStart } from "../../../analysis/registers/walker";
import { getOrCreate, lazy, meanOf } from "../../../base/collections";
import type { SampledStack } from "../sampledStacks";

/** What one look at the running program found of one loop. Times are in nanoseconds from the first sample with registers. */
export interface WalkedLoop {
  /** See `keyOf`. */
  loop: string;
  /** One for each sample, the earliest first. */
  walks: Walk[];
  firstSampled: number;
  lastSampled: number;
  /** When the program's memory had been read. */
  lastRead: number;
}

/** A sample in a loop. `rank` is its place among all samples, by time. */
interface Visit {
  time: number;
  rank: number;
}

/** More would change a figure by only a few percent. */
export const MAX_WALKS = 1000;
/** In instructions, for a loop that is walked after the run. It takes about 0.1 s. */
const BUDGET = 400_000;
/** The walks stand for the whole run if they reach this far through the loop's samples, and their length does not drift. */
const LEAST_COVERED = 1 / 3;
const MOST_DRIFT = 1.3;
/** A gap between a loop's samples of this many usual ones is a pause, and not chance. */
const LONGEST_PAUSE = 10;
const MOST_DEVIATIONS = 4;
/** Memory that has been cleared ends every walk at once. */
const LEAST_LIVE_TRIPS = 3;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export function walkedTripsOf(stacks: SampledStack[], returns: Returns, live: WalkedLoop[]): WalkedTrips {
  const known = new Map<Loop, number | undefined>();
  const ranks = lazy(
    () =>
      new Map(
        stacks
          .map(({ sample }) => sample)
          .sort((a, b) => a.time - b.time)
          .map((sample, rank) => [sample, rank]),
      ),
  );
  return (loop) =>
    getOrCreate(known, loop, () => {
      const inside = stacksIn(loop, stacks);
      if (inside.length < LEAST_POSITIONS.partial) return undefined;
      const own = live.filter((each) => each.loop === keyOf(loop, inside[0]));
      const visits = inside.map(({ sample }) => ({
        time: sample.time - stacks[0].sample.time,
        rank: ranks().get(sample) ?? 0,
      }));
      return fromRegisters(loop, inside, returns) ?? fromLiveWalks(loop, own, visits);
    });
}

/** They are in time order. */
export function stacksIn(loop: Loop, stacks: SampledStack[]): SampledStack[] {
  return stacks
    .filter(({ activations }) => activations.length > 0 && isInLoop(activations[0].op, loop))
    .sort((a, b) => a.sample.time - b.sample.time);
}

/** It names a loop alike in each reading of a recording. `stack` is one that is in it. */
export function keyOf(loop: Loop, { subject }: SampledStack): string {
  return `${loop.header.first.address} ${subject?.module.recorded.path}`;
}

export function startOf({ activations, sample }: SampledStack): WalkStart {
  return { op: activations[0].op, address: sample.address, state: sample.exact };
}

/** The budget may end the walks early, so their order spreads any first few over the whole run. */
function fromRegisters(loop: Loop, inside: SampledStack[], returns: Returns): number | undefined {
  const spread = inside
    .map((stack, index) => ({ stack, place: (index * GOLDEN_RATIO) % 1 }))
    .sort((a, b) => a.place - b.place);
  const starts = spread.slice(0, MAX_WALKS).map(({ stack }) => startOf(stack));
  return tripsOfWalks(Walker.of(loop, returns)?.walkAll(starts, BUDGET) ?? [], loop);
}

function fromLiveWalks(loop: Loop, all: WalkedLoop[], visits: Visit[]): number | undefined {
  const timely = all.filter((look) => ranThroughout(look, visits));
  const reached = timely.at(-1)?.lastSampled ?? -Infinity;
  const [seen, unseen] = [
    visits.filter(({ time }) => time <= reached),
    visits.filter(({ time }) => time > reached),
  ];
  if (seen.length < LEAST_COVERED * visits.length || !hasSameShare(seen, unseen)) return undefined;
  const walks = timely.flatMap((each) => each.walks);
  const lengths = walks.flatMap(({ left }) => left ?? []);
  const [early, late] = [lengths.slice(0, lengths.length / 2), lengths.slice(lengths.length / 2)].map(meanOf);
  const trips = Math.max(early / late, late / early) <= MOST_DRIFT ? tripsOfWalks(walks, loop) : undefined;
  return trips !== undefined && trips >= LEAST_LIVE_TRIPS ? trips : undefined;
}

/** Whether the loop went on with no pause until its memory had been read. In a pause, that may have been freed or rebuilt. */
function ranThroughout({ firstSampled, lastRead }: WalkedLoop, visits: Visit[]): boolean {
  const end = visits.findIndex(({ time }) => time > lastRead);
  const during = visits.slice(0, end + 1).filter(({ time }) => time >= firstSampled);
  const gaps = during.slice(1).map(({ rank }, before) => rank - during[before].rank);
  const longest = LONGEST_PAUSE * meanOf(gaps);
  return end >= 0 && gaps.every((gap) => gap <= longest);
}

/** The end of a run is never walked. If the loop has another share of the samples there, it may have other trips too. */
function hasSameShare(...parts: [Visit[], Visit[]]): boolean {
  const [first, second] = parts.map((part) => ({
    count: part.length,
    of: part[part.length - 1].rank - part[0].rank + 1,
  }));
  const share = (first.count + second.count) / (first.of + second.of);
  const noise = Math.sqrt(share * (1 - share) * (1 / first.of + 1 / second.of));
  return Math.abs(first.count / first.of - second.count / second.of) <= MOST_DEVIATIONS * noise;
}
