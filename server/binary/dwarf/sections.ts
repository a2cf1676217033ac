import type { ElfFile, Section } from "../elf";

type SectionName =
  "info" | "abbrev" | "line" | "str" | "line_str" | "str_offsets" | "addr" | "ranges" | "rnglists";

/** Gives the bytes of `.debug_<name>`, which are loaded on first use. A missing section is empty. */
export type DwarfSections = (name: SectionName) => Buffer;

export function dwarfSections(elf: ElfFile): DwarfSections {
  const loaded: Partial<Record<SectionName, Buffer>> = {};
  return (name) => (loaded[name] ??= load(elf, name));
}

export function hasDebugInfo(elf: ElfFile): boolean {
  return findSection(elf, "info") !== undefined && findSection(elf, "line") !== undefined;
}

function load(elf: ElfFile, name: SectionName): Buffer {
  const section = findSection(elf, name);
  return section ? elf.contentsOf(section) : Buffer.alloc(0);
}

function findSection(elf: ElfFile, name: SectionName): Section | undefined {
  return elf.section(`.debug_${name}`) ?? elf.section(`.zdebug_${name}`);
}
