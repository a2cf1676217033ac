// The ELF container: header, segments and sections. Contents are read when first asked for.

import type { ElfAddress, FileOffset } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { alignUp, Cursor, nameAt } from "../../base/cursor";
import { DamageError, unlessDamaged } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import { IntervalIndex } from "../../base/intervals";
import { formatCount } from "../../base/text";
import { Compression, unpack } from "./compression";

export interface Section {
  name: string;
  type: number;
  flags: number;
  start: ElfAddress;
  end: ElfAddress;
  offset: number;
  size: number;
  link: number;
  entrySize: number;
}

interface Segment {
  type: number;
  flags: number;
  offset: number;
  address: number;
  fileSize: number;
  alignment: number;
}

/** The part of a segment that is in the file. */
type LoadedRange = Pick<Section, "type" | "start" | "end" | "offset" | "size">;

export const Machine = { i386: 3, arm: 40, x86_64: 62, aarch64: 183 } as const;
export const SectionType = {
  symbols: 2,
  relocations: 4,
  note: 7,
  noBits: 8,
  plainRelocations: 9,
  dynamicSymbols: 11,
} as const;

const FileType = { relocatable: 1, executable: 2, shared: 3 } as const;
const SegmentType = { load: 1, interpreter: 3, note: 4 } as const;
const SECTION_ALLOCATED = 0x2;
const SECTION_EXECUTABLE = 0x4;
const SECTION_COMPRESSED = 0x800;
const SEGMENT_EXECUTABLE = 0x1;
const NOTE_BUILD_ID = 3;

const MAGIC = "\x7fELF";
const CLASS_64 = 2;
const LITTLE_ENDIAN = 1;
const IDENT_SIZE = 16;
const HEADER_SIZE = 64;
/** In place of an index that needs more than 16 bits. */
const EXTENDED_INDEX = 0xffff;
const MAX_NOTE_BYTES = 2 ** 16;
const MAX_SECTION_NAME_BYTES = 256;
/** Linkers write a handful. Every address that is looked up is held against each. */
const MAX_SEGMENTS = 1024;

export class ElfFile {
  /** The width of an address: 4 or 8. */
  readonly wordSize: number;
  readonly machine: number;
  readonly sections: Section[];
  readonly buildId: string | undefined;
  /** Why some of it cannot be read, as in "it is cut short". */
  readonly damage: string | undefined;
  /** When it was linked, as far as is known. A kept copy is given the date of the file that ran. */
  builtMs: number;
  private readonly type: number;
  private readonly segments: Segment[];
  private readonly loadedCodeFirst: Segment[];
  private readonly codeSections: Section[];
  private readonly codeIndex: IntervalIndex<Section>;
  private readonly contents = new Map<Section, Buffer>();

  /** Undefined unless the path holds a readable, little-endian ELF file. */
  static tryOpen(path: string): ElfFile | undefined {
    const file = InputFile.tryOpen(path);
    const elf =
      file &&
      unlessDamaged<ElfFile | undefined>(
        () => new ElfFile(file),
        () => undefined,
      );
    if (!elf) file?.close();
    return elf;
  }

  /** Opens each path in turn, and keeps the first ELF file that `accepts` likes. */
  static find(paths: Iterable<string>, accepts: (elf: ElfFile) => boolean): ElfFile | undefined {
    for (const path of paths) {
      const elf = ElfFile.tryOpen(path);
      if (elf && accepts(elf)) return elf;
      elf?.close();
    }
    return undefined;
  }

  private constructor(readonly file: InputFile) {
    const header = new Cursor(file.read(0, HEADER_SIZE));
    if (header.paddedString(MAGIC.length) !== MAGIC) throw new DamageError("it is not an ELF file");
    this.wordSize = header.u8() === CLASS_64 ? 8 : 4;
    if (header.u8() !== LITTLE_ENDIAN) throw new DamageError("it is big-endian");
    header.position = IDENT_SIZE;
    this.type = header.u16();
    this.machine = header.u16();
    header.skip(4 + this.wordSize); // Version and entry point.
    const segmentsOffset = header.word(this.wordSize);
    const sectionsOffset = header.word(this.wordSize);
    header.skip(4 + 2); // Flags and header size.
    this.segments = this.readTable(segmentsOffset, header.u16(), Math.min(header.u16(), MAX_SEGMENTS)).map(
      (row) => this.readSegment(row),
    );
    // A program runs without its section table, so we can do without it too.
    const tableEnd = sectionsOffset && sectionsOffset + tableSize(new Cursor(header.bytes, header.position));
    this.sections = unlessDamaged(
      () => this.readSections(sectionsOffset, header),
      () => [],
    );
    this.damage = this.findDamage(tableEnd);
    this.builtMs = file.stats.mtimeMs;
    this.codeSections = this.sections.filter(isCodeSection);
    // What `perf inject --jit` writes is never loaded, so it may have no segments.
    if (this.segments.length === 0 && !this.isRelocatable) this.segments = this.codeSections.map(asSegment);
    this.loadedCodeFirst = [
      ...this.codeSegments(),
      ...this.segments.filter(({ type }) => type === SegmentType.load),
    ];
    this.codeIndex = new IntervalIndex(this.codeSections.toReversed());
    this.buildId = unlessDamaged(
      () => this.readBuildId(),
      () => undefined,
    );
  }

