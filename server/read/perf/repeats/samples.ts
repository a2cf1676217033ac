// Nearly every sample repeats a recent one: the same thread, event and address, under the same mapping. samples.c only
// counts those, which spares them every look-up. Where samples have stacks, their callers must be known too.

import type { FileOffset } from "../../../base/address";
import { type Activity, SLOT_BITS } from "../activity";
import { ABSENT, type EventAttribute } from "../attribute";
import type { Clock } from "../clock";
import { Misc, SampleField } from "../format";
import type { PlaceFinder } from "../places";
import type { SampleCheck } from "../sampleCheck";
import type { SampleSink } from "../samples";
import { hasStacks, type StackReader } from "../stacks/reader";
import type { Thread } from "../threads";
import type { TimeWindow } from "../timeWindow";
import { Loop, TOO_LARGE } from "./loop";

/** samples.c describes these. */
interface Exports {
  configure(...layoutAndSlotBits: number[]): void;
  setOrigin(high: number): void;
  countRun: (start: number, end: number) => number;
  countRunWithStacks: (start: number, end: number) => number;
  expectSite(
    at: number,
    event: number,
    place: number,
    chain: number,
    from: number,
    until: number,
    leastPeriod: number,
    mostPeriod: number,
    fixedPeriod: number,
  ): number;
  expectCallers(at: number, event: number, callers: number, from: number, until: number): void;
  finish(): void;
}

/** Where a site's samples go. */
interface Owner {
  event: number;
  thread: Thread;
  module: number;
  offset: FileOffset;
}

interface Reading {
  attributes: EventAttribute[];
  clock: Clock;
  activity: Activity;
  window: TimeWindow;
  sink: SampleSink;
  stacks?: StackReader;
}

const NO_STACK = -1;
/** A larger period takes the slow way. */
const MAX_SUMMED_PERIOD = 2 ** 32 - 1;

export class Repeats {
  readonly loop: Loop<Exports>;
  private readonly count: Exports["countRun"];
  private readonly owners = new Map<number, Owner>();

  /** Undefined unless all events have the usual fields in the same places, as `perf record` arranges. */
  static suiting(reading: Reading): Repeats | undefined {
    const { attributes, stacks } = reading;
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
        ({ sampleType, sample }) =>
          !(sampleType & SampleField.userStack) && sample.fixedSize === layout.fixedSize,
      );
    const isSuited = isUniform && isComplete && (!stacks || hasPlainChains);
    return isSuited ? new Repeats(reading) : undefined;
  }

  private constructor(private readonly reading: Reading) {
    const { attributes, activity, stacks } = reading;
    this.loop = new Loop("samples", {
      passOnSite: (site, misc, samples, period) => this.passOn(site, misc, samples, period),
      passOnStack: (event, place, callers, samples, period) =>
        stacks?.table.add(event, stacks.table.nodeUnder(callers, place), period, samples),
      noteActivity: (time) => activity.note(time),
    });
    const { id, ip, pid, time, period, fixedSize } = attributes[0].sample;
    this.loop.exports.configure(id, ip, pid, time, period, fixedSize, SLOT_BITS);
    this.count = this.loop.exports[stacks ? "countRunWithStacks" : "countRun"];
  }

  /** Counts samples for as long as they are repeats, and returns where that ends. */
  countRun(view: DataView, start: number, end: number): number {
    const base = this.loop.addressOf(view);
    return base === TOO_LARGE ? start : this.count(base + start, base + end) - base;
  }

  /** Prepares for later repeats of a sound sample. `found` has just been asked for its address. */
  expect(view: DataView, at: number, owner: Owner, found: PlaceFinder, check: SampleCheck): void {
    const { attributes, clock, window, stacks } = this.reading;
    const { event, thread } = owner;
    const { sample, fixedPeriod } = attributes[event];
    const [least, fixed] = sample.period === ABSENT ? [0, fixedPeriod] : [check.leastPeriod, 0];
    const isCountable = Number.isFinite(found.time) && fixed >= 0 && fixed <= MAX_SUMMED_PERIOD;
    const base = this.loop.addressOf(view);
    if (!isCountable || base === TOO_LARGE) return;
    const { exports } = this.loop;
    const hasStack = stacks !== undefined && thread.isChosen && stacks.hasRead;
    const callers = hasStack ? stacks.lastCallers() : undefined;
    if (callers) exports.expectCallers(base + at, event, callers.node, callers.from, callers.until);
    exports.setOrigin(clock.originHigh);
    const site = exports.expectSite(
      base + at,
      event,
      hasStack ? stacks.builder.stack[0] : NO_STACK,
      hasStacks(attributes[event]) ? sample.fixedSize : 0,
      Math.max(found.from, window.from),
      Math.min(found.until, window.until),
      least,
      Math.min(check.mostPeriod, MAX_SUMMED_PERIOD),
      fixed,
    );
    this.owners.set(site, owner);
  }

  finish(): void {
    this.loop.exports.finish();
  }

  private passOn(site: number, misc: number, samples: number, period: number): void {
    const { event, thread, module, offset } = this.owners.get(site) as Owner;
    thread.samples += samples;
    if (thread.isChosen)
      this.reading.sink.add(event, module, offset, period, (misc & Misc.exactIp) !== 0, samples);
  }
}
