// Compares how long the runs took. Samples miss the time that a program sleeps, and most often its time in the kernel.

import type { RunTime } from "../protocol/outcome";
import { meanOf } from "../support/collections";
import { type Figure, judgeSeries } from "./figure";
import { TIME } from "./measure";
import { both, hasRepeats, mapPair, type MeasuredRun, type Pair } from "./sides";

/** Each is absent unless every run knows it. `cpu` is `user` and `system` together. */
export type Times = Partial<Record<"wall" | "cpu" | "user" | "system", Figure>>;

const NANOSECONDS_PER_SECOND = 1e9;
/** In seconds. Starting a process varies by about this much. */
const WALL_RESOLUTION = 0.005;
/** User and system time are each cut down to a whole tick of this many seconds. */
const TICK = 0.01;
const DEVIATIONS = 3;

export function compareTimes(sides: Pair<MeasuredRun[]>, allowance: number): Times {
  const runs = both(sides).flat();
  const isPartial = runs.some(({ recorded }) => recorded?.cut);
  const compare = (
    name: string,
    title: string,
    secondsOf: (time: RunTime) => number | null,
    resolution: number,
  ): Figure | undefined => {
    const values = mapPair(sides, (list) =>
      list.map(
        ({ recorded }) => ((recorded && secondsOf(recorded.outcome.time)) ?? NaN) * NANOSECONDS_PER_SECOND,
      ),
    );
    if (both(values).flat().some(Number.isNaN)) return undefined;
    const tolerance = { allowance, resolution: resolution * NANOSECONDS_PER_SECOND };
    return judgeSeries({ name, title, unit: "ns", values, isPartial }, tolerance, 1 / 2);
  };
  const ofSplit = splitResolution(runs.flatMap(({ recorded }) => recorded?.outcome.time ?? []));
  return {
    wall: compare("wall", "wall time", ({ wall }) => wall, WALL_RESOLUTION),
    cpu: compare(TIME, "CPU time", cpuSeconds, hasRepeats(sides) ? TICK : 2 * TICK),
    user: compare("user", "user time", ({ user }) => user, ofSplit),
    system: compare("system", "kernel time", ({ system }) => system, ofSplit),
  };
}

function cpuSeconds({ user, system }: RunTime): number | null {
  return user === null || system === null ? null : user + system;
}

/** The kernel knows the sum exactly, and splits it by where its timer ticks fell: a sample, with a sample's error. */
function splitResolution(times: RunTime[]): number {
  const lesser = meanOf(times.map(({ user, system }) => Math.min(user ?? 0, system ?? 0)));
  return 2 * TICK + DEVIATIONS * Math.sqrt((4 * TICK * lesser) / times.length);
}
