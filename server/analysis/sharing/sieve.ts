// Picks out, in a fixed amount of memory, the cache lines that more than one thread uses.
//
// A streaming program touches more lines than could be kept. Each line hashes to a small set of slots, and each set is a
// Space-Saving summary: a newcomer takes over the slot of least weight, and that weight too. So a line that has more
// than its set's mean weight per slot is never lost, in whatever order its accesses come.

import { TWO_TO_32 } from "../../base/bits";

export interface Candidate {
  space: number;
  /** Its position in the space, divided by the size of a line. */
  line: number;
  /** Whether a store or a peer hit was seen. An atomic can pass for a load, so the others count too. */
  seemsWritten: boolean;
  /** The weight that it has gained since it last got its slot. */
  weight: number;
}

const SET_BITS = 15;
const WAYS = 8;
/** A peer hit is what we look for, so it keeps a line in its slot as long as this many other accesses would. */
const PEER_HIT_WEIGHT = 16;

/** The fields of a slot. A free one has no weight. */
const Field = { line: 0, space: 1, weight: 2, inherited: 3, user: 4, flags: 5 } as const;
const SLOT_SIZE = 6;
const Flag = { shared: 1, written: 2 } as const;
/** Odd constants with well-mixed bits, for multiplicative hashing. */
const MIXERS = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35];

export class LineSieve {
  private readonly slots: Float64Array;

  constructor(private readonly setBits = SET_BITS) {
    this.slots = new Float64Array((WAYS * SLOT_SIZE) << setBits);
  }

  /** `user` is any number that tells one thread from another. */
  add(space: number, line: number, user: number, isStore: boolean, isPeerHit: boolean): void {
    const { slots } = this;
    const slot = this.slotFor(space, line, user);
    slots[slot + Field.weight] += isPeerHit ? PEER_HIT_WEIGHT : 1;
    if (slots[slot + Field.user] !== user) slots[slot + Field.flags] |= Flag.shared;
    if (isStore || isPeerHit) slots[slot + Field.flags] |= Flag.written;
  }

  /** The lines that had several users, those most likely to be contended first. */
  candidates(): Candidate[] {
    const { slots } = this;
    const found: Candidate[] = [];
    for (let slot = 0; slot < slots.length; slot += SLOT_SIZE) {
      const flags = slots[slot + Field.flags];
      if (!(flags & Flag.shared)) continue;
      found.push({
        space: slots[slot + Field.space],
        line: slots[slot + Field.line],
        seemsWritten: (flags & Flag.written) !== 0,
        weight: slots[slot + Field.weight] - slots[slot + Field.inherited],
      });
    }
    return found.sort((a, b) => Number(b.seemsWritten) - Number(a.seemsWritten) || b.weight - a.weight);
  }

  private slotFor(space: number, line: number, user: number): number {
    const { slots } = this;
    const mixed = line ^ Math.imul(line / TWO_TO_32, MIXERS[1]) ^ Math.imul(space, MIXERS[2]);
    const first = (Math.imul(mixed, MIXERS[0]) >>> (32 - this.setBits)) * WAYS * SLOT_SIZE;
    let lightest = first;
    for (let slot = first; slot < first + WAYS * SLOT_SIZE; slot += SLOT_SIZE) {
      const weight = slots[slot + Field.weight];
      if (slots[slot + Field.line] === line && slots[slot + Field.space] === space && weight > 0) return slot;
      if (weight < slots[lightest + Field.weight]) lightest = slot;
    }
    slots[lightest + Field.line] = line;
    slots[lightest + Field.space] = space;
    slots[lightest + Field.inherited] = slots[lightest + Field.weight];
    slots[lightest + Field.user] = user;
    slots[lightest + Field.flags] = 0;
    return lightest;
  }
}
