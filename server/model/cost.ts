import { type Counts, hasEnough, shareOf } from "../api/counts";
import { SpeTally } from "./speTally";

/** What something cost, by event index. Counts are as measured, and never rewritten. */
export class Cost {
  readonly samples: number[];
  /** The events that those samples stand for. With a frequency, each sample has its own period. */
  readonly periods: number[];
  /** The number of samples of all recorded events. An SPE record counts once, however many columns it adds to. */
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

  hasEnough(event: number): boolean {
    return hasEnough(this, event);
  }

  shareOf(whole: Cost, event: number): number {
    return shareOf(this, whole, event);
  }

  /** As a plain value, which shares this one's arrays. */
  counts(): Counts {
    return {
      samples: this.samples,
      periods: this.periods,
      sampleCount: this.sampleCount,
      spe: this.spe?.counts(),
    };
  }
}

/** Sorts by one event; what ties is sorted by its samples of any event. */
export function hottestFirst<T extends { cost: Cost }>(items: readonly T[], event: number): T[] {
  return items.toSorted(
    (a, b) => b.cost.periods[event] - a.cost.periods[event] || b.cost.sampleCount - a.cost.sampleCount,
  );
}
