// Latencies in cycles, counted by value so that quantiles need no list of samples.

import { sumBy } from "../base/collections";

/** Smaller values are kept exactly. Larger ones keep this many leading bits, which bounds the memory. */
const EXACT_BITS = 12;

export class Distribution {
  count = 0;
  sum = 0;
  private readonly counts = new Map<number, number>();

  add(cycles: number): void {
    const step = 2 ** Math.max(0, 32 - Math.clz32(cycles) - EXACT_BITS);
    const value = cycles - (cycles % step);
    this.counts.set(value, (this.counts.get(value) ?? 0) + 1);
    this.count++;
    this.sum += cycles;
  }

  /** The least value that at least this share of the samples is at or below. */
  quantile(share: number): number | undefined {
    let seen = 0;
    for (const [value, count] of [...this.counts].sort(([a], [b]) => a - b))
      if ((seen += count) >= share * this.count) return value;
    return undefined;
  }

  /** Both ends are included. */
  countBetween(from: number, to: number): number {
    return sumBy(this.counts, ([value, count]) => (from <= value && value <= to ? count : 0));
  }
}

/** Two buckets to each doubling (4-5, 6-7, 8-11, 12-15…), from the lowest value of any distribution to the highest. */
export function bucketsFor(distributions: Distribution[]): { from: number; to: number }[] {
  const lowest = Math.min(...distributions.flatMap((each) => each.quantile(0) ?? []));
  const highest = Math.max(...distributions.flatMap((each) => each.quantile(1) ?? []));
  const buckets = [];
  for (let from = 0; from <= highest;) {
    const to = from + Math.max(1, 2 ** (30 - Math.clz32(from))) - 1;
    if (to >= lowest) buckets.push({ from, to });
    from = to + 1;
  }
  return buckets;
}
