// The sums of the SPE records, or memory samples, of one instruction, or of any larger piece of code.

import {
  DATA_SOURCES,
  type DataSource,
  type Fraction,
  LATENCIES,
  type Latency,
  type LatencyBucket,
  type Miss,
  MISSES,
  type SpeCounts,
} from "../api/spe";

/** Where each figure lies among the sums. Fractions take two places, in the order of the lists above. */
export const enum Place {
  L1 = 0,
  Llc = 2,
  Tlb = 4,
  Branch = 6,
  Total = 8,
  Issue = 10,
  Execution = 12,
  Translation = 14,
  /** One for each bit length. SPE counts in 16 bits, but a memory sample that met a page fault can be far longer. */
  Buckets = 16,
  Sources = 41,
}
export const TALLY_SIZE = Place.Sources + DATA_SOURCES.length;

export class SpeTally {
  constructor(private readonly sums: Float64Array = new Float64Array(TALLY_SIZE)) {}

  add(other: SpeTally): void {
    for (let index = 0; index < this.sums.length; index++) this.sums[index] += other.sums[index];
  }

  /** Misses out of the accesses to that cache, or mispredictions out of branches. */
  misses(kind: Miss): Fraction {
    return this.fractionAt(Place.L1 + 2 * MISSES.indexOf(kind));
  }

  /** Cycles, over the records that have that counter. */
  latency(kind: Latency): Fraction {
    return this.fractionAt(Place.Total + 2 * LATENCIES.indexOf(kind));
  }

  loadsFrom(source: DataSource): number {
    return this.sums[Place.Sources + DATA_SOURCES.indexOf(source)];
  }

  /** Buckets that double in width, from the first that has records to the last. */
  histogram(): LatencyBucket[] {
    const buckets = Array.from(this.sums.subarray(Place.Buckets, Place.Sources), (records, bits) => ({
      from: (1 << bits) >> 1,
      to: (1 << bits) - 1,
      records,
    }));
    const isUsed = ({ records }: LatencyBucket): boolean => records > 0;
    return buckets.slice(buckets.findIndex(isUsed), buckets.findLastIndex(isUsed) + 1);
  }

  counts(): SpeCounts {
    const byKind = <K extends string>(kinds: readonly K[], of: (kind: K) => Fraction): Record<K, Fraction> =>
      Object.fromEntries(kinds.map((kind) => [kind, of(kind)])) as Record<K, Fraction>;
    return {
      misses: byKind(MISSES, (kind) => this.misses(kind)),
      latencies: byKind(LATENCIES, (kind) => this.latency(kind)),
      sources: DATA_SOURCES.map((source) => ({ source, loads: this.loadsFrom(source) })).filter(
        ({ loads }) => loads > 0,
      ),
      histogram: this.histogram(),
    };
  }

  private fractionAt(place: number): Fraction {
    return { amount: this.sums[place], records: this.sums[place + 1] };
  }
}
