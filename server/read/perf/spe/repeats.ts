// As with samples, nearly every SPE record is at a recent one's address, under the same mapping. ../repeats/spe.c sums those by
// address and kind, with no look-up, and each sum then goes to its tally as one record that stands for many.

import type { FileOffset } from "../../../base/address";
import type { PlaceFinder } from "../places";
import type { Tallies } from "../samples";
import type { CounterClock } from "./counterClock";
import { operationOf } from "./packets";
import { MISSING, SpeRecord } from "./record";
import type { Span } from "./schedule";
import type { Thread } from "../threads";
import { Loop, TOO_LARGE } from "../repeats/loop";

/** ../repeats/spe.c describes these. */
interface Exports {
  setOwner(pid: number, context: number, from: number, until: number): void;
  setAnchor(high: number, low: number, time: number, fraction: number, tick: number): void;
  expectSite(address: number, isKernel: boolean, from: number, until: number, row: number): void;
  countRun(start: number, limit: number): number;
  runLength(): number;
  flush(): void;
}

/** Gets the mean of some records at one place, which are alike but for their latencies. */
type Receiver = (module: number, offset: FileOffset, mean: SpeRecord, records: number) => void;

export class SpeRepeats {
  readonly loop: Loop<Exports>;
  private readonly placesByRow = new Map<number, { module: number; offset: FileOffset }>();
  private readonly mean = new SpeRecord();
  /** Whose records are expected. */
  private thread?: Thread;

  constructor(
    private readonly tallies: Tallies,
    private readonly clock: CounterClock | undefined,
    receive: Receiver,
  ) {
    const { mean, placesByRow } = this;
    this.loop = new Loop("spe", {
      passOnRecords(row, records, operation, subclass, events, source, issue, total, translation) {
        mean.operation = operationOf(operation, subclass);
        mean.events = events;
        mean.dataSource = source;
        mean.issueLatency = issue / records;
        mean.totalLatency = total / records;
        mean.translationLatency = translation === MISSING ? MISSING : translation / records;
        const place = placesByRow.get(row);
        if (place) receive(place.module, place.offset, mean, records);
      },
    });
  }

  /** Counts the records that start before `limit` for as long as they are repeats, and returns where that ends. */
  countRun(view: DataView, start: number, limit: number): number {
    const { loop, thread } = this;
    if (!thread || start >= limit) return start;
    const base = loop.addressOf(view);
    if (base === TOO_LARGE) return start;
    const end = loop.exports.countRun(base + start, base + limit) - base;
    thread.samples += loop.exports.runLength();
    return end;
  }

  /** Prepares for more records of a thread, and for repeats of this one. `found` has just been asked for its address. */
  expect(record: SpeRecord, owner: Span & { thread: Thread }, found: PlaceFinder): void {
    const { exports } = this.loop;
    const { context, timestampHigh, time } = record;
    const clock = timestampHigh === MISSING ? undefined : this.clock;
    this.thread = owner.thread;
    if (clock) {
      const { high, low, time, fraction } = clock.anchor;
      exports.setOwner(owner.thread.pid, context, owner.from, owner.until);
      exports.setAnchor(high, low, time, fraction, clock.nanosecondsPerTick);
    } else {
      exports.setOwner(owner.thread.pid, context, -Infinity, Infinity);
      exports.setAnchor(timestampHigh, 0, time, 0, 0);
    }
    const { module, offset, from, until } = found;
    const row = this.tallies.rowAt(module, offset);
    this.placesByRow.set(row, { module, offset });
    exports.expectSite(record.pc, record.exceptionLevel > 0, from, until, row);
  }

  /** What was known of the thread that runs holds no longer. */
  forgetThread(): void {
    this.thread = undefined;
  }

  flush(): void {
    this.loop.exports.flush();
  }
}
