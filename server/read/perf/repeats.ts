// Nearly every sample repeats a recent one: the same thread, event and address, under the same mapping. Such samples
// are only counted here, by their raw fields, which spares them every look-up. An entry is passed on when another
// needs its place. This is the hottest loop that we have.

import type { FileOffset } from "../../base/address";
import type { Activity } from "./activity";
import { ABSENT, type EventAttribute, type SampleLayout } from "./attribute";
import type { Clock } from "./clock";
import { HALF_FIELD, Misc, RECORD_MISC, RecordType } from "./format";
import type { PlaceFinder } from "./places";
import { isLateTick, type SampleCheck } from "./sampleCheck";
import type { SampleSink } from "./samples";
import type { Thread } from "./threads";
import type { TimeWindow } from "./timeWindow";

const enum Table {
  /** Enough for the hot code of a large program. */
  Bits = 14,
  /** An entry is one cache line, seen as 16 integers and as 8 doubles. */
  Integers = 16,
  Doubles = 8,
  Mixer = 0x9e3779b1 | 0,
}
const enum Key {
  AddressLow,
  AddressHigh,
  Pid,
  Tid,
  Id,
  /** The record's `misc`, and in the high half its size. */
  Header,
  /** The last two, after the values. */
  LeastPeriod = 14,
  MostPeriod,
}
const enum Value {
  From = 3,
  Until,
  Samples,
  Period,
}

/** Where an entry's samples go. */
interface Owner {
  event: number;
  thread: Thread;
  module: number;
  offset: FileOffset;
  /** For samples that carry no period of their own. */
  fixedPeriod: number;
}

/** A larger period takes the slow way. */
const MAX_INTEGER = 2 ** 31 - 1;

export class Repeats {
  private readonly values = new Float64Array(Table.Doubles << Table.Bits);
  private readonly keys = new Int32Array(this.values.buffer);
  private readonly owners = new Array<Owner | undefined>(1 << Table.Bits);

  /** Undefined unless all events have the usual fields in the same places, as `perf record` arranges. */
  static suiting(
    attributes: EventAttribute[],
    clock: Clock,
    activity: Activity,
    window: TimeWindow,
    sink: SampleSink,
  ): Repeats | undefined {
    const layout = attributes[0].sample;
    const fields = ["id", "ip", "pid", "time", "period"] as const;
    const isUniform = attributes.every(({ sample }) =>
      fields.every((field) => sample[field] === layout[field]),
    );
    const isComplete = ![layout.ip, layout.pid, layout.time].includes(ABSENT);
    return isUniform && isComplete ? new Repeats(layout, clock, activity, window, sink) : undefined;
  }

  private constructor(
    private readonly layout: SampleLayout,
    private readonly clock: Clock,
    private readonly activity: Activity,
    private readonly window: TimeWindow,
    private readonly sink: SampleSink,
  ) {}

