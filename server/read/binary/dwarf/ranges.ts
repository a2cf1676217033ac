// The addresses that an entry covers: a low and a high address, or a list in one of two formats.

import type { AddressRange, ElfAddress } from "../../../base/address";
import type { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { Attribute, Form, RangeEntry } from "./constants";
import { isAddressIndex, type Value } from "./forms";
import type { Entry, Unit } from "./unit";

export function rangesOf(unit: Unit, entry: Entry): AddressRange[] {
  return readRanges(unit, entry).filter(({ start, end }) => start < end);
}

function readRanges(unit: Unit, entry: Entry): AddressRange[] {
  const list = entry.get(Attribute.ranges);
  if (list && unit.version >= 5)
    return unit.file
      .section("rnglists")
      .parse(listOffset(unit, list), (cursor) => readRangeList(unit, cursor));
  if (list) {
    // Before version 5, a split unit's lists stay in the program.
    const offset = list.number + (unit.skeleton?.base(Attribute.gnuRangesBase) ?? 0);
    return (unit.skeleton ?? unit).file
      .section("ranges")
      .parse(offset, (cursor) => readRangePairs(unit, cursor));
  }
  const [low, high] = [entry.get(Attribute.lowPc), entry.get(Attribute.highPc)];
  if (!low || !high) return [];
  const start = unit.address(low);
  const isLength = high.form !== Form.Addr && !isAddressIndex(high.form);
  return [range(start, isLength ? start + high.number : unit.address(high))];
}

/** `.debug_ranges`, up to version 4. */
function readRangePairs(unit: Unit, cursor: Cursor): AddressRange[] {
  const setsBase = unit.addressSize === 8 ? -1 : 0xffffffff;
  const ranges: AddressRange[] = [];
  for (let base = baseAddress(unit); ;) {
    const [first, second] = [cursor.word(unit.addressSize), cursor.word(unit.addressSize)];
    if (first === 0 && second === 0) return ranges;
    if (first === setsBase) base = second;
    else ranges.push(range(base + first, base + second));
  }
}

/** `.debug_rnglists`, from version 5. */
function readRangeList(unit: Unit, cursor: Cursor): AddressRange[] {
  const direct = (): number => cursor.word(unit.addressSize);
  const indexed = (): number => unit.indexedAddress(cursor.uleb());
  const withLength = (start: number): AddressRange => range(start, start + cursor.uleb());
  const ranges: AddressRange[] = [];
  let base = baseAddress(unit);
  for (let kind = cursor.u8(); kind !== RangeEntry.endOfList; kind = cursor.u8()) {
    if (kind === RangeEntry.offsetPair) ranges.push(range(base + cursor.uleb(), base + cursor.uleb()));
    else if (kind === RangeEntry.baseAddress) base = direct();
    else if (kind === RangeEntry.baseAddressIndex) base = indexed();
    else if (kind === RangeEntry.startEnd) ranges.push(range(direct(), direct()));
    else if (kind === RangeEntry.startIndexEndIndex) ranges.push(range(indexed(), indexed()));
    else if (kind === RangeEntry.startLength) ranges.push(withLength(direct()));
    else if (kind === RangeEntry.startIndexLength) ranges.push(withLength(indexed()));
    else throw new DamageError(`unknown kind of range ${kind}`);
  }
  return ranges;
}

function listOffset(unit: Unit, { form, number }: Value): number {
  if (form !== Form.Rnglistx) return number;
  // A split unit's offsets follow a header: a length, then 8 bytes of version, sizes and count.
  const base = unit.skeleton ? unit.lengthSize + 8 : unit.base(Attribute.rangeListsBase);
  return base + unit.file.section("rnglists").word(base + number * unit.offsetSize, unit.offsetSize);
}

export function baseAddress(unit: Unit): number {
  const low = (unit.skeleton ?? unit).root().get(Attribute.lowPc);
  return low ? unit.address(low) : 0;
}

export function range(start: number, end: number): AddressRange {
  return { start: start as ElfAddress, end: end as ElfAddress };
}
