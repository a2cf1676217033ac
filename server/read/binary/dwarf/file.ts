// One file's DWARF: its sections, and its units, whose headers are read as they are needed.

import { getOrCreate, lastIndexAtMost } from "../../../base/collections";
import { DamageError } from "../../../base/errors";
import type { ElfFile } from "../elf";
import { AbbreviationTable } from "./abbreviations";
import { type Encoding, readExtent } from "./forms";
import { DwarfSection, findSection, type SectionName } from "./sections";
import { Unit } from "./unit";

export class DwarfFile {
  private readonly sections: Partial<Record<SectionName, DwarfSection | DamageError>> = {};
  private readonly units = new Map<number, Unit>();
  private readonly abbreviations = new Map<string, AbbreviationTable>();
  /** Where each unit found so far starts, and last where the next would. */
  private readonly starts = [0];

  /** `shared` gives the file that dwz moved common parts to. A split file has the `skeleton` that stands for it in the program. */
  constructor(
    private readonly open: (name: SectionName) => DwarfSection,
    readonly shared: () => DwarfFile | undefined = () => undefined,
    readonly skeleton?: Unit,
  ) {}

  static of(elf: ElfFile, shared?: () => DwarfFile | undefined): DwarfFile {
    return new DwarfFile((name) => DwarfSection.of(elf, findSection(elf, name)), shared);
  }

  section(name: SectionName): DwarfSection {
    const section = (this.sections[name] ??= this.tryOpen(name));
    if (section instanceof DamageError) throw section;
    return section;
  }

  unitAt(start: number): Unit {
    return getOrCreate(this.units, start, () => new Unit(this, start));
  }

  *unitStarts(): Generator<number> {
    for (let index = 0; index + 1 < this.starts.length || this.findNextUnit(); index++)
      yield this.starts[index];
  }

  unitHolding(offset: number): Unit {
    while (this.starts[this.starts.length - 1] <= offset) {
      if (!this.findNextUnit()) throw new DamageError("a reference lies outside its section");
    }
    return this.unitAt(this.starts[Math.max(0, lastIndexAtMost(this.starts, offset))]);
  }

  /** Units may share a table. */
  abbreviationsAt(offset: number, encoding: Encoding): AbbreviationTable {
    const key = `${offset} ${encoding.version} ${encoding.addressSize} ${encoding.offsetSize}`;
    return getOrCreate(
      this.abbreviations,
      key,
      () => new AbbreviationTable(this.section("abbrev"), offset, encoding),
    );
  }

  private findNextUnit(): boolean {
    const [info, start] = [this.section("info"), this.starts[this.starts.length - 1]];
    if (start >= info.size) return false;
    const { size } = readExtent(info.near(start), info.size - start);
    if (size <= 4) throw new DamageError("a unit is empty");
    this.starts.push(start + size);
    return true;
  }

  /** A failure is kept too, or a section that does not unpack would be tried for every entry. */
  private tryOpen(name: SectionName): DwarfSection | DamageError {
    try {
      return this.open(name);
    } catch (error) {
      if (error instanceof DamageError) return error;
      throw error;
    }
  }
}