  /** Counts samples for as long as they are repeats, and returns where that ends. */
  countRun(view: DataView, start: number, end: number): number {
    const { keys, values, clock, activity } = this;
    const { id, ip, pid, time, period, fixedSize } = this.layout;
    const hasId = id !== ABSENT;
    const hasPeriod = period !== ABSENT;
    let at = start;
    while (at + fixedSize <= end && view.getInt32(at, true) === (RecordType.Sample as number)) {
      const header = view.getInt32(at + RECORD_MISC, true);
      const next = at + (header >>> 16);
      const address = view.getInt32(at + ip, true);
      const tid = view.getInt32(at + pid + HALF_FIELD, true);
      const source = hasId ? view.getInt32(at + id, true) : 0;
      const home = homeOf(address, tid, source);
      const place = keys[home * Table.Integers + Key.AddressLow] === address ? home : besideOf(home);
      const key = place * Table.Integers;
      const differences =
        (keys[key + Key.AddressLow] ^ address) |
        (keys[key + Key.AddressHigh] ^ view.getInt32(at + ip + HALF_FIELD, true)) |
        (keys[key + Key.Pid] ^ view.getInt32(at + pid, true)) |
        (keys[key + Key.Tid] ^ tid) |
        (keys[key + Key.Id] ^ source) |
        (keys[key + Key.Header] ^ header) |
        (hasId ? view.getInt32(at + id + HALF_FIELD, true) : 0) |
        (hasPeriod ? view.getInt32(at + period + HALF_FIELD, true) : 0);
      const weight = hasPeriod ? view.getInt32(at + period, true) : 0;
      // The sign bit is set if the period lies beyond either end of its range.
      const outside = weight | (weight - keys[key + Key.LeastPeriod]) | (keys[key + Key.MostPeriod] - weight);
      if (differences !== 0 || next > end) break;
      if (outside < 0 && !isLateTick(weight, keys[key + Key.LeastPeriod])) break;
      const value = place * Table.Doubles;
      const now = clock.read(view, at + time);
      // An empty entry holds at no time.
      if (!(now >= values[value + Value.From] && now < values[value + Value.Until])) break;
      activity.note(now);
      values[value + Value.Samples]++;
      values[value + Value.Period] += weight;
      at = next;
    }
    return at;
  }

  /** Makes an entry for later repeats of a sound sample. `found` has just been asked for its address. */
  expect(view: DataView, at: number, owner: Owner, found: PlaceFinder, check: SampleCheck): void {
    const { keys, values } = this;
    const { id, ip, period } = this.layout;
    const address = view.getInt32(at + ip, true);
    const source = id === ABSENT ? 0 : view.getInt32(at + id, true);
    const home = homeOf(address, owner.thread.tid, source);
    const isFree = !this.owners[home] || keys[home * Table.Integers + Key.AddressLow] === address;
    const place = isFree ? home : besideOf(home);
    const key = place * Table.Integers;
    const value = place * Table.Doubles;
    this.passOn(place);
    keys[key + Key.AddressLow] = address;
    keys[key + Key.AddressHigh] = view.getInt32(at + ip + HALF_FIELD, true);
    keys[key + Key.Pid] = owner.thread.pid;
    keys[key + Key.Tid] = owner.thread.tid;
    keys[key + Key.Id] = source;
    keys[key + Key.Header] = view.getInt32(at + RECORD_MISC, true);
    keys[key + Key.LeastPeriod] = period === ABSENT ? 0 : check.leastPeriod;
    keys[key + Key.MostPeriod] = Math.min(check.mostPeriod, MAX_INTEGER);
    values[value + Value.From] = Math.max(found.from, this.window.from);
    values[value + Value.Until] = Math.min(found.until, this.window.until);
    values[value + Value.Samples] = values[value + Value.Period] = 0;
    this.owners[place] = owner;
  }

  flush(): void {
    this.owners.forEach((_, place) => this.passOn(place));
  }

  private passOn(place: number): void {
    const owner = this.owners[place];
    const samples = this.values[place * Table.Doubles + Value.Samples];
    if (!owner || samples === 0) return;
    const { event, thread, module, offset, fixedPeriod } = owner;
    thread.samples += samples;
    const period =
      this.layout.period === ABSENT
        ? samples * fixedPeriod
        : this.values[place * Table.Doubles + Value.Period];
    const isExact = (this.keys[place * Table.Integers + Key.Header] & Misc.exactIp) !== 0;
    if (thread.isChosen) this.sink.add(event, module, offset, period, isExact, samples);
  }
}

/** The second choice, so that two hot addresses with one home do not keep evicting each other. */
function besideOf(home: number): number {
  return home ^ 1;
}

function homeOf(address: number, tid: number, source: number): number {
  return Math.imul(address ^ Math.imul(tid + (source << 16), Table.Mixer), Table.Mixer) >>> (32 - Table.Bits);
}
