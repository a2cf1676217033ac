// Finds the tables that Go's runtime reads for its own tracebacks. Stripping a program leaves them in place.
// The layouts are `pcHeader` and `moduledata` in Go's runtime/symtab.go, as of Go 1.16.

import { advance, type ElfAddress } from "../../../base/address";
import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import type { ElfFile } from "../elf";

export interface GoTables {
  /** The first Go 1.x to write this format. */
  version: 16 | 18 | 20;
  /** Distances between instructions are in units of this many bytes. */
  quantum: number;
  wordSize: number;
  functionCount: number;
  names: Buffer;
  /** For each compile unit, its files as offsets in `files`. */
  units: Buffer;
  files: Buffer;
  /** Values that change along a function's code, such as the line. */
  values: Buffer;
  /** An index by address, and then a record for each function. */
  functions: Buffer;
  /** What the addresses of functions count from. */
  textStart: number;
  /** What the addresses of their other data count from, if that is known. */
  dataStart?: number;
}

const VERSIONS: Partial<Record<number, GoTables["version"]>> = { 0xfa: 16, 0xf0: 18, 0xf1: 20 };
/** What follows the byte that gives the version. */
const MAGIC = Buffer.from([0xff, 0xff, 0xff, 0, 0]);
/** In a position-independent program, a C linker merges the tables into the last of these. */
const TABLE_SECTIONS = [".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"];
const MODULE_SECTIONS = [".go.module", ".noptrdata"];
/** Indexes of words in `moduledata`. Go 1.20 added two before `gofunc`. */
const ModuleWord = { names: 1, text: 22, data: { 16: undefined, 18: 38, 20: 40 } } as const;

type PointerReader = (slot: ElfAddress) => number | undefined;

export function hasGoTables(elf: ElfFile): boolean {
  return elf.section(".go.buildinfo") !== undefined && TABLE_SECTIONS.some((name) => elf.section(name));
}

/** Undefined for a Go before 1.16, or a format that is newer than this. */
export function readGoTables(elf: ElfFile, pointerAt: PointerReader): GoTables | undefined {
  for (const section of TABLE_SECTIONS.flatMap((name) => elf.section(name) ?? [])) {
    const bytes = elf.contentsOf(section);
    for (let at = bytes.indexOf(MAGIC, 1); at > 0; at = bytes.indexOf(MAGIC, at + 1)) {
      const [version, quantum, wordSize] = [VERSIONS[bytes[at - 1]], bytes[at + 5], bytes[at + 6]];
      if (version && wordSize === elf.wordSize && [1, 2, 4].includes(quantum))
        return readHeader(elf, bytes.subarray(at - 1), advance(section.start, at - 1), version, pointerAt);
    }
  }
  return undefined;
}

function readHeader(
  elf: ElfFile,
  bytes: Buffer,
  address: ElfAddress,
  version: GoTables["version"],
  pointerAt: PointerReader,
): GoTables {
  const header = new Cursor(bytes, 1 + MAGIC.length);
  const [quantum, wordSize] = [header.u8(), header.u8()];
  const functionCount = header.word(wordSize);
  header.skip(wordSize * (version === 16 ? 1 : 2)); // The count of files, and where the code once was said to start.
  const offsets = Array.from({ length: 5 }, () => header.word(wordSize));
  if (
    offsets.some((offset, index) => offset < header.position || offset > (offsets[index + 1] ?? bytes.length))
  )
    throw new DamageError("its parts are out of order");
  const [names, units, files, values, functions] = offsets.map((offset, index) =>
    bytes.subarray(offset, offsets.at(index + 1)),
  );
  const tables = { version, quantum, wordSize, functionCount, names, units, files, values, functions };
  if (version === 16) return { ...tables, textStart: 0, dataStart: 0 };
  const module = findModule(elf, address, address + offsets[0], pointerAt);
  const wordOfModule = (index: number): number | undefined =>
    module && pointerAt(advance(module, index * wordSize));
  const textStart = wordOfModule(ModuleWord.text);
  if (textStart === undefined || !elf.codeSectionAt(textStart))
    throw new DamageError("nothing says where its code starts");
  return { ...tables, textStart, dataStart: wordOfModule(ModuleWord.data[version]) };
}

/** `moduledata` has no symbol in a stripped program. It starts with the addresses of the header and of the names. */
function findModule(
  elf: ElfFile,
  header: number,
  names: number,
  pointerAt: PointerReader,
): ElfAddress | undefined {
  const { wordSize } = elf;
  for (const section of MODULE_SECTIONS.flatMap((name) => elf.section(name) ?? [])) {
    const words = new Cursor(elf.contentsOf(section));
    const empty: ElfAddress[] = [];
    const isModule = (slot: ElfAddress): boolean =>
      pointerAt(slot) === header && pointerAt(advance(slot, ModuleWord.names * wordSize)) === names;
    while (words.remaining >= wordSize) {
      const [slot, word] = [advance(section.start, words.position), words.word(wordSize)];
      if (word === header && isModule(slot)) return slot;
      if (word === 0) empty.push(slot);
    }
    // Some linkers leave an address to its relocation alone.
    const relocated = empty.find(isModule);
    if (relocated !== undefined) return relocated;
  }
  return undefined;
}
