// Dynamic linking: what each slot of the global offset table will point to, and the PLT stubs that jump
// through those slots. Neither has symbols of its own, yet calls to them need names.

import { advance, contains, type ElfAddress } from "../../base/address";
import { int64At } from "../../base/bits";
import { Cursor } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import { findArmStubs } from "./armLayout";
import { type ElfFile, Machine, type Section, SectionType } from "./elf";
import { type ElfSymbol, SymbolTable } from "./symbolTable";

/** An imported symbol, or an address in this same binary. */
type SlotTarget = ElfSymbol | ElfAddress;

export interface Stub {
  start: ElfAddress;
  end: ElfAddress;
  slot: ElfAddress;
}

const PLT_SECTIONS = [".plt", ".plt.sec", ".plt.got", ".iplt"];
const OFFSET_TABLE_SECTIONS = [".got", ".got.plt"];
const SECTION_ALLOCATED = 0x2;
const ARM_INDIRECT_RELOCATION = 160;
/** Offsets in a 64-bit relocation with an addend. */
const enum Relocation {
  symbol = 12,
  addend = 16,
  size = 24,
}

/** The words that the loader fills in: all of them, or those in some sections. */
export function readSlots(elf: ElfFile, within?: Section[]): Map<ElfAddress, SlotTarget> {
  const slots = new Map<ElfAddress, SlotTarget>();
  const lowest = within ? Math.min(...within.map(({ start }) => start)) : -Infinity;
  const highest = within ? Math.max(...within.map(({ end }) => end)) : Infinity;
  if (elf.wordSize !== 8 && elf.machine !== Machine.arm) return slots;
  const dynamic = elf.sections.find(({ type }) => type === SectionType.dynamicSymbols);
  const symbols = SymbolTable.read(elf, dynamic);
  const type = elf.wordSize === 8 ? SectionType.relocations : SectionType.plainRelocations;
  let bytesRead = 0;
  for (const section of elf.sections) {
    if (section.type !== type || !(section.flags & SECTION_ALLOCATED)) continue;
    if ((bytesRead += section.size) > elf.file.size) throw new DamageError("its sections overlap");
    if (type === SectionType.plainRelocations) {
      readArmSlots(elf, section, symbols, slots);
      continue;
    }
    const bytes = elf.contentsOf(section);
    const rows = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let row = 0, last = bytes.length - Relocation.size; row <= last; row += Relocation.size) {
      const slot = int64At(rows, row) as ElfAddress;
      if (slot < lowest || slot >= highest || (within && !isInAny(within, slot))) continue;
      // Its type is not needed: the symbol or the addend says all.
      const symbol = rows.getUint32(row + Relocation.symbol, true);
      slots.set(
        slot,
        (symbol > 0 && symbols.namedAt(symbol)) || (int64At(rows, row + Relocation.addend) as ElfAddress),
      );
    }
  }
  return slots;
}

/** These rows have no addend: it is in the slot itself. That is read only where it names a stub's function. */
function readArmSlots(
  elf: ElfFile,
  section: Section,
  symbols: SymbolTable,
  slots: Map<ElfAddress, SlotTarget>,
): void {
  for (const rows = new Cursor(elf.contentsOf(section)); rows.remaining > 0;) {
    const [slot, info] = [rows.u32() as ElfAddress, rows.u32()];
    const symbol = symbols.namedAt(info >>> 8);
    if (symbol) slots.set(slot, symbol);
    else if ((info & 0xff) === ARM_INDIRECT_RELOCATION) {
      const resolver = new Cursor(elf.bytesAt(slot, advance(slot, elf.wordSize))).u32();
      slots.set(slot, (resolver - (resolver % 2)) as ElfAddress);
    }
  }
}

function isInAny(sections: Section[], slot: ElfAddress): boolean {
  return sections.some((section) => contains(section, slot));
}

/** The global offset table, whose slots are few among a large program's relocations. */
export function offsetTableOf({ sections }: ElfFile): Section[] {
  return OFFSET_TABLE_SECTIONS.flatMap((wanted) => sections.find(({ name }) => name === wanted) ?? []);
}

