// Knows the call chains of samples by a 64-bit hash of their raw bytes, so that callers that were seen before need not
// be walked again. Comparing the bytes too would double the time to read a recording. Even among the most chains that
// are kept, the chance that two share a hash is one in 500 million.

import type { SampleLayout } from "../attribute";
import { FIELD_SIZE, HALF_FIELD, RECORD_MISC } from "../format";

export const UNKNOWN_CHAIN = -1;

const enum Size {
  FirstBits = 10,
  /** 16 MiB, for 262,144 chains. Any more take the slow way. */
  MostBits = 19,
  /** A slot is seen as 8 integers and as 4 doubles. */
  Integers = 8,
  Doubles = 4,
  /** A chain's head is the number of its entries and the mark of a context. As a rule, the sampled address follows. */
  Head = 2 * FIELD_SIZE,
}
const enum Key {
  Low,
  High,
  IsUsed,
  Callers,
}
const enum Time {
  From = 2,
  Until,
}
/** Odd constants with well-mixed bits, one for each half of the hash. */
const enum Mixer {
  Low = 0x9e3779b1 | 0,
  High = 0x85ebca6b | 0,
}

/** The node of a chain's callers, which holds `from` one time `until` another. */
export interface Callers {
  node: number;
  from: number;
  until: number;
}

/** Two samples of one event and process have the same chain if all after their fixed fields agrees, but for the sampled address. */
export class Chains {
  private bits: number = Size.FirstBits;
  private times = new Float64Array(Size.Doubles << Size.FirstBits);
  private keys = new Int32Array(this.times.buffer);
  private count = 0;
  /** The hash of the last sample. */
  private low = 0;
  private high = 0;

  constructor(private readonly layout: SampleLayout) {}

  /** The chain of the sample from `start` to `end`, if its callers at that `time` are known. */
  find(view: DataView, start: number, end: number, event: number, time: number): number {
    if (!this.hash(view, start, end, event)) return UNKNOWN_CHAIN;
    const slot = this.slotOf(this.low, this.high);
    const at = slot * Size.Doubles;
    // A free slot holds at no time.
    return time >= this.times[at + Time.From] && time < this.times[at + Time.Until] ? slot : UNKNOWN_CHAIN;
  }

  callersOf(chain: number): number {
    return this.keys[chain * Size.Integers + Key.Callers];
  }

  /** Notes the callers of a sound sample, while there is room. */
  add(view: DataView, start: number, end: number, event: number, { node, from, until }: Callers): void {
    if (this.isHalfFull && this.bits < (Size.MostBits as number)) this.grow();
    if (!this.hash(view, start, end, event)) return;
    const slot = this.slotOf(this.low, this.high);
    const key = slot * Size.Integers;
    if (!this.keys[key + Key.IsUsed]) {
      if (this.isHalfFull) return;
      this.count++;
    }
    this.keys.set([this.low, this.high, 1, node], key);
    this.times.set([from, until], slot * Size.Doubles + Time.From);
  }

  private get isHalfFull(): boolean {
    return this.count * 2 >= 1 << this.bits;
  }

  /** False unless the sample has whole fields, and a head. */
  private hash(view: DataView, start: number, end: number, event: number): boolean {
    const { fixedSize, ip, pid } = this.layout;
    const own = start + fixedSize + Size.Head;
    if (own > end || (end - start) % FIELD_SIZE !== 0) return false;
    const hasOwn =
      own < end &&
      view.getInt32(own, true) === view.getInt32(start + ip, true) &&
      view.getInt32(own + HALF_FIELD, true) === view.getInt32(start + ip + HALF_FIELD, true);
    const skipped = hasOwn ? own : end;
    let low = Math.imul(view.getInt32(start + pid, true), Mixer.High) + event;
    let high = Math.imul(view.getInt32(start + RECORD_MISC, true), Mixer.Low) + Number(hasOwn);
    for (let at = start + fixedSize; at < end; at += FIELD_SIZE) {
      if (at === skipped) continue;
      const first = view.getInt32(at, true);
      const second = view.getInt32(at + HALF_FIELD, true);
      const mixed = Math.imul(low ^ first, Mixer.Low);
      low = (((mixed << 15) | (mixed >>> 17)) + high) | 0;
      high = Math.imul((high ^ second) + mixed, Mixer.High);
      high = (high << 13) | (high >>> 19);
    }
    this.low = low;
    this.high = high;
    return true;
  }

  /** The slot that holds the hash, or else the free one where it belongs. */
  private slotOf(low: number, high: number): number {
    const { keys, bits } = this;
    for (let slot = Math.imul(low, Mixer.Low) >>> (32 - bits); ; slot = (slot + 1) & ((1 << bits) - 1)) {
      const key = slot * Size.Integers;
      if (((keys[key + Key.Low] ^ low) | (keys[key + Key.High] ^ high)) === 0 || !keys[key + Key.IsUsed])
        return slot;
    }
  }

  private grow(): void {
    const old = this.keys;
    this.times = new Float64Array(Size.Doubles << ++this.bits);
    this.keys = new Int32Array(this.times.buffer);
    for (let key = 0; key < old.length; key += Size.Integers) {
      if (!old[key + Key.IsUsed]) continue;
      const slot = this.slotOf(old[key + Key.Low], old[key + Key.High]);
      this.keys.set(old.subarray(key, key + Size.Integers), slot * Size.Integers);
    }
  }
}
