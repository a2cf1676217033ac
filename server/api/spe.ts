// What Arm SPE records, or memory samples from PEBS or IBS, say about some code.

/**
 * Where a load's data came from. "fillBuffer" is x86's word for a line that was already on its way. "unnamed" is a code
 * whose meaning on that core we do not know.
 */
export const DATA_SOURCES = [
  ...["l1", "l2", "peer", "cluster", "systemCache", "peerCluster", "remote", "dram"],
  "fillBuffer",
  "unnamed",
] as const;
export type DataSource = (typeof DATA_SOURCES)[number];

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

export interface SpeCounts {
  /** Misses out of the accesses to that cache, or mispredictions out of branches. */
  misses: Record<Miss, Fraction>;
  /** Cycles, over the records that have that counter. */
  latencies: Record<Latency, Fraction>;
  /** The sources that served some load, in the order of `DATA_SOURCES`. */
  sources: { source: DataSource; loads: number }[];
  histogram: LatencyBucket[];
}

/** A rate or a mean, which does not add up as counts do. */
export type Ratio = { name: string } & ({ unit: "rate"; of: Miss } | { unit: "cycles"; of: Latency });

export function fractionOf(ratio: Ratio, { misses, latencies }: SpeCounts): Fraction {
  return ratio.unit === "rate" ? misses[ratio.of] : latencies[ratio.of];
}

export function quotientOf({ amount, records }: Fraction): number {
  return records > 0 ? amount / records : 0;
}