  get path(): string {
    return this.file.path;
  }

  /** False for a separate debug file, which describes code that it does not hold. */
  get hasCode(): boolean {
    if (this.codeSections.length > 0)
      return this.codeSections.some(({ type }) => type !== SectionType.noBits);
    return this.codeSegments().some(({ fileSize }) => fileSize > 0);
  }

  get loadedRanges(): LoadedRange[] {
    return this.segments.filter(({ type }) => type === SegmentType.load).map(rangeOf);
  }

  get codeRanges(): LoadedRange[] {
    return this.codeSegments().map(rangeOf);
  }

  get isRelocatable(): boolean {
    return this.type === FileType.relocatable;
  }

  /** Whether it is a program to run, as opposed to a library or an object file. */
  get isProgram(): boolean {
    if (!this.hasCode || (this.type !== FileType.executable && this.type !== FileType.shared)) return false;
    const hasInterpreter = this.segments.some(({ type }) => type === SegmentType.interpreter);
    return hasInterpreter || !/\.so(\.|$)/.test(this.path);
  }

  section(name: string): Section | undefined {
    return this.sections.find((section) => section.name === name && section.type !== SectionType.noBits);
  }

  codeSectionAt(address: number): Section | undefined {
    return this.codeIndex.at(address);
  }

  /** A section's bytes, decompressed. */
  contentsOf(section: Section): Buffer {
    return getOrCreate(this.contents, section, () => {
      const stored = this.file.read(section.offset, section.size);
      return isCompressed(section) ? this.decompress(section, new Cursor(stored)) : stored;
    });
  }

  /** Each segment has its own distance between file offsets and addresses. */
  addressOf(offset: FileOffset): ElfAddress | undefined {
    const segment = this.loadedCodeFirst.find(
      (load) => load.offset <= offset && offset < load.offset + load.fileSize,
    );
    return segment && ((offset - segment.offset + segment.address) as ElfAddress);
  }

  offsetOf(address: ElfAddress): FileOffset | undefined {
    const segment = this.segmentAt(address);
    return segment && ((address - segment.address + segment.offset) as FileOffset);
  }

  /** The bytes from `start` to `end`, or as many of them as the file holds. */
  bytesAt(start: ElfAddress, end: ElfAddress): Buffer {
    const segment = this.segmentAt(start);
    if (!segment) throw new DamageError("no segment holds the code");
    const skipped = start - segment.address;
    return this.file.read(segment.offset + skipped, Math.min(end - start, segment.fileSize - skipped));
  }

  close(): void {
    this.file.close();
  }

  /** Linkers put the section table last, so a file that is cut anywhere has lost it. */
  private findDamage(tableEnd: number): string | undefined {
    const { size } = this.file;
    if (tableEnd > size) return `it is cut short, at ${formatCount(size)} of ${formatCount(tableEnd)} bytes`;
    return tableEnd !== 0 && this.sections.length === 0 ? "its table of sections is damaged" : undefined;
  }

  private segmentAt(start: ElfAddress): Segment | undefined {
    return this.segments.find(
      ({ type, address, fileSize }) =>
        type === SegmentType.load && address <= start && start < address + fileSize,
    );
  }

  private codeSegments(): Segment[] {
    return this.segments.filter(({ type, flags }) => type === SegmentType.load && flags & SEGMENT_EXECUTABLE);
  }

  private readTable(offset: number, rowSize: number, rowCount: number): Cursor[] {
    const table = new Cursor(this.file.read(offset, rowSize * rowCount));
    return Array.from({ length: rowCount }, () => new Cursor(table.take(rowSize)));
  }

