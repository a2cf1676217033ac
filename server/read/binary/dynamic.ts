// The shared libraries that a binary asks the loader for, and the folders in which it says to look.

import path from "node:path";
import { Cursor } from "../../base/cursor";
import { unlessDamaged } from "../../base/errors";
import { ElfFile } from "./elf";

const Tag = { needed: 1, soName: 14, rPath: 15, runPath: 29 };

interface Needs {
  libraries: string[];
  folders: string[];
  /** The name by which others ask for this library, if it states one. */
  ownName?: string;
}

/** Empty for a file that is static, damaged or no ELF file. `origin` is the folder that it ran from. */
export function needsOf(file: string, origin = path.dirname(file)): Needs {
  const elf = ElfFile.tryOpen(file);
  const entries = elf
    ? unlessDamaged(
        () => textEntries(elf),
        () => [],
      )
    : [];
  elf?.close();
  const valuesOf = (...tags: number[]): string[] =>
    entries.flatMap(([tag, text]) => (tags.includes(tag) ? text : []));
  return {
    libraries: valuesOf(Tag.needed),
    folders: valuesOf(Tag.rPath, Tag.runPath)
      .flatMap((list) => list.split(":"))
      .filter(Boolean)
      .map((folder) => folder.replace(/\$\{?ORIGIN\}?/g, () => origin)),
    ownName: valuesOf(Tag.soName).at(0),
  };
}

function textEntries(elf: ElfFile): [tag: number, text: string][] {
  const [table, strings] = [elf.section(".dynamic"), elf.section(".dynstr")];
  if (!table || !strings) return [];
  const entries: [number, string][] = [];
  for (const cursor = new Cursor(elf.contentsOf(table)); cursor.remaining >= 2 * elf.wordSize;) {
    const [tag, value] = [cursor.word(elf.wordSize), cursor.word(elf.wordSize)];
    if (Object.values(Tag).includes(tag))
      entries.push([tag, new Cursor(elf.contentsOf(strings), value).string()]);
  }
  return entries;
}
