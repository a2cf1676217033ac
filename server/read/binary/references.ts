// Finds the code that may lead to an address, from its bytes alone, which is far quicker than disassembling a whole
// program. On x86 any byte could start an instruction, so some finds are false: only disassembly can confirm one.

import type { ElfAddress } from "../../base/address";
import { type ElfFile, isCodeSection, isLoadedSection, Machine, type Section, SectionType } from "./elf";
import { adrpTarget } from "./linkage";

const A64_WORD = 4;
/** The top ten bits of a 64-bit `add` of an unshifted constant. */
const A64_ADD = 0b1001000100;
const A64_BLR = { mask: 0xfefff000, value: 0xd63f0000 };
const X86_INDIRECT = { opcode: 0xff, mask: 0x38, call: 0x10 };

/** Places that may branch to one of `targets`, call it, or take its address. */
export function placesReferringTo(elf: ElfFile, targets: Set<number>): ElfAddress[] {
  const scan = elf.machine === Machine.aarch64 ? aarch64References : x86References;
  return codeOf(elf).flatMap((section) =>
    scan(elf.contentsOf(section), section.start, targets),
  ) as ElfAddress[];
}

/** Places that may call through a register or memory. */
export function placesCallingIndirectly(elf: ElfFile): ElfAddress[] {
  const places: number[] = [];
  for (const section of codeOf(elf)) {
    const code = elf.contentsOf(section);
    const step = elf.machine === Machine.aarch64 ? A64_WORD : 1;
    for (let at = 0; at + step <= code.length; at += step) {
      const isCall =
        step === A64_WORD
          ? (code.readUInt32LE(at) & A64_BLR.mask) >>> 0 === A64_BLR.value
          : code[at] === X86_INDIRECT.opcode && (code[at + 1] & X86_INDIRECT.mask) === X86_INDIRECT.call;
      if (isCall) places.push(section.start + at);
    }
  }
  return places as ElfAddress[];
}

/** Whether a table holds the address: one of virtual functions, of relocations, or of exported symbols. */
export function isStoredInData(elf: ElfFile, address: ElfAddress): boolean {
  const word = Buffer.alloc(8);
  word.writeBigInt64LE(BigInt(address));
  return elf.sections.some(
    (section) =>
      isLoadedSection(section) &&
      !isCodeSection(section) &&
      section.type !== SectionType.noBits &&
      elf.contentsOf(section).includes(word),
  );
}

function codeOf(elf: ElfFile): Section[] {
  return elf.sections.filter((section) => isCodeSection(section) && section.type !== SectionType.noBits);
}

/** A distance of one byte or four ends its instruction. Code at a fixed address can also hold the address itself. */
function x86References(code: Buffer, start: number, targets: Set<number>): number[] {
  const [lowest, highest] = [Math.min(...targets), Math.max(...targets)];
  const isTarget = (address: number): boolean =>
    address >= lowest && address <= highest && targets.has(address);
  const places: number[] = [];
  for (let at = 0, last4 = 0; at < code.length; at++) {
    last4 = (last4 >>> 8) | (code[at] << 24);
    const next = start + at + 1;
    if (isTarget(next + last4) || isTarget(next + (last4 >> 24)) || isTarget(last4)) places.push(next - 1);
  }
  return places;
}

function aarch64References(code: Buffer, start: number, targets: Set<number>): number[] {
  const places: number[] = [];
  const pages = new Array<number>(32).fill(NaN);
  for (let at = 0; at + A64_WORD <= code.length; at += A64_WORD) {
    const [word, here] = [code.readUInt32LE(at), start + at];
    const page = adrpTarget(word, here);
    if (page !== undefined) pages[word & 31] = page;
    const isAdd = word >>> 22 === A64_ADD;
    const target = isAdd ? pages[(word >>> 5) & 31] + ((word >>> 10) & 0xfff) : here + a64Distance(word);
    if (targets.has(target)) places.push(here);
  }
  return places;
}

function a64Distance(word: number): number {
  if ((word & 0x7c000000) === 0x14000000) return ((word << 6) >> 6) * A64_WORD; // b and bl
  const wide = ((word << 8) >> 13) * A64_WORD;
  if (word >>> 24 === 0x54 || (word & 0x7e000000) === 0x34000000) return wide; // b.cond and cbz
  if ((word & 0x1f000000) === 0x10000000 && word >>> 31 === 0) return wide + ((word >>> 29) & 3); // adr
  return (word & 0x7e000000) === 0x36000000 ? ((word << 13) >> 18) * A64_WORD : NaN; // tbz
}
