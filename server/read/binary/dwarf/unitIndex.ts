// Finds the unit that describes an address: from `.debug_aranges`, or else from each unit's first entry or lines.

import type { AddressRange, ElfAddress } from "../../../base/address";
import { lazy } from "../../../base/collections";
import { alignUp, Cursor } from "../../../base/cursor";
import { IntervalIndex } from "../../../base/intervals";
import { Attribute } from "./constants";
import type { DwarfFile } from "./file";
import { readExtent } from "./forms";
import { readLineHeader } from "./lineHeader";
import { LineTable } from "./lineTable";
import { rangesOf } from "./ranges";
import type { Unit } from "./unit";

interface Covered extends AddressRange {
  unitStart: number;
}

export class UnitIndex {
  private readonly listedUnits = new Set<number>();
  private readonly lineTablesRun = new Set<number>();
  private readonly listed = lazy(() => this.collect((covered) => this.readListed(covered)));
  /** clang lists nothing, so one binary can have units of both kinds. */
  private readonly unlisted = lazy(() => this.collect((covered) => this.readUnlisted(covered)));

  /** `guard` runs a parser, and notes its failure. What was found until then is kept. */
  constructor(
    private readonly file: DwarfFile,
    private readonly isLive: (range: AddressRange) => boolean,
    private readonly guard: (read: () => void) => void,
  ) {}

  unitStartAt(address: ElfAddress): number | undefined {
    return (this.listed().at(address) ?? this.unlisted().at(address))?.unitStart;
  }

  private collect(read: (covered: Covered[]) => void): IntervalIndex<Covered> {
    const covered: Covered[] = [];
    this.guard(() => read(covered));
    // Each unit that used an inline function may claim the one copy that was kept: the first unit's.
    return new IntervalIndex(covered.reverse());
  }

  private readListed(covered: Covered[]): void {
    const section = this.file.section("aranges");
    const tables = new Cursor(section.bytes(0, section.size));
    while (tables.remaining > 0) {
      const { size } = readExtent(new Cursor(tables.bytes, tables.position), tables.remaining);
      this.readList(new Cursor(tables.take(size)), covered);
    }
  }

  private readList(table: Cursor, covered: Covered[]): void {
    const { offsetSize } = readExtent(table, table.remaining);
    table.u16(); // The version.
    const unitStart = table.word(offsetSize);
    const addressSize = table.u8();
    table.position = alignUp(table.position + 1, 2 * addressSize);
    while (table.remaining > 0) {
      const start = table.word(addressSize) as ElfAddress;
      const range = { start, end: (start + table.word(addressSize)) as ElfAddress, unitStart };
      if (!this.isLive(range)) continue;
      covered.push(range);
      this.listedUnits.add(unitStart);
    }
  }

  private readUnlisted(covered: Covered[]): void {
    for (const unitStart of this.file.unitStarts()) {
      if (this.listedUnits.has(unitStart)) continue;
      this.guard(() => {
        const unit = this.file.unitAt(unitStart);
        if (unit.describesTypesOnly) return;
        for (const range of this.rangesOfUnit(unit))
          if (this.isLive(range)) covered.push({ start: range.start, end: range.end, unitStart });
      });
    }
  }

  /** A unit that gives no addresses, as `perf inject --jit` writes, covers those of its lines. */
  private rangesOfUnit(unit: Unit): AddressRange[] {
    const root = unit.root();
    if (root.has(Attribute.lowPc) || root.has(Attribute.ranges)) return rangesOf(unit, root);
    const table = root.get(Attribute.statementList)?.number;
    if (table === undefined || this.lineTablesRun.has(table) || !unit.isCompileUnit) return [];
    this.lineTablesRun.add(table);
    const header = readLineHeader(unit);
    return header ? new LineTable(header, this.isLive, this.guard).ranges : [];
  }
}
