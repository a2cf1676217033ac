// Where functions and PLT stubs start in 32-bit Arm code, which has no `.eh_frame` to say so.

import { advance, type ElfAddress } from "../../base/address";
import { sumBy } from "../../base/collections";
import { alignUp } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import { FIRST_WIDE_HALFWORD, type Mode } from "../../isa/arm/set";
import { type ElfFile, isCodeSection, type Section, SectionType } from "./elf";
import type { Stub } from "./linkage";
import type { Routine } from "./symbols";

const WORD = 4;
const HALFWORD = 2;
const A32_PC_LEAD = 8;
const INDEX_ENTRY_SIZE = 8;
const ALWAYS = 0xe;
/** The top five bits of data processing, loads and stores with no condition. */
const COMMON_A32 = 0b11100;
/** Evidence of A32 code: among `words` words in a row, `common` must be common instructions, of at least `kinds` kinds. */
const A32_EVIDENCE = { words: 7, common: 5, kinds: 3 };
/** What is shorter, before A32 code, is more likely to be its beginning. */
const LEAST_THUMB_BYTES = 16;

/**
 * The stretches between `named` functions, cut at each entry of `.ARM.exidx` and at each place that is called.
 * The index alone is not enough: C code has no entries by default, and linkers merge those that are alike.
 */
export function findArmRoutines(elf: ElfFile, named: Routine[]): Routine[] {
  const sections = elf.sections.filter(
    (section) => isCodeSection(section) && section.type !== SectionType.noBits,
  );
  if (sumBy(sections, ({ size }) => size) > elf.file.size) throw new DamageError("its sections overlap");
  const modes = new Map<number, Mode | undefined>();
  for (const { start, end } of [...sections, ...named]) modes.set(start, undefined).set(end, undefined);
  for (const start of indexedStarts(elf)) modes.set(start, undefined);
  for (const section of sections) {
    for (const target of armCalls(elf.contentsOf(section), section.start))
      if (elf.codeSectionAt(target))
        modes.set(target - (target % HALFWORD), target % HALFWORD === 1 ? "thumb" : "a32");
  }
  const starts = [...modes.keys()].sort((a, b) => a - b) as ElfAddress[];
  return starts.slice(0, -1).flatMap((start, index): Routine[] => {
    const section = elf.codeSectionAt(start);
    if (!section || section.type === SectionType.noBits) return [];
    const routine = { start, end: starts[index + 1], symbols: [], mode: modes.get(start) };
    const code = elf.contentsOf(section).subarray(0, routine.end - section.start);
    const change =
      routine.mode === "a32" ? undefined : firstA32In(code, alignUp(start, WORD) - section.start);
    const middle = advance(section.start, change ?? 0);
    if (change === undefined || middle < start + LEAST_THUMB_BYTES) return [routine];
    return [
      { ...routine, end: middle },
      { ...routine, start: middle, mode: "a32" },
    ];
  });
}

/**
 * Finds A32 code that no call leads to, such as the C library's `memcpy` amid Thumb. Its commonest instructions start
 * with 0xe0 to 0xe7. In Thumb only short branches do, and a row of those has at most two such bytes.
 */
function firstA32In(code: Buffer, from: number): number | undefined {
  const topByte = (at: number): number => code[at + WORD - 1];
  for (let at = from; at + A32_EVIDENCE.words * WORD <= code.length; at += WORD) {
    if (topByte(at) >> 3 !== COMMON_A32) continue;
    const common = Array.from({ length: A32_EVIDENCE.words }, (_, index) =>
      topByte(at + index * WORD),
    ).filter((byte) => byte >> 3 === COMMON_A32);
    if (common.length < A32_EVIDENCE.common || new Set(common).size < A32_EVIDENCE.kinds) continue;
    while (at > from && topByte(at - WORD) >> 4 === ALWAYS) at -= WORD;
    return at;
  }
  return undefined;
}

/** Each entry begins with the distance to its function, in 31 bits. */
function* indexedStarts(elf: ElfFile): Generator<number> {
  const section = elf.section(".ARM.exidx");
  if (!section) return;
  const index = elf.contentsOf(section);
  for (let at = 0; at + INDEX_ENTRY_SIZE <= index.length; at += INDEX_ENTRY_SIZE)
    yield section.start + at + (((index.readInt32LE(at) << 1) >> 1) & ~1);
}

