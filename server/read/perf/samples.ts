// The second pass over a recording: turns each sample into (event, module, file offset, period).
// It reads fields in place. Most samples repeat an earlier one, and get no further than `Repeats`.

import type { FileOffset, RuntimeAddress } from "../../base/address";
import { int64At } from "../../base/bits";
import { Activity } from "./activity";
import { KERNEL_PID } from "./addressSpaces";
import { ABSENT, AttributeFlag, type EventAttribute, type SampleLayout } from "./attribute";
import { BranchRecords, recordsAllBranches } from "./branchRecords";
import { DamageTally } from "./damage";
import { CpuMode, FIELD_SIZE, HALF_FIELD, Misc, ReadFormat, RECORD_MISC, SampleField } from "./format";
import { MemorySampleReader } from "./memorySamples";
import type { Metadata } from "./metadata";
import type { PlaceFinder } from "./places";
import { sampleSizeAt, type SampleVisitor } from "./records";
import { Repeats } from "./repeats/samples";
import { MAX_PERIOD, SampleCheck } from "./sampleCheck";
import type { Sideband } from "./sideband";
import type { SpeRecord } from "./spe/record";
import type { StackReader } from "./stacks/reader";
import { NO_ID, type Thread } from "./threads";
import { TimeWindow } from "./timeWindow";

export interface SampleSink {
  /**
   * Some samples at one place, and the sum of their periods. `isExact`: the hardware vouches that this instruction,
   * and not a later one, raised the event.
   */
  add(
    event: number,
    module: number,
    offset: FileOffset,
    period: number,
    isExact: boolean,
    samples: number,
  ): void;
  /** Follows `add` for one ordinary sample. A sink that has it is never given repeats as a sum. */
  addTimed?(
    event: number,
    module: number,
    offset: FileOffset,
    period: number,
    time: number,
    thread: Thread,
  ): void;
  /** Follows `add` at the same place, for an SPE record or a memory sample. */
  addSpe?(module: number, offset: FileOffset, record: SpeRecord, thread: Thread): void;
  /** In place of `addSpe`, for a sink that keeps only sums. */
  tallies?: Tallies;
}

/** The sums of the SPE records, or memory samples, at each place. */
export interface Tallies {
  rowAt(module: number, offset: FileOffset): number;
  /** For several `records`, the latencies are their means, and all of their totals lie in one bucket. */
  count(row: number, record: SpeRecord, records: number): void;
}

const NO_EVENT = -1;
/** Samples with these fields each have something of their own to say, so none is a mere repeat. */
const DETAILS = SampleField.read | SampleField.dataSource | SampleField.branchStack;

export class SampleReader {
  readonly damage = new DamageTally("sample");
  readonly window: TimeWindow;
  readonly activity = new Activity();
  readonly memory = new MemorySampleReader();
  readonly branches?: BranchRecords;

  private readonly attributes: EventAttribute[];
  private readonly checks: SampleCheck[];
  private readonly repeats?: Repeats;
  /** Neighbouring samples nearly always share an event, so the last one is kept. */
  private lastId = 0;
  private lastEvent = 0;
  private isPassedOver = false;
  /** For samples that carry counter values: the last value of each counter, by id and then by thread. */
  private readonly counterValues = new Map<number, Map<number, number>>();

  constructor(
    private readonly metadata: Metadata,
    private readonly sideband: Sideband,
    private readonly places: PlaceFinder,
    private readonly sink: SampleSink,
    sumsRepeats: boolean,
    private readonly stacks?: StackReader,
  ) {
    this.attributes = metadata.attributes;
    this.checks = this.attributes.map((attribute) => new SampleCheck(attribute, !metadata.isContradicted));
    this.window = new TimeWindow(sideband);
    if (this.attributes.some(recordsAllBranches)) this.branches = new BranchRecords(this.attributes);
    const { attributes, activity, window } = this;
    // Samples at one address are no repeats if their times matter.
    if (sumsRepeats && sideband.isTimed && !sideband.threads.times && !sink.addTimed)
      this.repeats = Repeats.suiting({ attributes, clock: sideband.clock, activity, window, sink, stacks });
  }

  readonly visit: SampleVisitor = (view, start, end) => {
    for (let offset = start; ;) {
      if (sampleSizeAt(view, offset, end) === 0) return offset;
      offset = this.repeats?.countRun(view, offset, end) ?? offset;
      const size = sampleSizeAt(view, offset, end);
      if (size === 0) return offset;
      this.read(view, offset, size);
      offset += size;
    }
  };

  get buffer(): Buffer | undefined {
    return this.repeats?.loop.buffer;
  }

  /** Call it after the last sample. */
  finish(): void {
    this.repeats?.finish();
  }

