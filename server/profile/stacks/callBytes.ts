// Whether code ends with a call, from its bytes alone. It is asked of every return address, so it decodes nothing.

import { Machine } from "../../read/binary/elf";

/** In bytes, without prefixes: x86's call through a base, an index and a displacement. */
export const LONGEST_CALL = 7;

const X86 = { direct: 0xe8, directSize: 5, indirect: 0xff, operationMask: 0x38, call: 0x10 } as const;
const A64_WORD = 4;
/** Masks and values of `bl`, and of `blr` with its authenticating forms. */
const A64_CALLS = [
  [0xfc000000, 0x94000000],
  [0xfefff000, 0xd63f0000],
];

/** It errs toward true, which it also gives for other machines. */
export function endsWithCall(code: Buffer, machine: number): boolean {
  if (machine === Machine.aarch64) {
    const word = code.length < A64_WORD ? 0 : code.readUInt32LE(code.length - A64_WORD);
    return A64_CALLS.some(([mask, value]) => (word & mask) >>> 0 === value);
  }
  if (machine !== Machine.x86_64 || code.at(-X86.directSize) === X86.direct) return true;
  return code.some((byte, at) => byte === X86.indirect && (code[at + 1] & X86.operationMask) === X86.call);
}
