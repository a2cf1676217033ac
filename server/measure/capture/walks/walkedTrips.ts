// The trips of loops that have no counter: from the walks that were made while the program ran, or else from registers alone.

import { isInLoop, type Loop } from "../../../analysis/flow/loops";
import type { WalkedTrips } from "../../../analysis/registers/pace";
import type { Returns } from "../../../analysis/registers/returns";
import { LEAST_POSITIONS, tripsOfWalks } from "../../../analysis/registers/trips";
import { type Walk, Walker, type WalkStart } from "../../../analysis/registers/walker";
import { getOrCreate, meanOf } from "../../../base/collections";
import type { SampledStack } from "../sampledStacks";

/** What one look at the running program found of one loop. Times are in nanoseconds from the first sample with registers. */
export interface WalkedLoop {
  /** See `keyOf`. */
  loop: string;
  /** One for each sample, the earliest first. */
  walks: Walk[];
  lastSampled: number;
  /** When the program's memory had been read. */
  lastRead: number;
}

/** More would change a figure by only a few percent. */
export const MAX_WALKS = 1000;
/** In instructions, for a loop that is walked after the run. It takes about 0.1 s. */
const BUDGET = 400_000;
/** The walks stand for the whole run if they reach this far through the loop's samples, and their length does not drift. */
const LEAST_COVERED = 1 / 3;
const MOST_DRIFT = 1.3;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export function walkedTripsOf(stacks: SampledStack[], returns: Returns, live: WalkedLoop[]): WalkedTrips {
  const known = new Map<Loop, number | undefined>();
  return (loop) =>
    getOrCreate(known, loop, () => {
      const inside = stacksIn(loop, stacks);
      if (inside.length < LEAST_POSITIONS.partial) return undefined;
      const own = live.filter((each) => each.loop === keyOf(loop, inside[0]));
      const times = inside.map(({ sample }) => sample.time - stacks[0].sample.time);
      return fromRegisters(loop, inside, returns) ?? fromLiveWalks(loop, own, times);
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

/** Memory that was read after the loop's last sample may have been freed by then. */
function fromLiveWalks(loop: Loop, all: WalkedLoop[], times: number[]): number | undefined {
  const timely = all.filter(({ lastRead }) => lastRead < times[times.length - 1]);
  const reached = timely.at(-1)?.lastSampled ?? -Infinity;
  if (reached < times[Math.floor(LEAST_COVERED * times.length)]) return undefined;
  const walks = timely.flatMap((each) => each.walks);
  const lengths = walks.flatMap(({ left }) => left ?? []);
  const [early, late] = [lengths.slice(0, lengths.length / 2), lengths.slice(lengths.length / 2)].map(meanOf);
  return Math.max(early / late, late / early) <= MOST_DRIFT ? tripsOfWalks(walks, loop) : undefined;
}
