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

  count(row: number, record: SpeRecord, records: number): void {
    const { sums } = this;
    const { events, totalLatency, issueLatency, source } = record;
    const isBranch = Number(record.operation === Operation.Branch);
    countMiss(sums, row + Place.L1, events & SpeEvent.l1Miss, events & SpeEvent.l1Access, records);
    countMiss(sums, row + Place.Llc, events & SpeEvent.llcMiss, events & SpeEvent.llcAccess, records);
    countMiss(sums, row + Place.Tlb, events & SpeEvent.tlbMiss, events & SpeEvent.tlbAccess, records);
    countMiss(sums, row + Place.Branch, events & SpeEvent.mispredict, isBranch, records);
    countLatency(sums, row + Place.Total, totalLatency, records);
    countLatency(sums, row + Place.Issue, issueLatency, records);
    countLatency(sums, row + Place.Translation, record.translationLatency, records);
    if (source !== MISSING) sums[row + Place.Sources + source] += records;
    if (totalLatency === MISSING) return;
    sums[row + Math.min(Place.Buckets + 32 - Math.clz32(totalLatency), Place.Sources - 1)] += records;
    if (issueLatency !== MISSING)
      countLatency(sums, row + Place.Execution, Math.max(0, totalLatency - issueLatency), records);
  }

  /** Call it once all is counted. */
  forEach(visit: (module: number, offset: FileOffset, tally: SpeTally) => void): void {
    for (const [module, rows] of this.rowsByModule)
      rows.forEach((row, offset) =>
        visit(module, offset, new SpeTally(this.sums.subarray(row, row + TALLY_SIZE))),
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

function countMiss(sums: Float64Array, place: number, missed: number, tried: number, records: number): void {
  if (missed) sums[place] += records;
  if (missed || tried) sums[place + 1] += records;
}

/** `cycles` is a mean of whole numbers, so rounding gives back their sum. */
function countLatency(sums: Float64Array, place: number, cycles: number, records: number): void {
  if (cycles === MISSING) return;
  sums[place] += Math.round(cycles * records);
  sums[place + 1] += records;
}