  private readSegment(row: Cursor): Segment {
    const word = (): number => row.word(this.wordSize);
    const type = row.u32();
    // The 64-bit format moved the flags forward, for alignment.
    const earlyFlags = this.wordSize === 8 ? row.u32() : undefined;
    const [offset, address, , fileSize] = [word(), word(), word(), word(), word()];
    return { type, offset, address, fileSize, flags: earlyFlags ?? row.u32(), alignment: word() };
  }

  private readSections(offset: number, header: Cursor): Section[] {
    if (offset === 0) return [];
    const [rowSize, rowCount, namesIndex] = [header.u16(), header.u16(), header.u16()];
    // The first row holds the numbers that are too large for the header.
    const first = this.readSection(new Cursor(this.file.read(offset, rowSize), 4));
    const rows = this.readTable(offset, rowSize, rowCount || first.size);
    const nameOffsets = rows.map((row) => row.u32());
    const sections = rows.map((row) => this.readSection(row));
    const namesSection = sections.at(namesIndex === EXTENDED_INDEX ? first.link : namesIndex);
    if (!namesSection) return [];
    const names = this.file.read(namesSection.offset, namesSection.size);
    sections.forEach(
      (section, index) => (section.name = nameAt(names, nameOffsets[index], MAX_SECTION_NAME_BYTES)),
    );
    return sections;
  }

  private readSection(row: Cursor): Section {
    const word = (): number => row.word(this.wordSize);
    const type = row.u32();
    const [flags, address, offset, size] = [word(), word(), word(), word()];
    const link = row.u32();
    row.skip(4 + this.wordSize); // Extra information and alignment.
    const [start, end] = [address, address + size] as ElfAddress[];
    return { name: "", type, flags, start, end, offset, size, link, entrySize: word() };
  }

  private readBuildId(): string | undefined {
    const section = this.section(".note.gnu.build-id");
    if (section) return findBuildId(new Cursor(this.contentsOf(section)), 4);
    return this.segments
      .filter(({ type, fileSize }) => type === SegmentType.note && fileSize <= MAX_NOTE_BYTES)
      .map(({ offset, fileSize, alignment }) =>
        findBuildId(new Cursor(this.file.read(offset, fileSize)), alignment === 8 ? 8 : 4),
      )
      .find(Boolean);
  }

  private decompress({ flags }: Section, cursor: Cursor): Buffer {
    if (!(flags & SECTION_COMPRESSED)) {
      // A `.zdebug_*` section starts with "ZLIB" and a big-endian size.
      const size = Number(cursor.take(4 + 8).readBigUInt64BE(4));
      return unpack(Compression.zlib, cursor.take(cursor.remaining), size);
    }
    const method = cursor.u32();
    cursor.position = this.wordSize;
    const size = cursor.word(this.wordSize);
    cursor.skip(this.wordSize); // Alignment.
    return unpack(method, cursor.take(cursor.remaining), size);
  }
}

function tableSize(header: Cursor): number {
  return header.u16() * header.u16();
}

function rangeOf({ type, address, offset, fileSize }: Segment): LoadedRange {
  return {
    type,
    start: address as ElfAddress,
    end: (address + fileSize) as ElfAddress,
    offset,
    size: fileSize,
  };
}

function asSegment({ type, offset, start, size }: Section): Segment {
  const fileSize = type === SectionType.noBits ? 0 : size;
  return {
    type: SegmentType.load,
    flags: SEGMENT_EXECUTABLE,
    offset,
    address: start,
    fileSize,
    alignment: 1,
  };
}

export function isCodeSection(section: Section): boolean {
  return (section.flags & SECTION_EXECUTABLE) !== 0;
}

export function isLoadedSection(section: Section): boolean {
  return (section.flags & SECTION_ALLOCATED) !== 0;
}

export function isCompressed({ flags, name }: Section): boolean {
  return (flags & SECTION_COMPRESSED) !== 0 || name.startsWith(".zdebug_");
}

export function findBuildId(notes: Cursor, alignment: number): string | undefined {
  for (const { name, type, value } of notesIn(notes, alignment))
    if (name === "GNU" && type === NOTE_BUILD_ID && value.length > 0) return value.toString("hex");
  return undefined;
}

export function* notesIn(
  notes: Cursor,
  alignment: number,
): Generator<{ name: string; type: number; value: Buffer }> {
  while (notes.remaining > 0) {
    const [nameSize, valueSize, type] = [notes.u32(), notes.u32(), notes.u32()];
    const name = notes.paddedString(nameSize);
    notes.position = alignUp(notes.position, alignment);
    yield { name, type, value: notes.take(valueSize) };
    notes.position = alignUp(notes.position, alignment);
  }
}
