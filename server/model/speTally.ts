// The sums of the SPE records, or memory samples, of one instruction, or of any larger piece of code.

import { DATA_SOURCES, type DataSource } from "./dataSource";

export const MISSES = ["l1Miss", "llcMiss", "tlbMiss", "mispredict"] as const;
export type Miss = (typeof MISSES)[number];

/** "execution" is the total less the wait to issue: the part that the operation itself is to blame for. */
export const LATENCIES = ["total", "issue", "execution", "translation"] as const;
export type Latency = (typeof LATENCIES)[number];

/** An amount, and the number of records that could have added to it. Their quotient is a rate or a mean. */
export interface Fraction {
  amount: number;
  records: number;
}

/** The records whose total latency lies between two numbers of cycles, both included. */
export interface LatencyBucket {
  from: number;
  to: number;
  records: number;
}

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
  /** Only while counting: the cycles of the records that have both counters in order, as nearly all do. */
  UsualIssue = 16,
  UsualTotal = 17,
  /** One for each bit length. SPE counts in 16 bits, but a memory sample that met a page fault can be far longer. */
  Buckets = 18,
  Sources = 43,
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

  private fractionAt(place: number): Fraction {
    return { amount: this.sums[place], records: this.sums[place + 1] };
  }
}

export function quotientOf({ amount, records }: Fraction): number {
  return records > 0 ? amount / records : 0;
}
