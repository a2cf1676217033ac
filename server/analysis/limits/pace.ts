// A loop's measured cycles beside what the core could do. With no gap between them nothing stalls, and a wide gap is
// both the sign of a stall and the measure of what a fix can save.

import type { Pace, Range } from "../../api/explain";
import { slowdownOf } from "../diagnosis";
import type { Region } from "./region";

/** These are ratios of measured to estimated cycles. Another thread on the same core can add half, and a newer core can halve a latency. */
const RATIOS = { noStall: 1.4, near: { least: 0.5, most: 1.8 } };
const LEAST_MISPREDICTED_CYCLES = 2;
/** A fix can beat the estimate by this much, since a loop that no longer stalls is often vectorised too. */
const WINDFALL = 1.5;
/** The low end of a gain is at most this many times below its high end. */
const WIDEST_RANGE = 3.9;
/** Something else takes over before a loop is this many times as fast. */
const MOST_SPEED_UP = 14;

export function paceOf({ diagnosis, estimated }: Region): Pace | undefined {
  const { trips, measuredCycles: cycles } = diagnosis ?? {};
  const estimatedCycles = (slowdownOf(estimated) ?? 0) >= 1 ? estimated?.estimate.cycles : undefined;
  return (trips ?? cycles) ? { trips, cycles, estimatedCycles } : undefined;
}

/** Whether it is too fast for misses or mispredictions to matter. */
export function hasNoStall({ estimated }: Region): boolean {
  return (slowdownOf(estimated) ?? Infinity) <= RATIOS.noStall;
}

/** Whether an iteration loses too few cycles for a wrong guess to be frequent. Taken branches alone cost that much. */
export function isTooQuickToMispredict({ estimated }: Region): boolean {
  const slowdown = slowdownOf(estimated) ?? Infinity;
  return (slowdown - 1) * (estimated?.estimate.cycles ?? 1) < LEAST_MISPREDICTED_CYCLES;
}

export function isNearEstimate({ estimated }: Region): boolean {
  const slowdown = slowdownOf(estimated) ?? Infinity;
  return slowdown >= RATIOS.near.least && slowdown <= RATIOS.near.most;
}

/** Whether most of its time goes to something that its estimate leaves out. */
export function isStalled({ estimated }: Region): boolean {
  return estimated?.causes.includes("measured-stall") ?? false;
}

/** What removing a stall would save. Undefined unless one was measured. */
export function savingOfStall(region: Region): Range | undefined {
  return isStalled(region) ? savingUpTo(slowdownOf(region.estimated) ?? 1) : undefined;
}

/** For a fix that would make a region `speedUp` times as fast, if it reached the estimate. */
export function savingUpTo(speedUp: number): Range {
  const most = Math.min(MOST_SPEED_UP, WINDFALL * speedUp);
  const least = Math.max(most / WIDEST_RANGE, Math.cbrt(Math.min(speedUp, most)));
  return { low: 1 - 1 / least, high: 1 - 1 / most };
}
