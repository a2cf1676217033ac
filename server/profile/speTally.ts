// The sums of the SPE records, or memory samples, of one instruction, or of any larger piece of code.

import type { Tallies } from "../perf/samples";
import { DATA_SOURCES, type DataSource } from "../perf/spe/cores";
import { MISSING, Operation, SpeEvent, type SpeRecord } from "../perf/spe/record";
import type { FileOffset } from "../support/address";
import { getOrCreate } from "../support/collections";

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
const enum Place {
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
const TALLY_SIZE = Place.Sources + DATA_SOURCES.length;
const INITIAL_TALLIES = 4096;

/** The tallies of many addresses while they are counted. In one array, reaching a tally follows no pointers. */
export class TallyRows implements Tallies {
  private sums = new Float64Array(TALLY_SIZE * INITIAL_TALLIES);
  private end = 0;
  /** All events at an address share its tally. */
  private readonly rowsByModule = new Map<number, Map<FileOffset, number>>();

  /** Where the row of a place starts. */
  rowAt(module: number, offset: FileOffset): number {
    return getOrCreate(getOrCreate(this.rowsByModule, module, newRows), offset, this.addRow);
  }

  count(row: number, record: SpeRecord): void {
    const { sums } = this;
    const { events, totalLatency, issueLatency, source } = record;
    if (events & SpeEvent.anyAccess) countAccess(sums, row, events);
    if (events & SpeEvent.mispredict) sums[row + Place.Branch]++;
    if (events & SpeEvent.mispredict || record.operation === Operation.Branch) sums[row + Place.Branch + 1]++;
    countLatency(sums, row + Place.Translation, record.translationLatency);
    if (source !== MISSING) sums[row + Place.Sources + source]++;
    if (totalLatency !== MISSING)
      sums[row + Math.min(Place.Buckets + 32 - Math.clz32(totalLatency), Place.Sources - 1)]++;
    if (issueLatency === MISSING || totalLatency < issueLatency) return countUnusual(sums, row, record);
    sums[row + Place.UsualIssue] += issueLatency;
    sums[row + Place.UsualTotal] += totalLatency;
  }

  /** Call it once all is counted. */
  forEach(visit: (module: number, offset: FileOffset, tally: SpeTally) => void): void {
    for (const [module, rows] of this.rowsByModule)
      rows.forEach((row, offset) =>
        visit(module, offset, settled(this.sums.subarray(row, row + TALLY_SIZE))),
      );
  }

  private readonly addRow = (): number => {
    if (this.end === this.sums.length) {
      const old = this.sums;
      this.sums = new Float64Array(old.length * 2);
      this.sums.set(old);
    }
    return (this.end += TALLY_SIZE) - TALLY_SIZE;
  };
}

function newRows(): Map<FileOffset, number> {
  return new Map();
}

function countUnusual(sums: Float64Array, row: number, { totalLatency, issueLatency }: SpeRecord): void {
  countLatency(sums, row + Place.Total, totalLatency);
  countLatency(sums, row + Place.Issue, issueLatency);
  if (totalLatency !== MISSING && issueLatency !== MISSING) countLatency(sums, row + Place.Execution, 0);
}

/** Moves the sums of the usual records into the fractions. They are those in the buckets that are not counted yet. */
function settled(sums: Float64Array): SpeTally {
  let records = -sums[Place.Total + 1];
  for (let bucket: number = Place.Buckets; bucket < (Place.Sources as number); bucket++)
    records += sums[bucket];
  sums[Place.Total] += sums[Place.UsualTotal];
  sums[Place.Issue] += sums[Place.UsualIssue];
  sums[Place.Execution] += sums[Place.UsualTotal] - sums[Place.UsualIssue];
  for (const place of [Place.Total, Place.Issue, Place.Execution]) sums[place + 1] += records;
  return new SpeTally(sums.fill(0, Place.UsualIssue, Place.Buckets));
}

function countAccess(sums: Float64Array, row: number, events: number): void {
  countMiss(sums, row + Place.L1, events & SpeEvent.l1Miss, events & SpeEvent.l1Access);
  countMiss(sums, row + Place.Llc, events & SpeEvent.llcMiss, events & SpeEvent.llcAccess);
  countMiss(sums, row + Place.Tlb, events & SpeEvent.tlbMiss, events & SpeEvent.tlbAccess);
}

function countMiss(sums: Float64Array, place: number, missed: number, tried: number): void {
  if (missed) sums[place]++;
  if (missed || tried) sums[place + 1]++;
}

function countLatency(sums: Float64Array, place: number, cycles: number): void {
  if (cycles === MISSING) return;
  sums[place] += cycles;
  sums[place + 1]++;
}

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
