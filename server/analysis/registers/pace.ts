// How long an iteration takes. A loop that stays in one entry from sample to sample shows that by its counter's advance.
// Most start again in between, and their iterations are counted from those of such a loop around them.

import { getOrCreate, groupBy, maxBy, sumBy } from "../../base/collections";
import type { Loop } from "../flow/loops";
import { isEnteredEachTime, type Level } from "./entries";
import type { Position } from "./position";
import { type Advance, iterationsPerSample } from "./rate";
import type { Returns } from "./returns";
import { LONG_TRIPS, tripsOf } from "./trips";

/** A sample, with the loops and calls that it is inside, from the inside out. It has none in code that was not read. */
export interface Tick {
  /** In nanoseconds. */
  time: number;
  levels: (Level & { position?: Position })[];
}

export type WalkedTrips = (loop: Loop) => number | undefined;

/** Some ticks, and the iterations that ran in their time. */
interface Stretch {
  ticks: Tick[];
  iterations: number;
}

/** A counter that falls back more often than this may have started again unseen, and only seem to advance. */
const MOST_RESTARTS = 0.05;
const LEAST_TICKS = 40;

export class Paces {
  private readonly stretches = new Map<Loop, Stretch | undefined>();

  /** Each thread's ticks are in time order. */
  constructor(
    private readonly threads: Tick[][],
    private readonly returns: Returns,
    private readonly walkedTrips: WalkedTrips,
  ) {}

  /** It includes the time in what the loop calls. Undefined where the samples do not tell. */
  ticksPerIteration(loop: Loop): number | undefined {
    const own = this.stretchOf(loop);
    const stretches = own ? [own] : this.fromOuterLoops(loop);
    const ticks = sumBy(stretches, (stretch) => stretch.ticks.length);
    if (ticks >= LEAST_TICKS) return ticks / sumBy(stretches, ({ iterations }) => iterations);
    const iterations = iterationsPerSample(this.threads.flatMap((own) => advancesIn(own, loop)));
    return iterations && 1 / iterations;
  }

  private stretchOf(loop: Loop): Stretch | undefined {
    return getOrCreate(this.stretches, loop, () => {
      const runs = this.threads.map((ticks) => risingRuns(ticks, loop));
      const restarts = sumBy(runs, ({ length }) => Math.max(0, length - 1));
      if (restarts > MOST_RESTARTS * sumBy(runs.flat(), ({ length }) => length)) return undefined;
      const stretches = this.threads.flatMap((ticks, thread) =>
        runs[thread].flatMap((run) => wholeIterations(run, ticks) ?? []),
      );
      const iterations = sumBy(stretches, (stretch) => stretch.iterations);
      return iterations > 0 ? { ticks: stretches.flatMap(({ ticks }) => ticks), iterations } : undefined;
    });
  }

  /** There is one for each way into the loop. The ticks in a library cannot be told from those outside the loop, so it may call nothing. */
  private fromOuterLoops(loop: Loop): Stretch[] {
    if (loop.ops().some(({ callsOut }) => callsOut)) return [];
    const routed = this.threads.flat().flatMap((tick) => {
      const levels = tick.levels.slice(depthOf(tick, loop) ?? Infinity);
      const route = levels.slice(
        0,
        levels.findIndex((level) => level.loop && this.stretchOf(level.loop)) + 1,
      );
      return route.length > 0 ? { tick, route } : [];
    });
    const byRoute = groupBy(routed, ({ route }) =>
      route.map((level) => (level.call ?? level.loop.first).address).join(),
    );
    return [...byRoute.values()].flatMap((group) => this.alongRoute(group) ?? []);
  }

  /** All of `group` have the same route, from the loop out to one whose iterations are known. */
  private alongRoute(group: { tick: Tick; route: Tick["levels"] }[]): Stretch | undefined {
    const [{ route }] = group;
    const { loop } = route[route.length - 1];
    const outer = loop && this.stretchOf(loop);
    const trips = route
      .slice(0, -1)
      .map(({ loop: inner }, level) =>
        inner
          ? (tripsOf(group.map((each) => each.route[level].position)) ?? this.walkedTrips(inner) ?? NaN)
          : 1,
      );
    if (
      !outer ||
      trips[0] < LONG_TRIPS ||
      trips.some(Number.isNaN) ||
      !isEnteredEachTime(route, trips, this.returns)
    )
      return undefined;
    const covered = new Set(outer.ticks);
    return {
      ticks: group.map(({ tick }) => tick).filter((tick) => covered.has(tick)),
      iterations: trips.reduce((product, each) => product * each, outer.iterations),
    };
  }
}

export function depthOf({ levels }: Tick, loop: Loop): number | undefined {
  const depth = levels.findIndex((level) => level.loop === loop);
  return depth < 0 ? undefined : depth;
}

/** A counter as one of a thread's ticks found it. */
type Reading = Position["counter"] & { index: number };

function readingsOf(ticks: Tick[], loop: Loop): Reading[] {
  const all = ticks.flatMap((tick, index) => {
    const counter = tick.levels.find((level) => level.loop === loop)?.position?.counter;
    return counter ? { ...counter, index } : [];
  });
  // A counter that is saved around a call is found in several places, whose counts need not agree.
  const places = groupBy(all, ({ location, step }) => `${location} ${step}`);
  return maxBy(places.values(), ({ length }) => length) ?? [];
}

function advancesIn(ticks: Tick[], loop: Loop): Advance[] {
  return readingsOf(ticks, loop).flatMap(({ index, count }, place, all) => {
    const before = place > 0 && all[place - 1].index === index - 1 ? all[place - 1] : undefined;
    return before
      ? { iterations: count - before.count, nanoseconds: ticks[index].time - ticks[index - 1].time }
      : [];
  });
}

/** Splits a thread's readings wherever the counter falls back. */
function risingRuns(ticks: Tick[], loop: Loop): Reading[][] {
  const usual = readingsOf(ticks, loop);
  const runs: Reading[][] = [];
  usual.forEach((reading, index) => {
    if (index > 0 && usual[index - 1].count <= reading.count) runs[runs.length - 1].push(reading);
    else runs.push([reading]);
  });
  return runs;
}

/** From the first tick that saw the counter move to the last, so that no part of a long iteration is taken for all of it. */
function wholeIterations(run: Reading[], ticks: Tick[]): Stretch | undefined {
  const moves = run.filter(({ count }, index) => index > 0 && count > run[index - 1].count);
  if (moves.length < 2) return undefined;
  const [first, last] = [moves[0], moves[moves.length - 1]];
  return { ticks: ticks.slice(first.index, last.index), iterations: last.count - first.count };
}
