// -gsplit-dwarf leaves a skeleton of each unit in the program. The rest is in a `.dwo` file, or a `.dwp` package of them.

import { getOrCreate } from "../../../base/collections";
import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import type { ElfFile } from "../elf";
import { DwarfFile } from "./file";
import { DwarfSection, findSection, type SectionName } from "./sections";
import type { Unit } from "./unit";

type Shares = Partial<Record<SectionName, { offset: number; size: number }>>;

/** The columns of a package's index. GNU's version 2 has macros in column 8, but its units have no range lists to look for there. */
const COLUMNS: Partial<Record<number, SectionName>> = {
  1: "info",
  3: "abbrev",
  5: "loclists",
  6: "str_offsets",
  8: "rnglists",
};

const MAX_COLUMNS = 16;

export class SplitFile {
  private readonly sections = new Map<SectionName, DwarfSection>();
  private index?: PackageIndex;

  constructor(private readonly elf: ElfFile) {}

  get isPackage(): boolean {
    return findSection(this.elf, "cu_index") !== undefined;
  }

  /** Undefined where the file is from another build. */
  unitFor(skeleton: Unit): Unit | undefined {
    for (const open of this.waysToOpen(skeleton)) {
      const file = new DwarfFile(open, undefined, skeleton);
      for (const start of file.unitStarts())
        if (file.unitAt(start).splitId === skeleton.splitId) return file.unitAt(start);
    }
    return undefined;
  }

  private *waysToOpen({ splitId }: Unit): Generator<(name: SectionName) => DwarfSection> {
    const { elf } = this;
    const indexSection = findSection(elf, "cu_index");
    if (indexSection) {
      const shares = (this.index ??= new PackageIndex(elf.contentsOf(indexSection))).sharesOf(splitId);
      if (shares)
        yield (name) =>
          shares[name] ? this.section(name).part(shares[name].offset, shares[name].size) : this.section(name);
      return;
    }
    // gcc gives each type unit a section of its own, all of one name.
    for (const info of elf.sections.filter(({ name }) => /^\.z?debug_info\.dwo$/.test(name)))
      yield (name) => (name === "info" ? DwarfSection.of(elf, info) : this.section(name));
  }

  private section(name: SectionName): DwarfSection {
    return getOrCreate(this.sections, name, () =>
      DwarfSection.of(this.elf, findSection(this.elf, `${name}.dwo`)),
    );
  }
}

/** `.debug_cu_index`: a hash table from ids to rows, then a table of offsets and one of sizes. */
class PackageIndex {
  private readonly rows = new Map<number | undefined, number>();
  private readonly columns: (SectionName | undefined)[];
  private readonly offsets: Buffer;
  private readonly sizes: Buffer;

  constructor(bytes: Buffer) {
    const cursor = new Cursor(bytes, 4); // After the version.
    const [columnCount, rowCount, slotCount] = [cursor.u32(), cursor.u32(), cursor.u32()];
    if (columnCount > MAX_COLUMNS) throw new DamageError("a package's index has too many columns");
    const [ids, rows] = [new Cursor(cursor.take(slotCount * 8)), new Cursor(cursor.take(slotCount * 4))];
    while (ids.remaining > 0) this.rows.set(ids.i64(), rows.u32());
    this.columns = Array.from({ length: columnCount }, () => COLUMNS[cursor.u32()]);
    this.offsets = cursor.take(rowCount * columnCount * 4);
    this.sizes = cursor.take(rowCount * columnCount * 4);
  }

  sharesOf(id: number | undefined): Shares | undefined {
    const row = this.rows.get(id); // From 1; an empty slot has 0.
    if (!row) return undefined;
    const [offsets, sizes] = [this.offsets, this.sizes].map(
      (table) => new Cursor(table, (row - 1) * this.columns.length * 4),
    );
    const shares: Shares = {};
    for (const name of this.columns) {
      const share = { offset: offsets.u32(), size: sizes.u32() };
      if (name) shares[name] = share;
    }
    return shares;
  }
}
