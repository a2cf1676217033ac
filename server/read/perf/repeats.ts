// Nearly every sample repeats a recent one: the same thread, event and address, under the same mapping. Such samples
// are only counted here, by their raw fields, which spares them every look-up. An entry is passed on when another
// needs its place. Where samples have stacks, their callers must be known too. This is the hottest loop that we have.

import type { FileOffset } from "../../base/address";
import type { Activity } from "./activity";
import { ABSENT, type EventAttribute, type SampleLayout } from "./attribute";
import type { Clock } from "./clock";
import { HALF_FIELD, Misc, RECORD_MISC, RecordType, SampleField } from "./format";
import type { PlaceFinder } from "./places";
import { isLateTick, type SampleCheck } from "./sampleCheck";
import type { SampleSink } from "./samples";
import { Chains, UNKNOWN_CHAIN } from "./stacks/chains";
import { hasStacks, type StackReader } from "./stacks/reader";
import { StackTally } from "./stacks/tally";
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
  /** The record's `misc`, and in the high half its size, which is left out where it has a stack. */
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

const enum Leaf {
  Place,
  Event,
  FixedPeriod,
  Size,
}
const NO_STACK = -1;
const MISC_BITS = 0xffff;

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
  private readonly stacks?: { reader: StackReader; chains: Chains; tally: StackTally };
  /** By entry, if its samples have stacks: their own place in the table of stacks, their event, and a fixed period or 0. */
  private readonly leaves = new Int32Array(Leaf.Size << Table.Bits).fill(NO_STACK);

  /** Undefined unless all events have the usual fields in the same places, as `perf record` arranges. */
  static suiting(
    attributes: EventAttribute[],
    clock: Clock,
    activity: Activity,
    window: TimeWindow,
    sink: SampleSink,
    stacks: StackReader | undefined,
  ): Repeats | undefined {
    const layout = attributes[0].sample;
    const fields = ["id", "ip", "pid", "time", "period"] as const;
    const isUniform = attributes.every(({ sample }) =>
      fields.every((field) => sample[field] === layout[field]),
    );
    const isComplete = ![layout.ip, layout.pid, layout.time].includes(ABSENT);
    // No two copies of a stack are alike.
    const hasPlainChains = attributes
      .filter(hasStacks)
      .every(
        ({ sampleType, sample, fixedPeriod }) =>
          !(sampleType & SampleField.userStack) &&
          sample.fixedSize === layout.fixedSize &&
          (sample.period !== ABSENT || fixedPeriod <= MAX_INTEGER),
      );
    return isUniform && isComplete && (!stacks || hasPlainChains)
      ? new Repeats(layout, clock, activity, window, sink, stacks)
      : undefined;
  }

  private constructor(
    private readonly layout: SampleLayout,
    private readonly clock: Clock,
    private readonly activity: Activity,
    private readonly window: TimeWindow,
    private readonly sink: SampleSink,
    reader: StackReader | undefined,
  ) {
    this.stacks = reader && { reader, chains: new Chains(layout), tally: new StackTally(reader.table) };
  }

  /** Counts samples for as long as they are repeats, and returns where that ends. */
  countRun(view: DataView, start: number, end: number): number {
    const { keys, values, clock, activity, stacks, leaves } = this;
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
      const hasStack = stacks !== undefined && leaves[place * Leaf.Size + Leaf.Place] !== NO_STACK;
      const differences =
        (keys[key + Key.AddressLow] ^ address) |
        (keys[key + Key.AddressHigh] ^ view.getInt32(at + ip + HALF_FIELD, true)) |
        (keys[key + Key.Pid] ^ view.getInt32(at + pid, true)) |
        (keys[key + Key.Tid] ^ tid) |
        (keys[key + Key.Id] ^ source) |
        (keys[key + Key.Header] ^ (hasStack ? header & MISC_BITS : header)) |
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
      if (hasStack && !this.countStack(view, at, next, place * Leaf.Size, now, weight)) break;
      activity.note(now);
      values[value + Value.Samples]++;
      values[value + Value.Period] += weight;
      at = next;
    }
    return at;
  }

  /** False if the sample's callers are not known. */
  private countStack(
    view: DataView,
    at: number,
    end: number,
    leaf: number,
    time: number,
    period: number,
  ): boolean {
    const { stacks, leaves } = this;
    const event = leaves[leaf + Leaf.Event];
    const chain = stacks?.chains.find(view, at, end, event, time) ?? UNKNOWN_CHAIN;
    if (!stacks || chain === UNKNOWN_CHAIN) return false;
    stacks.tally.add(
      event,
      leaves[leaf + Leaf.Place],
      stacks.chains.callersOf(chain),
      period + leaves[leaf + Leaf.FixedPeriod],
    );
    return true;
  }

  /** Makes an entry for later repeats of a sound sample. `found` has just been asked for its address. */
  expect(view: DataView, at: number, owner: Owner, found: PlaceFinder, check: SampleCheck): void {
    const { keys, values, stacks } = this;
    const { id, ip, period } = this.layout;
    const header = view.getInt32(at + RECORD_MISC, true);
    const hasStack = stacks !== undefined && owner.thread.isChosen && stacks.reader.hasRead;
    const callers = hasStack ? stacks.reader.lastCallers() : undefined;
    if (callers) stacks?.chains.add(view, at, at + (header >>> 16), owner.event, callers);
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
    keys[key + Key.Header] = hasStack ? header & MISC_BITS : header;
    keys[key + Key.LeastPeriod] = period === ABSENT ? 0 : check.leastPeriod;
    keys[key + Key.MostPeriod] = Math.min(check.mostPeriod, MAX_INTEGER);
    values[value + Value.From] = Math.max(found.from, this.window.from);
    values[value + Value.Until] = Math.min(found.until, this.window.until);
    values[value + Value.Samples] = values[value + Value.Period] = 0;
    this.owners[place] = owner;
    this.leaves[place * Leaf.Size + Leaf.Place] = hasStack ? stacks.reader.builder.stack[0] : NO_STACK;
    this.leaves[place * Leaf.Size + Leaf.Event] = owner.event;
    this.leaves[place * Leaf.Size + Leaf.FixedPeriod] = period === ABSENT ? owner.fixedPeriod : 0;
  }

  flush(): void {
    this.owners.forEach((_, place) => this.passOn(place));
    this.stacks?.tally.flush();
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
