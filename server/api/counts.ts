// What some code cost, as it was measured. Each array has a place for every event, at that event's `index`.

import { formatShare } from "../base/text";
import type { SpeCounts } from "./spe";

/** Fewer samples than this say little about how they are spread, so no share of them is shown. */
export const ENOUGH_SAMPLES = 20;

export interface Counts extends EventCounts {
  /** The number of samples of all recorded events. An SPE record counts once, however many events it adds to. */
  sampleCount: number;
  /** Set where there are SPE records or memory samples. */
  spe?: SpeCounts;
}

interface EventCounts {
  samples: number[];
  /** The events that those samples stand for. With a frequency, each sample has its own period. */
  periods: number[];
}

/** Whether its parts can be given as shares. */
export function hasEnough(whole: EventCounts, event: number): boolean {
  return whole.samples[event] >= ENOUGH_SAMPLES;
}

/** From 0 to 1, weighted by period as in perf. */
export function shareOf(part: EventCounts, whole: EventCounts, event: number): number {
  return whole.periods[event] > 0 ? part.periods[event] / whole.periods[event] : 0;
}

/** A percentage. Of too few samples it would claim more than is known, so it is their count: "3/7". */
export function formatPart(part: EventCounts, whole: EventCounts, event: number, decimals?: number): string {
  return hasEnough(whole, event)
    ? formatShare(shareOf(part, whole, event), decimals)
    : `${part.samples[event]}/${whole.samples[event]}`;
}
