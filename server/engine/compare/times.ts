// Compares how long the runs took. Samples miss the time that a program sleeps, and most often its time in the kernel.

import { both, type Figure, mapPair, type Pair, type Times } from "../../api/comparison";
import { type RunTime, UNKNOWN_TIME } from "../../api/outcome";
import { meanOf } from "../../base/collections";
import { judgeSeries } from "./figure";
import { TIME } from "./measure";
import type { Tolerance } from "./noise";
import { hasRepeats, type MeasuredRun } from "./sides";

/** Each is absent unless every run knows it. */
const NANOSECONDS_PER_SECOND = 1e9;
/** In seconds. Starting a process varies by about this much. */
const WALL_RESOLUTION = 0.005;
/** User and system time are each cut down to a whole tick of this many seconds. */
const TICK = 0.01;
const DEVIATIONS = 3;
/** A run that waited for a CPU for more of its wall time was on a busy machine. */
const BUSY_SHARE = 0.05;
/** In seconds. The waits at the very end of a run go unseen. */
const QUEUEING_RESOLUTION = 0.03;

/** The `doubt` of the `tolerance` is about the speed of the CPU. */
export function compareTimes(sides: Pair<MeasuredRun[]>, tolerance: Tolerance): Times {
  const times = mapPair(sides, (runs) => runs.map(({ recorded }) => recorded?.outcome.time ?? UNKNOWN_TIME));
  const isPartial = both(sides).some((runs) => runs.some(({ recorded }) => recorded?.cut));
  const compare = (
    name: string,
    title: string,
    secondsOf: (time: RunTime) => number | null,
    resolution: number,
    doubt = tolerance.doubt,
    missing?: Pair<number>,
  ): Figure | undefined => {
    const values = mapPair(times, (list) =>
      list.map((time) => (secondsOf(time) ?? NaN) * NANOSECONDS_PER_SECOND),
    );
    if (both(values).flat().some(Number.isNaN)) return undefined;
    const own = { ...tolerance, doubt, resolution: resolution * NANOSECONDS_PER_SECOND };
    return judgeSeries({ name, title, unit: "ns", values, isPartial, missing }, own, 1 / 2);
  };
  const all = both(times).flat();
  const ofSpeed = doubtOfSpeed(all, tolerance);
  // What one side lost to the machine's load, the other may lack.
  const excess = mapPair(excessWaits(times), (seconds) => seconds * NANOSECONDS_PER_SECOND);
  const waits = { before: excess.after, after: excess.before };
  const ofSplit = splitResolution(all);
  return {
    wall: compare("wall", "wall time", ({ wall }) => wall, WALL_RESOLUTION, ofSpeed, waits),
    unqueued: wasBusy(sides)
      ? compare("unqueued", "wall time less waits for a CPU", unqueuedSeconds, QUEUEING_RESOLUTION, ofSpeed)
      : undefined,
    cpu: compare(TIME, "CPU time", cpuSeconds, hasRepeats(sides) ? TICK : 2 * TICK),
    user: compare("user", "user time", ({ user }) => user, ofSplit),
    system: compare("system", "kernel time", ({ system }) => system, ofSplit),
  };
}

/** Whether other work kept any of the runs waiting for a CPU. */
export function wasBusy(sides: Pair<MeasuredRun[]>): boolean {
  return timesOf(sides).some(({ wall, queueing }) => queueing && queueing.seconds > BUSY_SHARE * (wall ?? 0));
}

/** Whether any of the runs waited for a CPU for longer than it had one. Its CPU time then varies too, with shared cores and caches. */
export function wasOverloaded(sides: Pair<MeasuredRun[]>): boolean {
  return timesOf(sides).some(
    (time) => (time.queueing?.seconds ?? 0) > (cpuSeconds(time) ?? Infinity) + QUEUEING_RESOLUTION,
  );
}

function timesOf(sides: Pair<MeasuredRun[]>): RunTime[] {
  return both(sides).flatMap((runs) => runs.flatMap(({ recorded }) => recorded?.outcome.time ?? []));
}

/** The wall time that is the program's own doing, as nearly as it is known. */
export function ownWallOf({ unqueued, wall }: Times): Figure | undefined {
  return unqueued ?? wall;
}

/** Null for several threads, whose waits overlap. */
function unqueuedSeconds({ wall, queueing }: RunTime): number | null {
  return wall !== null && queueing?.isSerial ? Math.max(0, wall - queueing.seconds) : null;
}

/** A slower CPU stretches only the part of the wall time that is spent on it. */
function doubtOfSpeed(times: RunTime[], { allowance, doubt = allowance }: Tolerance): number {
  const shares = times.map(
    (time) => (cpuSeconds(time) ?? Infinity) / (unqueuedSeconds(time) ?? time.wall ?? 0),
  );
  return allowance + (doubt - allowance) * Math.min(1, meanOf(shares) || 0);
}

/** The seconds of wall time that each side may owe to having waited longer for a CPU than the other. */
function excessWaits(times: Pair<RunTime[]>): Pair<number> {
  const queued = mapPair(times, (list) => meanOf(list.map(({ queueing }) => queueing?.seconds ?? 0)));
  const least = Math.min(...both(queued));
  // The waits of several threads overlap, and can add up to more than the wall time.
  return mapPair(queued, (seconds, side) => {
    const wall = meanOf(times[side].map((time) => time.wall ?? 0));
    return seconds > least ? (seconds - least) * Math.min(1, wall / seconds) : 0;
  });
}

function cpuSeconds({ user, system }: RunTime): number | null {
  return user === null || system === null ? null : user + system;
}

/** The kernel knows the sum exactly, and splits it by where its timer ticks fell: a sample, with a sample's error. */
function splitResolution(times: RunTime[]): number {
  const lesser = meanOf(times.map(({ user, system }) => Math.min(user ?? 0, system ?? 0)));
  return 2 * TICK + DEVIATIONS * Math.sqrt((4 * TICK * lesser) / times.length);
}
