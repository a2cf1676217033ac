// Global and static variables: those whose location is a fixed address.

import { Cursor } from "../../../base/cursor";
import { Attribute, Opcode, Tag } from "./constants";
import { isBlock, readForm } from "./forms";
import type { EntryPlace, Unit } from "./unit";

/** The address and offset of each one in a unit. */
export function* variablesIn(unit: Unit): Generator<[number, number]> {
  for (const cursor = unit.entries(); cursor.remaining > 0;) {
    const offset = cursor.position;
    const shape = unit.readShape(cursor);
    if (!shape) continue;
    unit.skipValues(cursor, shape);
    const location = shape.tag === Tag.variable && expressionOf({ unit, offset }, Attribute.location);
    const address = location && fixedAddress(unit, location);
    if (address) yield [address, offset];
  }
}

/** The symbol and offset of each global that a unit declares, and leaves to another to define. */
export function* externalsIn(unit: Unit): Generator<[string, number]> {
  let depth = 0;
  for (const cursor = unit.entries(); cursor.remaining > 0;) {
    const offset = cursor.position;
    const shape = unit.readShape(cursor);
    if (shape?.tag === Tag.variable && depth === 1) {
      const entry = unit.readValues(cursor, shape);
      const symbol = unit.string(entry.get(Attribute.linkageName) ?? entry.get(Attribute.name));
      if (symbol && entry.has(Attribute.declaration)) yield [symbol, offset];
    } else if (shape) unit.skipValues(cursor, shape);
    depth += shape ? Number(shape.hasChildren) : -1;
  }
}

/** The bytes of an attribute that is an expression. */
export function expressionOf({ unit, offset }: EntryPlace, attribute: number): Cursor | undefined {
  const cursor = unit.entries(offset);
  for (const { name, form } of unit.readShape(cursor)?.attributes ?? []) {
    const start = readForm(cursor, form, unit);
    if (name !== attribute) continue;
    return isBlock(form) && start < cursor.position
      ? new Cursor(cursor.bytes.subarray(start, cursor.position))
      : undefined;
  }
  return undefined;
}

/** Undefined for what lives in a register, a frame or a thread, or was cut into pieces. */
function fixedAddress(unit: Unit, expression: Cursor): number | undefined {
  const opcode = expression.u8();
  let address: number;
  if (opcode === Opcode.address) address = expression.word(unit.addressSize);
  else if (opcode === Opcode.addressIndex || opcode === Opcode.gnuAddressIndex)
    address = unit.indexedAddress(expression.uleb());
  else return undefined;
  if (expression.remaining === 0) return address;
  // clang merges small variables, so that one base serves them all.
  if (expression.u8() !== Opcode.plusConstant) return undefined;
  address += expression.uleb();
  return expression.remaining === 0 ? address : undefined;
}
