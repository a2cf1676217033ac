// The entries of the unwind table. They give function bounds too, since stripping leaves `.eh_frame` in place.

import { type AddressRange, advance, type ElfAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { Cursor, nameAt } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import type { ElfFile } from "./elf";

/** A `DW_EH_PE_*` byte holds a format in its low half, and what the value is relative to above that. */
const Encoding = { formatMask: 0x0f, baseMask: 0x70, pcRelative: 0x10 } as const;
const Format = { word: 0, uleb: 1, u16: 2, u32: 3, u64: 4, sleb: 9, i16: 10, i32: 11, i64: 12 } as const;

const MAX_AUGMENTATION_BYTES = 16;
/** In `.debug_frame`, what marks a common entry. In `.eh_frame` it is 0. */
const DEBUG_COMMON_ID = 0xffffffff;
const ID_SIZE = 4;
/** From this version on, a common entry states the sizes of an address and of a segment. */
const SIZED_VERSION = 4;

/** What the entries of many functions share. */
export interface CommonEntry {
  /** The encoding of its functions' addresses. */
  encoding: number;
  codeAlignment: number;
  dataAlignment: number;
  returnRegister: number;
  isAugmented: boolean;
  program: Buffer;
}

export interface UnwindEntry extends AddressRange {
  common: CommonEntry;
  /** Just after its range. */
  rest: Cursor;
}

export function readUnwindRanges(elf: ElfFile): AddressRange[] {
  return readUnwindEntries(elf, ".eh_frame").map(({ start, end }) => ({ start, end }));
}

export function readUnwindEntries(elf: ElfFile, name: ".eh_frame" | ".debug_frame"): UnwindEntry[] {
  const section = elf.section(name);
  if (!section) return [];
  const bytes = elf.contentsOf(section);
  const isDebug = name === ".debug_frame";
  const commons = new Map<number, CommonEntry>();
  const found: UnwindEntry[] = [];
  for (const entries = new Cursor(bytes); entries.remaining > 0;) {
    const length = entries.u32();
    if (length === 0) break;
    const position = entries.skip(length);
    const entry = new Cursor(bytes.subarray(0, position + length), position);
    // An entry that describes a function points to the common entry that says how to read it.
    const id = entry.u32();
    if (id === (isDebug ? DEBUG_COMMON_ID : 0)) continue;
    const at = isDebug ? id : position - id;
    const common = getOrCreate(commons, at, () => readCommon(new Cursor(bytes, at), elf.wordSize));
    const { encoding } = common;
    const base = (encoding & Encoding.baseMask) === Encoding.pcRelative ? section.start + entry.position : 0;
    const start = (base + readEncoded(entry, encoding, elf.wordSize)) as ElfAddress;
    const size = readEncoded(entry, encoding, elf.wordSize);
    if (size > 0) found.push({ start, end: advance(start, size), common, rest: entry });
  }
  return found;
}

function readCommon(section: Cursor, wordSize: number): CommonEntry {
  const entry = new Cursor(section.take(section.u32()), ID_SIZE);
  const version = entry.u8();
  const augmentation = nameAt(entry.bytes, entry.position, MAX_AUGMENTATION_BYTES);
  entry.skip(augmentation.length + 1 + (version >= SIZED_VERSION ? 2 : 0));
  const [codeAlignment, dataAlignment] = [entry.uleb(), entry.sleb()];
  const returnRegister = version === 1 ? entry.u8() : entry.uleb();
  const isAugmented = augmentation.startsWith("z");
  const data = new Cursor(entry.take(isAugmented ? entry.uleb() : 0));
  const encoding = readEncoding(augmentation, data, wordSize);
  const program = entry.take(entry.remaining);
  return { encoding, codeAlignment, dataAlignment, returnRegister, isAugmented, program };
}

/** Some letters of the augmentation each have a field in `data`. */
function readEncoding(augmentation: string, data: Cursor, wordSize: number): number {
  for (const letter of augmentation) {
    if (letter === "R") return data.u8();
    if (letter === "L") data.u8();
    if (letter === "P") readEncoded(data, data.u8(), wordSize);
  }
  return Format.word;
}

function readEncoded(cursor: Cursor, encoding: number, wordSize: number): number {
  switch (encoding & Encoding.formatMask) {
    case Format.word:
      return cursor.word(wordSize);
    case Format.uleb:
      return cursor.uleb();
    case Format.sleb:
      return cursor.sleb();
    case Format.u16:
      return cursor.u16();
    case Format.i16:
      return cursor.signedWord(2);
    case Format.u32:
      return cursor.u32();
    case Format.i32:
      return cursor.i32();
    case Format.u64:
    case Format.i64:
      return cursor.i64();
    default:
      throw new DamageError(`unknown pointer encoding ${encoding}`);
  }
}
