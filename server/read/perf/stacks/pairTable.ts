// Numbers pairs of numbers from 0, in the order that they are first seen. It makes no object for a pair.

export const FULL = -1;
const INITIAL_BITS = 10;
/** Odd constants with well-mixed bits, for multiplicative hashing. */
const MIXERS = [0x9e3779b1, 0x85ebca6b] as const;

export class PairTable {
  size = 0;
  /** By id. The first is a 32-bit integer, and the second any whole number. */
  firsts = new Int32Array(1 << INITIAL_BITS);
  seconds = new Float64Array(1 << INITIAL_BITS);
  /** Each holds an id plus 1, or 0 if it is free. At least half are free. */
  private slots = new Int32Array(2 << INITIAL_BITS);

  /** `FULL` for a new pair, once the table holds `limit` of them. */
  idOf(first: number, second: number, limit = Infinity): number {
    const slot = this.slotOf(first, second);
    if (this.slots[slot] !== 0) return this.slots[slot] - 1;
    if (this.size >= limit) return FULL;
    const id = this.size++;
    this.firsts[id] = first;
    this.seconds[id] = second;
    this.slots[slot] = id + 1;
    if (this.size === this.firsts.length) this.grow();
    return id;
  }

  private slotOf(first: number, second: number): number {
    const { slots, firsts, seconds } = this;
    const mask = slots.length - 1;
    let slot = Math.imul(second ^ Math.imul(first, MIXERS[1]), MIXERS[0]) >>> Math.clz32(mask);
    for (let id; (id = slots[slot] - 1) >= 0; slot = (slot + 1) & mask) {
      if (firsts[id] === first && seconds[id] === second) break;
    }
    return slot;
  }

  private grow(): void {
    const { firsts, seconds, size } = this;
    (this.firsts = new Int32Array(size * 2)).set(firsts);
    (this.seconds = new Float64Array(size * 2)).set(seconds);
    this.slots = new Int32Array(size * 4);
    for (let id = 0; id < size; id++) this.slots[this.slotOf(firsts[id], seconds[id])] = id + 1;
  }
}
