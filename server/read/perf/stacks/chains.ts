// Knows the call chains of samples by their raw bytes, so that callers that were seen before need not be walked again.

import type { SampleLayout } from "../attribute";
import { HALF_FIELD, RECORD_MISC } from "../format";

export const UNKNOWN_CHAIN = 0;

const enum Size {
  /** 16 MiB, or some 100,000 chains of ordinary depth. Any more take the slow way. */
  Words = 1 << 22,
  FirstSlots = 1 << 10,
  /** So few collide that the search is hardly ever mispredicted. */
  SlotsPerChain = 8,
  Mixer = 0x9e3779b1 | 0,
  /** The words of a field. */
  Field = 2,
  /** The head is the number of entries and the mark of a context. As a rule, the sampled address follows it. */
  Head = 2 * Field,
}
/** The words of a chain that is kept. Its times are doubles. */
const enum Kept {
  From,
  Until = 2,
  Callers = 4,
  Hash,
  Event,
  Pid,
  /** The record's `misc`, and in the high half its size. */
  Header,
  RestLength,
  Head,
  Rest = Head + Size.Head,
}
const HEADER = RECORD_MISC / HALF_FIELD;

/** The node of a chain's callers, which holds `from` one time `until` another. */
export interface Callers {
  node: number;
  from: number;
  until: number;
}

/** Two samples of one event and process have the same chain if all after their fixed fields agrees, but for the sampled address. */
export class Chains {
  private readonly kept = new Int32Array(Size.Words);
  private readonly times = new Float64Array(this.kept.buffer);
  /** Each holds a chain, as where it starts in `kept`. */
  private slots = new Int32Array(Size.FirstSlots);
  private used: number = Size.Field;
  private count = 0;
  /** Where these lie in a sample, in words. */
  private readonly head: number;
  private readonly ip: number;
  private readonly pid: number;
  /** The words of the last view's buffer. */
  private view?: DataView;
  private words: Int32Array = new Int32Array();
  private origin = 0;

  constructor({ fixedSize, ip, pid }: SampleLayout) {
    [this.head, this.ip, this.pid] = [fixedSize, ip, pid].map((bytes) => (bytes / HALF_FIELD) | 0);
  }

  /** The chain of the sample from `start` to `end`, if its callers at that `time` are known. */
  find(view: DataView, start: number, end: number, event: number, time: number): number {
    if (!this.canRead(view, start, end)) return UNKNOWN_CHAIN;
    const chain = this.slots[this.slotOf((this.origin + start) >> 2, (this.origin + end) >> 2, event)];
    const holds =
      time >= this.times[(chain + Kept.From) >> 1] && time < this.times[(chain + Kept.Until) >> 1];
    return holds ? chain : UNKNOWN_CHAIN;
  }

  callersOf(chain: number): number {
    return this.kept[chain + Kept.Callers];
  }

  /** Notes the callers of a sound sample, while there is room. */
  add(view: DataView, start: number, end: number, event: number, { node, from, until }: Callers): void {
    if (!this.canRead(view, start, end)) return;
    const [first, last] = [(this.origin + start) >> 2, (this.origin + end) >> 2];
    const slot = this.slotOf(first, last, event);
    const chain = this.slots[slot] || this.keep(first, last, event, slot);
    if (chain === UNKNOWN_CHAIN) return;
    this.kept[chain + Kept.Callers] = node;
    this.times[(chain + Kept.From) >> 1] = from;
    this.times[(chain + Kept.Until) >> 1] = until;
  }

  /** Whether the sample starts on a word, has whole fields, and has a head. */
  private canRead(view: DataView, start: number, end: number): boolean {
    if (view !== this.view) {
      this.view = view;
      this.words = new Int32Array(view.buffer, 0, view.buffer.byteLength >> 2);
      this.origin = view.byteOffset;
    }
    return (
      (((this.origin + start) & 3) | ((end - start) & 7)) === 0 && (end - start) >> 2 >= this.head + Size.Head
    );
  }

  private keep(start: number, end: number, event: number, slot: number): number {
    const { kept, words, used: chain } = this;
    const rest = this.restOf(start, end);
    const next = chain + Kept.Rest + end - rest;
    if (next > kept.length) return UNKNOWN_CHAIN;
    kept[chain + Kept.Hash] = hashOf(words, rest, end, words[start + this.pid]);
    kept[chain + Kept.Event] = event;
    kept[chain + Kept.Pid] = words[start + this.pid];
    kept[chain + Kept.Header] = words[start + HEADER];
    kept[chain + Kept.RestLength] = end - rest;
    kept.set(words.subarray(start + this.head, start + this.head + Size.Head), chain + Kept.Head);
    kept.set(words.subarray(rest, end), chain + Kept.Rest);
    this.used = next;
    this.slots[slot] = chain;
    if (++this.count * Size.SlotsPerChain > this.slots.length) this.grow();
    return chain;
  }

  private grow(): void {
    const slots = new Int32Array(this.slots.length * 2);
    const mask = slots.length - 1;
    for (const chain of this.slots.filter(Boolean)) {
      let slot = this.kept[chain + Kept.Hash] >>> Math.clz32(mask);
      while (slots[slot] !== UNKNOWN_CHAIN) slot = (slot + 1) & mask;
      slots[slot] = chain;
    }
    this.slots = slots;
  }

  private restOf(start: number, end: number): number {
    const { words } = this;
    const own = start + this.head + Size.Head;
    const sampled = start + this.ip;
    const isOwn = own < end && words[own] === words[sampled] && words[own + 1] === words[sampled + 1];
    return isOwn ? own + Size.Field : own;
  }

  /** The slot that holds the chain, or else the free one where it belongs. */
  private slotOf(start: number, end: number, event: number): number {
    const { slots, kept, words } = this;
    const head = start + this.head;
    const pid = words[start + this.pid];
    const rest = this.restOf(start, end);
    const hash = hashOf(words, rest, end, pid);
    const mask = slots.length - 1;
    let slot = hash >>> Math.clz32(mask);
    for (let chain; (chain = slots[slot]) !== UNKNOWN_CHAIN; slot = (slot + 1) & mask) {
      const differences =
        (kept[chain + Kept.Hash] ^ hash) |
        (kept[chain + Kept.Event] ^ event) |
        (kept[chain + Kept.Pid] ^ pid) |
        (kept[chain + Kept.Header] ^ words[start + HEADER]) |
        (kept[chain + Kept.RestLength] ^ (end - rest));
      const isSame =
        differences === 0 &&
        agree(kept, chain + Kept.Head, words, head, head + Size.Head) &&
        agree(kept, chain + Kept.Rest, words, rest, end);
      if (isSame) break;
    }
    return slot;
  }
}

/** The low halves of addresses tell chains apart well enough. */
function hashOf(words: Int32Array, start: number, end: number, seed: number): number {
  let hash = seed;
  for (let word = start; word < end; word = (word + Size.Field) | 0)
    hash = (((hash << 7) | (hash >>> 25)) + Math.imul(words[word], Size.Mixer)) | 0;
  return Math.imul(hash ^ (hash >>> 16), Size.Mixer);
}

function agree(kept: Int32Array, first: number, words: Int32Array, start: number, end: number): boolean {
  let differences = 0;
  for (
    let word = start, own = first;
    word < end;
    word = (word + Size.Field) | 0, own = (own + Size.Field) | 0
  )
    differences |= (kept[own] ^ words[word]) | (kept[(own + 1) | 0] ^ words[(word + 1) | 0]);
  return differences === 0;
}
