// Where a variable is from one address to the next: a list in one of two formats.

import type { AddressRange } from "../../../base/address";
import type { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import type { Location } from "../../../model/dataType";
import { Attribute, Form, LocationEntry } from "./constants";
import type { Value } from "./forms";
import { parseLocation } from "./locations";
import { baseAddress, range } from "./ranges";
import type { Unit } from "./unit";

export interface Located {
  range: AddressRange;
  locations: Location[];
}

export function readLocationList(unit: Unit, list: Value): Located[] {
  if (unit.version >= 5)
    return unit.file.section("loclists").parse(listOffset(unit, list), (cursor) => readEntries(unit, cursor));
  // Before version 5, split units had a format of their own, which was never standard.
  return unit.skeleton
    ? []
    : unit.file.section("loc").parse(list.number, (cursor) => readPairs(unit, cursor));
}

/** `.debug_loc`, up to version 4. */
function readPairs(unit: Unit, cursor: Cursor): Located[] {
  const setsBase = unit.addressSize === 8 ? -1 : 0xffffffff;
  const list: Located[] = [];
  for (let base = baseAddress(unit); ;) {
    const [first, second] = [cursor.word(unit.addressSize), cursor.word(unit.addressSize)];
    if (first === 0 && second === 0) return list;
    if (first === setsBase) base = second;
    else add(list, range(base + first, base + second), cursor.take(cursor.u16()));
  }
}

/** `.debug_loclists`, from version 5. */
function readEntries(unit: Unit, cursor: Cursor): Located[] {
  const direct = (): number => cursor.word(unit.addressSize);
  const indexed = (): number => unit.indexedAddress(cursor.uleb());
  const list: Located[] = [];
  const between = (start: number, end: number): void =>
    add(list, range(start, end), cursor.take(cursor.uleb()));
  const withLength = (start: number): void => between(start, start + cursor.uleb());
  let base = baseAddress(unit);
  for (let kind = cursor.u8(); kind !== LocationEntry.endOfList; kind = cursor.u8()) {
    if (kind === LocationEntry.offsetPair) between(base + cursor.uleb(), base + cursor.uleb());
    else if (kind === LocationEntry.baseAddress) base = direct();
    else if (kind === LocationEntry.baseAddressIndex) base = indexed();
    else if (kind === LocationEntry.startEnd) between(direct(), direct());
    else if (kind === LocationEntry.startIndexEndIndex) between(indexed(), indexed());
    else if (kind === LocationEntry.startLength) withLength(direct());
    else if (kind === LocationEntry.startIndexLength) withLength(indexed());
    else if (kind === LocationEntry.defaultLocation) cursor.skip(cursor.uleb());
    else if (kind === LocationEntry.gnuViewPair) void [cursor.uleb(), cursor.uleb()];
    else throw new DamageError(`unknown kind of location ${kind}`);
  }
  return list;
}

function add(list: Located[], covered: AddressRange, expression: Buffer): void {
  if (covered.start < covered.end) list.push({ range: covered, locations: parseLocation(expression) });
}

function listOffset(unit: Unit, { form, number }: Value): number {
  if (form !== Form.Loclistx) return number;
  // A split unit's offsets follow a header: a length, then 8 bytes of version, sizes and count.
  const base = unit.skeleton ? unit.lengthSize + 8 : unit.base(Attribute.locationListsBase);
  return base + unit.file.section("loclists").word(base + number * unit.offsetSize, unit.offsetSize);
}
