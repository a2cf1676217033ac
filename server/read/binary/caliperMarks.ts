// The notes that `asmheat-caliper.h` leaves in a program, one for each copy of a region's code.

import { Cursor } from "../../base/cursor";
import { unlessDamaged } from "../../base/errors";
import type { ElfAddress } from "../../base/address";
import { type ElfFile, notesIn } from "./elf";

const NOTE = { name: "asmheat", type: 1, alignment: 4 };

/** `address` is in the loop that repeats the region. */
interface CaliperMark {
  address: ElfAddress;
  line: number;
}

export function caliperMarksOf(elf: ElfFile): CaliperMark[] {
  const section = elf.section(".note.asmheat");
  if (!section) return [];
  const read = (): CaliperMark[] =>
    [...notesIn(new Cursor(elf.contentsOf(section)), NOTE.alignment)]
      .filter(({ name, type }) => name === NOTE.name && type === NOTE.type)
      .map(({ value }) => new Cursor(value))
      .map((fields) => ({ address: fields.word(8) as ElfAddress, line: fields.u32() }));
  return unlessDamaged(read, () => []);
}
