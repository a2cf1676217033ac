// Adds up samples by (module, file offset, event). Memory follows distinct addresses, not samples.
// An open-addressed table in one typed array takes samples several times faster than a Map.

import type { FileOffset } from "../base/address";
import { getOrCreate } from "../base/collections";
import { UserError } from "../base/errors";
import { Cost } from "../model/cost";
import { MAX_EVENTS } from "../read/perf/metadata";
import type { SampleSink } from "../read/perf/samples";
import type { EventSum } from "./eventSums";
import { attachTally } from "./speEvents";
import { TallyRows } from "./tallyRows";

/** The fields of a slot. A key of 0 marks a free one. */
const enum Slot {
  Key,
  Offset,
  Samples,
  Period,
}
const enum SlotSize {
  Bits = 2,
  Fields = 1 << Bits,
}

/** Sampled addresses, counted once for each event, and those times the number of events. A browser has under a million. */
const MAX_SLOTS = 2 ** 22;
const MAX_CELLS = 2 ** 26;
const INITIAL_BITS = 14;
/** Odd constants with well-mixed bits, for multiplicative hashing. */
const enum Mixer {
  Offset = 0x9e3779b1 | 0,
  Key = 0x85ebca6b | 0,
}

export class SiteCounter implements SampleSink {
  /** By event: how many samples the hardware marked as exact. */
  readonly exactSamples = new Float64Array(MAX_EVENTS);
  readonly sampledEvents = new Set<number>();
  readonly tallies = new TallyRows();
  private bits = INITIAL_BITS;
  private slots = new Float64Array(SlotSize.Fields << INITIAL_BITS);
  private used = 0;

  add(
    event: number,
    module: number,
    offset: FileOffset,
    period: number,
    isExact: boolean,
    samples: number,
  ): void {
    const slot = this.slotFor(module * MAX_EVENTS + event + 1, offset);
    this.slots[slot + Slot.Samples] += samples;
    this.slots[slot + Slot.Period] += period;
    if (isExact) this.exactSamples[event] += samples;
  }

  /** The cost at each offset, by module index. */
  costs(eventCount: number, sums: EventSum[]): Map<number, Map<FileOffset, Cost>> {
    if (this.used * eventCount > MAX_CELLS) throw tooManyAddresses();
    const modules = new Map<number, Map<FileOffset, Cost>>();
    const { slots } = this;
    for (let slot = 0; slot < slots.length; slot += SlotSize.Fields) {
      const key = slots[slot + Slot.Key] - 1;
      if (key < 0) continue;
      const offsets = getOrCreate(modules, Math.floor(key / MAX_EVENTS), () => new Map<FileOffset, Cost>());
      const cost = getOrCreate(offsets, slots[slot + Slot.Offset] as FileOffset, () => new Cost(eventCount));
      cost.samples[key % MAX_EVENTS] = slots[slot + Slot.Samples];
      cost.periods[key % MAX_EVENTS] = slots[slot + Slot.Period];
      cost.sampleCount += slots[slot + Slot.Samples];
      for (const { index, parts } of sums) {
        if (!parts.includes(key % MAX_EVENTS)) continue;
        cost.samples[index] += slots[slot + Slot.Samples];
        cost.periods[index] += slots[slot + Slot.Period];
      }
    }
    this.tallies.forEach((module, offset, tally) => {
      const cost = modules.get(module)?.get(offset);
      if (cost) attachTally(cost, tally);
    });
    return modules;
  }

  private slotFor(key: number, offset: number): number {
    const { slots } = this;
    const hash = Math.imul(offset ^ Math.imul(key, Mixer.Key), Mixer.Offset) >>> (32 - this.bits);
    let slot = hash * SlotSize.Fields;
    for (; slots[slot + Slot.Key] !== 0; slot = (slot + SlotSize.Fields) & (slots.length - 1)) {
      if (slots[slot + Slot.Offset] === offset && slots[slot + Slot.Key] === key) return slot;
    }
    if (this.used * 2 >= 1 << this.bits) {
      this.grow();
      return this.slotFor(key, offset);
    }
    this.used++;
    this.sampledEvents.add((key - 1) % MAX_EVENTS);
    slots[slot + Slot.Key] = key;
    slots[slot + Slot.Offset] = offset;
    return slot;
  }

  private grow(): void {
    if (this.used >= MAX_SLOTS) throw tooManyAddresses();
    const old = this.slots;
    this.slots = new Float64Array(SlotSize.Fields << ++this.bits);
    this.used = 0;
    for (let slot = 0; slot < old.length; slot += SlotSize.Fields) {
      if (old[slot + Slot.Key] === 0) continue;
      const moved = this.slotFor(old[slot + Slot.Key], old[slot + Slot.Offset]);
      this.slots[moved + Slot.Samples] = old[slot + Slot.Samples];
      this.slots[moved + Slot.Period] = old[slot + Slot.Period];
    }
  }
}

function tooManyAddresses(): UserError {
  return new UserError(
    "The recording is over the limit of 4 million sampled addresses, or fewer with many events. Narrow it with --pid, or record less.",
  );
}
