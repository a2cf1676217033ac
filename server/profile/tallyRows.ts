// Counts SPE records and memory samples into tallies, while a recording is read.

import type { FileOffset } from "../base/address";
import { getOrCreate } from "../base/collections";
import { Place, SpeTally, TALLY_SIZE } from "../model/speTally";
import type { Tallies } from "../read/perf/samples";
import { MISSING, Operation, SpeEvent, type SpeRecord } from "../read/perf/spe/record";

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
