import { formatShare } from "../base/text";
import { SpeTally } from "./speTally";

/** Fewer samples than this say little about how they are spread, so no share of them is shown. */
export const ENOUGH_SAMPLES = 20;

/** What something cost, by event index. Counts are as measured, and never rewritten. */
export class Cost {
  readonly samples: number[];
  /** The events that those samples stand for. With a frequency, each sample has its own period. */
  readonly periods: number[];
  /** Of all recorded events. An SPE record counts once, however many columns it adds to. */
  sampleCount = 0;
  /** Set where there are SPE records. */
  spe: SpeTally | undefined = undefined;

  constructor(eventCount: number) {
    this.samples = new Array<number>(eventCount).fill(0);
    this.periods = this.samples.slice();
  }

  static sum(eventCount: number, items: Iterable<{ cost: Cost }>): Cost {
    const total = new Cost(eventCount);
    for (const { cost } of items) total.add(cost);
    return total;
  }

  add(other: Cost): void {
    this.sampleCount += other.sampleCount;
    if (other.spe) (this.spe ??= new SpeTally()).add(other.spe);
    for (let event = 0; event < this.samples.length; event++) {
      this.samples[event] += other.samples[event];
      this.periods[event] += other.periods[event];
    }
  }

  /** Whether the parts of this can be given as shares. */
  hasEnough(event: number): boolean {
    return this.samples[event] >= ENOUGH_SAMPLES;
  }

  /** From 0 to 1, weighted by period as in perf. */
  shareOf(whole: Cost, event: number): number {
    return whole.periods[event] > 0 ? this.periods[event] / whole.periods[event] : 0;
  }
}

/** A percentage. Of too few samples it would claim more than is known, so it is their count: "3/7". */
export function formatPart(part: Cost, whole: Cost, event: number, decimals?: number): string {
  return whole.hasEnough(event)
    ? formatShare(part.shareOf(whole, event), decimals)
    : `${part.samples[event]}/${whole.samples[event]}`;
}

/** Sorts by one event; what ties is sorted by its samples of any event. */
export function hottestFirst<T extends { cost: Cost }>(items: readonly T[], event: number): T[] {
  return items.toSorted(
    (a, b) => b.cost.periods[event] - a.cost.periods[event] || b.cost.sampleCount - a.cost.sampleCount,
  );
}
