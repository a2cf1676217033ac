// The table of a `switch`, which on 32-bit Arm lies in the code, just after the jump that uses it.

import { type AddressRange, advance, type ElfAddress } from "../../base/address";
import { alignUp } from "../../base/cursor";
import { WORD_SIZE } from "../aarch64/set";
import type { Instruction } from "../instruction";
import { HALFWORD_SIZE, PC_LEAD } from "./set";

/** The bytes of one function. */
export interface Body extends AddressRange {
  bytes: Buffer;
}

interface Table extends AddressRange {
  cases: ElfAddress[];
}

/** How many instructions before a jump may set it up. */
export const SETUP_LENGTH = 6;
const PC_INDEXED = /^(pc, )?\[pc, \w+(, lsl #[12])?\]$/;
const RANGE_CHECK = /^\w+, #(0x[0-9a-f]+|\d+)$/;

/** `recent` ends with the jump. The table stops at `limit`, at its first case, or where its range check says. */
export function tableAfter(recent: Instruction[], body: Body, limit: number = body.end): Table | undefined {
  const layout = layoutOf(recent);
  if (!layout) return undefined;
  const { start, entrySize } = layout;
  const cases: ElfAddress[] = [];
  let end = Math.min(limit, start + entrySize * caseCount(recent));
  let position = start;
  for (; position + entrySize <= end; position = advance(position, entrySize)) {
    const target = targetOf(body, start, position, entrySize);
    if (target === undefined) break;
    cases.push(target);
    if (target > position) end = Math.min(end, target);
  }
  return cases.length > 0 ? { start, end: alignUp(position, HALFWORD_SIZE) as ElfAddress, cases } : undefined;
}

/** Short of registers, gcc jumps through `lr`, which looks like a return. */
export function isComputed({ transfer, target, operands }: Instruction): boolean {
  return (
    target === undefined &&
    (transfer === "jump" || transfer === "branch" || (transfer === "return" && operands === "lr"))
  );
}

function layoutOf(recent: Instruction[]): { start: ElfAddress; entrySize: number } | undefined {
  const jump = recent[recent.length - 1];
  const { mnemonic, operands, address, size } = jump;
  if (!isComputed(jump)) return undefined;
  if (PC_INDEXED.test(operands)) {
    if (mnemonic.startsWith("ldr")) return { start: advance(address, PC_LEAD.a32), entrySize: WORD_SIZE };
    return {
      start: advance(address, PC_LEAD.thumb),
      entrySize: mnemonic.startsWith("tbb") ? 1 : HALFWORD_SIZE,
    };
  }
  const start = alignUp(address + size, WORD_SIZE) as ElfAddress;
  const isPointedTo = recent.some(
    ({ reference, operands }) => reference === start && !operands.includes("["),
  );
  return isPointedTo ? { start, entrySize: WORD_SIZE } : undefined;
}

/** A narrow entry counts halfwords from the table's start. A word is a distance from there, or else an address. */
function targetOf(body: Body, start: number, position: number, entrySize: number): ElfAddress | undefined {
  const offset = position - body.start;
  const withoutThumbBit = (address: number): number => address - (address % HALFWORD_SIZE);
  const readings =
    entrySize < WORD_SIZE
      ? [start + HALFWORD_SIZE * body.bytes.readUIntLE(offset, entrySize)]
      : [start + body.bytes.readInt32LE(offset), body.bytes.readUInt32LE(offset)].map(withoutThumbBit);
  const isCode = (target: number): boolean =>
    body.start <= target && target < body.end && (target < start || target >= position + entrySize);
  return readings.find(isCode) as ElfAddress | undefined;
}

/** The count comes from `cmp index, #last` and an unsigned condition after it. */
function caseCount(recent: Instruction[]): number {
  const index = recent.findLastIndex(({ mnemonic }) => /^cmp(\.w)?$/.test(mnemonic));
  const last = index < 0 ? undefined : RANGE_CHECK.exec(recent[index].operands)?.[1];
  const isChecked = recent.slice(index + 1).some(({ mnemonic }) => /^(bhi|ldrls)/.test(mnemonic));
  return last !== undefined && isChecked ? Number(last) + 1 : Infinity;
}