  private read(view: DataView, start: number, size: number): void {
    const event = this.attributes.length === 1 ? 0 : this.eventOf(view, start, size);
    const flaw = event === NO_EVENT ? "event id" : this.checks[event].flawOf(view, start, size);
    if (flaw) return this.damage.add(flaw, size);
    const attribute = this.attributes[event];
    const { sample: layout, sampleType, readFormat, fixedPeriod } = attribute;
    const thread = this.locate(view, start, layout, this.checks[event]);
    const { module, offset } = this.places;
    const before = thread.samples;
    const hasCounters = layout.read !== ABSENT && (readFormat & ReadFormat.id) !== 0;
    this.isPassedOver = this.sideband.threads.passesOver(thread, this.places.time);
    // Counters are running totals, so even those outside the chosen time must be followed.
    if (this.isPassedOver)
      return hasCounters ? this.readCounters(view, start, size, event, thread) : undefined;
    if (thread.isChosen) this.stacks?.read(view, start, size, event, thread.pid, this.places);
    if (thread.isChosen) this.branches?.read(view, start, size, event, this.places);
    if (hasCounters) {
      this.readCounters(view, start, size, event, thread);
    } else {
      const period = layout.period === ABSENT ? fixedPeriod : int64At(view, start + layout.period);
      thread.samples++;
      if (thread.isChosen) this.add(event, period, isExact(view, start), thread);
    }
    const wasAdded = thread.isChosen && thread.samples > before;
    if (!(sampleType & DETAILS))
      this.repeats?.expect(view, start, { event, thread, module, offset }, this.places, this.checks[event]);
    else if (
      sampleType & SampleField.dataSource &&
      wasAdded &&
      this.memory.read(view, start, size, attribute)
    )
      this.addOperation(this.memory.record, thread);
  }

  private addOperation(record: SpeRecord, thread: Thread): void {
    const { module, offset, time } = this.places;
    const { tallies } = this.sink;
    record.time = time;
    tallies?.count(tallies.rowAt(module, offset), record, 1);
    this.sink.addSpe?.(module, offset, record, thread);
  }

  private add(event: number, period: number, isExactSample: boolean, thread: Thread): void {
    const { sink, places } = this;
    sink.add(event, places.module, places.offset, period, isExactSample, 1);
    sink.addTimed?.(event, places.module, places.offset, period, places.time, thread);
    this.stacks?.count(event, period);
  }

  /** Leaves the sample's place in `places`. */
  private locate(view: DataView, start: number, layout: SampleLayout, check: SampleCheck): Thread {
    const { sideband, places } = this;
    const isKernel = (view.getUint16(start + RECORD_MISC, true) & Misc.cpuModeMask) === CpuMode.kernel;
    const address = (layout.ip === ABSENT ? 0 : int64At(view, start + layout.ip)) as RuntimeAddress;
    const pid = layout.pid === ABSENT ? NO_ID : view.getInt32(start + layout.pid, true);
    const tid = layout.pid === ABSENT ? NO_ID : view.getInt32(start + layout.pid + HALF_FIELD, true);
    const isTimed = sideband.isTimed && layout.time !== ABSENT;
    const time = isTimed ? sideband.clock.read(view, start + layout.time) : places.untimed();
    const { times } = sideband.threads;
    const isSound = isTimed && time >= this.window.from && time < this.window.until;
    if (isSound && (!times || (time >= times.start && time < times.end))) this.activity.note(time);
    if (isTimed && !isSound && check.hasTrueTimes) this.window.straySamples++;
    places.find(isKernel ? KERNEL_PID : pid, time, address, isKernel);
    return sideband.threads.get(pid, tid);
  }

  private eventOf(view: DataView, start: number, size: number): number {
    const idOffset = this.attributes[0].sample.id;
    if (idOffset === ABSENT || idOffset + FIELD_SIZE > size) return NO_EVENT;
    const id = int64At(view, start + idOffset);
    if (id !== this.lastId) {
      this.lastId = id;
      this.lastEvent = this.metadata.eventOf(id) ?? NO_EVENT;
    }
    return this.lastEvent;
  }

  /** With `:S`, a sample holds its group's counters. As in perf, each one that moved gives a sample. */
  private readCounters(view: DataView, start: number, size: number, leader: number, thread: Thread): void {
    const { readFormat, flags, sample } = this.attributes[leader];
    const timesSize =
      fieldSize(readFormat, ReadFormat.timeEnabled) + fieldSize(readFormat, ReadFormat.timeRunning);
    const isGroup = (readFormat & ReadFormat.group) !== 0;
    const count = isGroup ? int64At(view, start + sample.read) : 1;
    const first = sample.read + (isGroup ? FIELD_SIZE + timesSize : 0);
    const idOffset = FIELD_SIZE + (isGroup ? 0 : timesSize);
    const stride = idOffset + FIELD_SIZE + fieldSize(readFormat, ReadFormat.lost);
    if (count < 0 || first + count * stride > size) return this.damage.add("size", size);
    // An inherited counter has one id, but a value for each thread.
    const owner = flags & AttributeFlag.inherit ? thread.tid : 0;

    for (let index = 0, entry = start + first; index < count; index++, entry += stride) {
      const id = int64At(view, entry + idOffset);
      const event = this.metadata.eventOf(id);
      const increase = event === undefined ? NaN : this.increaseOf(id, owner, int64At(view, entry));
      // A thread's id may be used again, and its counter then starts anew.
      const isPossible = increase <= MAX_PERIOD && (increase >= 0 || owner !== 0);
      if (!isPossible) this.damage.add(event === undefined ? "event id" : "count", stride);
      if (event === undefined || !isPossible || increase <= 0 || this.isPassedOver) continue;
      thread.samples++;
      if (thread.isChosen) this.add(event, increase, event === leader && isExact(view, start), thread);
    }
  }

  private increaseOf(id: number, thread: number, value: number): number {
    let values = this.counterValues.get(id);
    if (!values) this.counterValues.set(id, (values = new Map<number, number>()));
    const increase = value - (values.get(thread) ?? 0);
    if (value >= 0 && increase <= MAX_PERIOD) values.set(thread, value);
    return increase;
  }
}

function isExact(view: DataView, start: number): boolean {
  return (view.getUint16(start + RECORD_MISC, true) & Misc.exactIp) !== 0;
}

function fieldSize(format: number, field: number): number {
  return format & field ? FIELD_SIZE : 0;
}