/** Linkers lay out the PLT in many ways, so stubs are found by the jump in each, not by their position. */
export function findStubs(elf: ElfFile): Stub[] {
  const find = STUB_FINDERS[elf.machine];
  const sections = PLT_SECTIONS.flatMap((name) => elf.section(name) ?? []);
  return find ? sections.flatMap((section) => find(section, elf.contentsOf(section))) : [];
}

const STUB_FINDERS: Partial<Record<number, (section: Section, code: Buffer) => Stub[]>> = {
  [Machine.x86_64]: findX86Stubs,
  [Machine.aarch64]: findAarch64Stubs,
  [Machine.arm]: findArmStubs,
};

const X86_JUMP_THROUGH_RIP = [0xff, 0x25];
const X86_JUMP_SIZE = 6;
const X86_STUB_SIZE = 16;
const X86_SHORT_STUB_SIZE = 8;

function findX86Stubs(section: Section, code: Buffer): Stub[] {
  // Stubs that never bind lazily can be just a jump and padding. Not every linker states their size.
  const isShort = isX86Jump(code, 0) && isX86Jump(code, X86_SHORT_STUB_SIZE);
  const size = isShort || code.length < X86_STUB_SIZE ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE;
  const stubs: Stub[] = [];
  for (let offset = 0; offset + size <= code.length; offset += size) {
    let jump = offset;
    while (jump + X86_JUMP_SIZE <= offset + size && !isX86Jump(code, jump)) jump++;
    if (jump + X86_JUMP_SIZE > offset + size) continue;
    const displacement = new Cursor(code, jump + X86_JUMP_THROUGH_RIP.length).i32();
    stubs.push({
      start: advance(section.start, offset),
      end: advance(section.start, offset + size),
      slot: advance(section.start, jump + X86_JUMP_SIZE + displacement),
    });
  }
  return stubs;
}

function isX86Jump(code: Buffer, at: number): boolean {
  return code[at] === X86_JUMP_THROUGH_RIP[0] && code[at + 1] === X86_JUMP_THROUGH_RIP[1];
}

const A64_WORD = 4;
const A64_PAGE = 4096;
const A64_ADRP = { mask: 0x9f000000, value: 0x90000000 };
const A64_ADRP_X16 = { mask: 0x9f00001f, value: 0x90000010 };
const A64_LDR_X17_FROM_X16 = { mask: 0xffc003ff, value: 0xf9400211 };
const A64_BTI_C = 0xd503245f;

function findAarch64Stubs(section: Section, code: Buffer): Stub[] {
  const stubs: Stub[] = [];
  for (let offset = 0; offset + 2 * A64_WORD <= code.length; offset += A64_WORD) {
    const [adrp, load] = [code.readUInt32LE(offset), code.readUInt32LE(offset + A64_WORD)];
    if (!matches(adrp, A64_ADRP_X16) || !matches(load, A64_LDR_X17_FROM_X16)) continue;
    const address = advance(section.start, offset);
    const page = adrpTarget(adrp, address) ?? 0;
    const hasLandingPad = offset > 0 && code.readUInt32LE(offset - A64_WORD) === A64_BTI_C;
    const start = hasLandingPad ? advance(address, -A64_WORD) : address;
    if (stubs.length > 0) stubs[stubs.length - 1].end = start;
    stubs.push({ start, end: section.end, slot: (page + loadOffset(load)) as ElfAddress });
  }
  return stubs;
}

function matches(word: number, { mask, value }: { mask: number; value: number }): boolean {
  return (word & mask) >>> 0 === value;
}

/** The page that an `adrp` at `address` gives. Undefined for any other instruction. */
export function adrpTarget(word: number, address: number): number | undefined {
  // The signed page count is split: bits 5 to 23 are its high part, bits 29 and 30 its low part.
  const pages = ((word << 8) >> 13) * 4 + ((word >>> 29) & 3);
  return matches(word, A64_ADRP) ? (Math.floor(address / A64_PAGE) + pages) * A64_PAGE : undefined;
}

/** Bits 10 to 21, in units of 8 bytes. */
function loadOffset(word: number): number {
  return ((word >>> 10) & 0xfff) * 8;
}
