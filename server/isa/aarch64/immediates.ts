// Which constants fit in an AArch64 instruction.

const ADD_LIMIT = 1n << 12n;
const UNSCALED_LIMIT = 256;
const SCALED_LIMIT = 4096;
const PAIR_LIMIT = 64;

/** Twelve bits, which may be shifted left by twelve. */
export function isAddImmediate(value: bigint): boolean {
  return value >= 0n && (value < ADD_LIMIT || (value % ADD_LIMIT === 0n && value / ADD_LIMIT < ADD_LIMIT));
}

/** What `and`, `orr` and `eor` take: one run of ones, rotated within an element that repeats. */
export function isBitmaskImmediate(value: bigint, bits: number): boolean {
  let element = BigInt.asUintN(bits, value).toString(2).padStart(bits, "0");
  while (element.length > 1 && element === element.slice(element.length / 2).repeat(2))
    element = element.slice(element.length / 2);
  const risingEdges = (element + element[0]).split("01").length - 1;
  return risingEdges === 1;
}

/** Whether `ldr` and `str` can encode the offset. */
export function isScaledOffset(offset: number, bytes: number): boolean {
  return offset >= 0 && offset % bytes === 0 && offset / bytes < SCALED_LIMIT;
}

/** Whether `ldur`, `stur` and a pre- or post-index can encode the offset. */
export function isUnscaledOffset(offset: number): boolean {
  return offset >= -UNSCALED_LIMIT && offset < UNSCALED_LIMIT;
}

/** Whether `ldp` and `stp` can encode the offset. `bytes` is the size of one register's data. */
export function isPairOffset(offset: number, bytes: number): boolean {
  return offset % bytes === 0 && offset / bytes >= -PAIR_LIMIT && offset / bytes < PAIR_LIMIT;
}
