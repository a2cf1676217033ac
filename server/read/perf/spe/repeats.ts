// As with samples, nearly every SPE record is at a recent one's address, under the same mapping. Such a record goes
// straight to that address's tally, with no look-up. An entry's count is passed on when another needs its place.

import type { FileOffset } from "../../../base/address";
import type { PlaceFinder } from "../places";
import type { SampleSink, Tallies } from "../samples";
import type { SpeRecord } from "./record";

/** An entry is one cache line. An empty one holds at no time. */
const enum Entry {
  Pc,
  Space,
  From,
  Until,
  Row,
  Records,
  Module,
  Offset,
  Size,
}
const enum Table {
  /** Enough for the hot code of a large program. */
  Bits = 14,
  Mixer = 0x9e3779b1 | 0,
}

export class SpeRepeats {
  private readonly entries = new Float64Array(Entry.Size << Table.Bits);

  constructor(
    private readonly event: number,
    private readonly period: number,
    private readonly places: PlaceFinder,
    private readonly sink: SampleSink,
    private readonly tallies: Tallies,
  ) {}

  /** `pid` is that of the address space that the record's PC lies in. */
  add(record: SpeRecord, pid: number): void {
    const { entries } = this;
    const { pc, time } = record;
    const space = pid * 2 + (record.exceptionLevel > 0 ? 1 : 0);
    const at = (Math.imul(pc + space, Table.Mixer) >>> (32 - Table.Bits)) * Entry.Size;
    const isSame = entries[at + Entry.Pc] === pc && entries[at + Entry.Space] === space;
    if (!(isSame && time >= entries[at + Entry.From] && time < entries[at + Entry.Until]))
      this.replace(at, record, pid, space);
    entries[at + Entry.Records]++;
    this.tallies.count(entries[at + Entry.Row] | 0, record);
  }

  flush(): void {
    for (let at = 0; at < this.entries.length; at += Entry.Size)
      if (this.entries[at + Entry.Records] > 0) this.passOn(at);
  }

  private replace(at: number, { pc, time, exceptionLevel }: SpeRecord, pid: number, space: number): void {
    const { entries, places } = this;
    if (entries[at + Entry.Records] > 0) this.passOn(at);
    places.find(pid, time, pc, exceptionLevel > 0);
    entries[at + Entry.Pc] = pc;
    entries[at + Entry.Space] = space;
    entries[at + Entry.From] = places.from;
    entries[at + Entry.Until] = places.until;
    entries[at + Entry.Row] = this.tallies.rowAt(places.module, places.offset);
    entries[at + Entry.Module] = places.module;
    entries[at + Entry.Offset] = places.offset;
  }

  private passOn(at: number): void {
    const { entries } = this;
    const records = entries[at + Entry.Records];
    const offset = entries[at + Entry.Offset] as FileOffset;
    this.sink.add(this.event, entries[at + Entry.Module], offset, records * this.period, true, records);
    entries[at + Entry.Records] = 0;
  }
}
