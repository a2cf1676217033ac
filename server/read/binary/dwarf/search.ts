// Finds entries that no index lists, by going through the units in turn. Each unit is searched once.

import type { EntryPlace, Unit } from "./unit";

export class UnitSearch<K> {
  private readonly found = new Map<K, EntryPlace>();
  private readonly searched = new Set<number>();

  /**
   * `open` gives the unit that holds the entries of the one at an offset, and `entriesOf` the key and offset of each
   * entry of interest in it. `guard` runs a parser, and notes its failure.
   */
  constructor(
    private readonly open: (unitStart: number) => Unit,
    private readonly entriesOf: (unit: Unit) => Iterable<[K, number]>,
    private readonly guard: (read: () => void) => void,
  ) {}

  /** The search stops at the first of `unitStarts` that has the key. */
  find(key: K, unitStarts: Iterable<number>): EntryPlace | undefined {
    for (const start of unitStarts) {
      if (this.found.has(key)) break;
      if (this.searched.has(start)) continue;
      this.searched.add(start);
      this.guard(() => this.search(this.open(start)));
    }
    return this.found.get(key);
  }

  private search(unit: Unit): void {
    if (unit.describesTypesOnly) return;
    for (const [key, offset] of this.entriesOf(unit))
      if (!this.found.has(key)) this.found.set(key, { unit, offset });
    // A search can pass through gigabytes.
    unit.unload();
  }
}
