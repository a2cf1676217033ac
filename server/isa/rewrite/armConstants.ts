// Writes the pieces of AArch64 assembly that rewrites have in common.

import type { Register } from "../effects";
import { spellNumber } from "./spell";

const HALFWORD = 16;
const ADD_IMMEDIATE_LIMIT = 4096;

export function armName(register: Register, bits: number): string {
  return bits === 64 ? register : register.replace("x", "w");
}

/** Puts any constant in a register. */
export function buildConstant(register: Register, bits: number, value: bigint): string[] {
  const name = armName(register, bits);
  const signed = BigInt.asIntN(bits, value);
  if (BigInt.asIntN(HALFWORD + 1, signed) === signed) return [`mov ${name}, #${spellNumber(signed)}`];
  const [lowest, ...others] = Array.from({ length: bits / HALFWORD }, (_, index) => BigInt(index * HALFWORD))
    .map((shift) => ({ shift, part: BigInt.asUintN(HALFWORD, signed >> shift) }))
    .filter(({ part }) => part !== 0n);
  return [
    `mov ${name}, #${spellNumber(lowest.part << lowest.shift)}`,
    ...others.map(({ shift, part }) => `movk ${name}, #${spellNumber(part)}, lsl #${shift}`),
  ];
}

/** `to = from + offset`, for an offset of up to 24 bits. */
export function addOffset(to: Register, from: Register, offset: number): string[] {
  const size = Math.abs(offset);
  const low = size % ADD_IMMEDIATE_LIMIT;
  return [size - low, low]
    .filter((part) => part !== 0)
    .map(
      (part, index) =>
        `${offset < 0 ? "sub" : "add"} ${to}, ${index === 0 ? from : to}, #${spellNumber(part)}`,
    );
}