/** The targets of `bl` and `blx`, with bit 0 set for Thumb. Modes are not known, so the code is read in both. */
export function* armCalls(code: Buffer, start: ElfAddress): Generator<number> {
  const looksA32 = (at: number): boolean =>
    at >= 0 && at + WORD <= code.length && code[at + WORD - 1] >> 4 === ALWAYS;
  const isAmidA32 = (at: number): boolean =>
    [-2, -1, 1, 2].filter((step) => looksA32(at + step * WORD)).length >= 3;
  for (let at = 0; at + WORD <= code.length; at += WORD) {
    const word = code.readInt32LE(at);
    const target = at + A32_PC_LEAD + ((word << 8) >> 6);
    if (word >>> 24 === 0xeb && isAmidA32(at) && (looksA32(target) || target < 0)) yield start + target;
    // `blx` keeps the halfword bit of its distance in bit 24.
    if (word >>> 25 === 0x7d && isAmidA32(at)) yield start + target + ((word >>> 23) & HALFWORD) + 1;
  }
  for (
    let at = 0;
    at + WORD <= code.length;
    at += code.readUInt16LE(at) >= FIRST_WIDE_HALFWORD ? WORD : HALFWORD
  ) {
    const [first, second] = [code.readUInt16LE(at), code.readUInt16LE(at + HALFWORD)];
    if (first >> 11 !== 0b11110 || second >> 14 !== 0b11 || isAmidA32(at - (at % WORD))) continue;
    const target = start + at + WORD + thumbDistance(first, second);
    const staysThumb = (second & 0x1000) !== 0;
    if (staysThumb) yield target + 1;
    else if (second % 2 === 0) yield target - (target % WORD);
  }
}

/** The sign, then J1 and J2 (each inverted unless the sign is set), then 10 and 11 bits, in halfwords. */
function thumbDistance(first: number, second: number): number {
  const sign = (first >> 10) & 1;
  const upper = (bit: number): number => ((second >> bit) & 1) ^ sign ^ 1;
  return (
    ((sign << 31) >> 7) |
    (upper(13) << 23) |
    (upper(11) << 22) |
    ((first & 0x3ff) << 12) |
    ((second & 0x7ff) << 1)
  );
}

/** The top 20 bits of each. The rest is an immediate. */
const ADD_IP_PC = 0xe28fc;
const ADD_IP_IP = 0xe28cc;
const LDR_PC_IP = 0xe5bcf;
/** lld's stub for a distant table: `ldr ip, [pc, #4]`, `add ip, ip, pc`, `ldr pc, [ip]` and the distance. */
const FAR_STUB = Buffer.from("04c09fe50fc08ce000f09ce5", "hex");
/** `bx pc`, which lets Thumb code branch to the stub after it. */
const THUMB_VENEER = 0x4778;

export function findArmStubs(section: Section, code: Buffer): Stub[] {
  const stubs: Stub[] = [];
  for (let at = 0; at + WORD <= code.length; at += WORD) {
    const found = readStub(code, at);
    if (!found) continue;
    const start = advance(section.start, at);
    const slot = ((start + found.distance) >>> 0) as ElfAddress;
    if (at >= WORD && code.readUInt16LE(at - WORD) === THUMB_VENEER)
      stubs.push({ start: advance(start, -WORD), end: start, slot });
    stubs.push({ start, end: advance(start, found.size), slot });
  }
  return stubs;
}

/** `distance` is from the stub to its slot. */
function readStub(code: Buffer, start: number): { distance: number; size: number } | undefined {
  const wordAt = (at: number): number => (at + WORD <= code.length ? code.readUInt32LE(at) : 0);
  if (FAR_STUB.equals(code.subarray(start, start + FAR_STUB.length)))
    return { distance: WORD + A32_PC_LEAD + wordAt(start + FAR_STUB.length), size: FAR_STUB.length + WORD };
  if (wordAt(start) >>> 12 !== ADD_IP_PC) return undefined;
  let distance = A32_PC_LEAD;
  let at = start;
  do distance += rotatedImmediate(wordAt(at));
  while (wordAt((at += WORD)) >>> 12 === ADD_IP_IP);
  if (wordAt(at) >>> 12 !== LDR_PC_IP) return undefined;
  return { distance: distance + (wordAt(at) & 0xfff), size: at + WORD - start };
}

/** Eight bits, rotated right by twice the four above them. */
function rotatedImmediate(word: number): number {
  const [value, rotation] = [word & 0xff, (word >> 7) & 0x1e];
  return ((value >>> rotation) | (value << (32 - rotation))) >>> 0;
}
