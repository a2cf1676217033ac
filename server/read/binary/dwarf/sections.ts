// DWARF sections, read a few pages at a time: they can hold gigabytes, of which a listing needs little.

import { getOrCreate } from "../../../base/collections";
import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { type ElfFile, isCompressed, type Section } from "../elf";
import { readExtent } from "./forms";

export type SectionName =
  | "info"
  | "abbrev"
  | "aranges"
  | "line"
  | "str"
  | "line_str"
  | "str_offsets"
  | "addr"
  | "loc"
  | "loclists"
  | "ranges"
  | "rnglists";

const PAGE_BYTES = 2048;
const MAX_CACHED_PAGES = 1024;
const WINDOW_GROWTH = 8;
/** Above any list of ranges, table of abbreviations or single entry. */
const MAX_WINDOW_BYTES = 32 * 2 ** 20;
/** Sound debug info is read a few times over at most. Hostile entries can all point at one long list. */
const MAX_PASSES = 8;
const SPARE_BYTES = 2 ** 20;

export class DwarfSection {
  private readonly pages = new Map<number, Buffer>();
  private readonly strings = new Map<number, string>();
  private allowance: number;

  constructor(
    readonly size: number,
    private readonly load: (offset: number, length: number) => Buffer,
  ) {
    this.allowance = size * MAX_PASSES + SPARE_BYTES;
  }

  /** A missing section is empty. A compressed one can only be unpacked whole. */
  static of(elf: ElfFile, section: Section | undefined): DwarfSection {
    if (section && !isCompressed(section)) {
      if (section.offset + section.size > elf.file.size)
        throw new DamageError("a section lies past the end of the file");
      return new DwarfSection(section.size, (offset, length) =>
        elf.file.read(section.offset + offset, length),
      );
    }
    const bytes = section ? elf.contentsOf(section) : Buffer.alloc(0);
    return new DwarfSection(bytes.length, (offset, length) => bytes.subarray(offset, offset + length));
  }

  /** One unit's share of a package file's section. */
  part(start: number, size: number): DwarfSection {
    if (start + size > this.size) throw new DamageError("a unit lies outside its package");
    return new DwarfSection(size, (offset, length) => this.load(start + offset, length));
  }

  bytes(offset: number, length: number): Buffer {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size))
      throw new DamageError("a field lies outside its section");
    this.requireAllowance();
    this.allowance -= length;
    return this.load(offset, length);
  }

  /** A cursor at the start of a table that begins with its own length, and that holds nothing else. */
  table(offset: number): Cursor {
    return new Cursor(this.bytes(offset, readExtent(this.near(offset), this.size - offset).size));
  }

  /** A cursor at `offset`, with a page or more ahead of it unless the section ends first. */
  near(offset: number): Cursor {
    if (!(offset >= 0 && offset < this.size)) throw new DamageError("a field lies outside its section");
    const start = offset - (offset % PAGE_BYTES);
    let page = this.pages.get(start);
    if (!page) {
      if (this.pages.size === MAX_CACHED_PAGES) this.pages.clear();
      this.pages.set(start, (page = this.load(start, Math.min(2 * PAGE_BYTES, this.size - start))));
    }
    return new Cursor(page, offset - start);
  }

  /** Parses something of unknown length. If `read` fails, it is run again with more of the section. */
  parse<T>(offset: number, read: (cursor: Cursor) => T): T {
    for (let cursor = this.near(offset); ;) {
      const { position, remaining } = cursor;
      this.requireAllowance();
      try {
        const result = read(cursor);
        this.allowance -= cursor.position - position;
        return result;
      } catch (error) {
        this.allowance -= remaining;
        const length = Math.min(remaining * WINDOW_GROWTH, this.size - offset, MAX_WINDOW_BYTES);
        if (!(error instanceof DamageError) || length <= remaining) throw error;
        cursor = new Cursor(this.load(offset, length));
      }
    }
  }

  word(offset: number, size: number): number {
    return this.near(offset).word(size);
  }

  string(offset: number): string {
    return getOrCreate(this.strings, offset, () => this.parse(offset, (cursor) => cursor.string()));
  }

  private requireAllowance(): void {
    if (this.allowance < 0) throw new DamageError("its entries refer to the same data over and over");
  }
}

export function hasDebugInfo(elf: ElfFile): boolean {
  return findSection(elf, "info") !== undefined && findSection(elf, "line") !== undefined;
}

export function findSection(elf: ElfFile, name: string): Section | undefined {
  return elf.section(`.debug_${name}`) ?? elf.section(`.zdebug_${name}`);
}
