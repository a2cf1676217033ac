// Each kind of SPE packet header, and the bits that tell it. The other bits hold an index or the payload's size.
// This file imports nothing, so the bundler can write these values into the hot loops.

export const PADDING = 0x00;
export const END = 0x01;
export const TIMESTAMP = 0x71;

export const TWO_BIT_INDEX_MASK = 0xfc;
export const EXTENDED = 0x20;
export const OPERATION = 0x48;
export const CONTEXT = 0x64;

/** The first of each run is index 0. */
export const THREE_BIT_INDEX_MASK = 0xf8;
export const TOTAL = 0x98;
export const ISSUE = 0x99;
export const TRANSLATION = 0x9a;
export const PC = 0xb0;
export const BRANCH_TARGET = 0xb1;
export const VIRTUAL = 0xb2;
export const PHYSICAL = 0xb3;

export const ANY_SIZE_MASK = 0xcf;
export const EVENTS = 0x42;
export const DATA_SOURCE = 0x43;

const FIRST_WITH_PAYLOAD = 0x40;
const SIZE_SHIFT = 4;

export function payloadSizeOf(header: number): number {
  return header < FIRST_WITH_PAYLOAD ? 0 : 1 << ((header >> SIZE_SHIFT) & 3);
}
