// How attribute values are stored.

import type { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { Form } from "./constants";

/** The widths that a unit's header chooses. */
export interface Encoding {
  version: number;
  addressSize: number;
  offsetSize: number;
}

/** A value as stored: a constant, an address, or an offset or index that its form says how to follow. */
export interface Value {
  form: Form;
  number: number;
  /** A string that is stored in place. */
  text?: string;
}

const LENGTH_MEANS_64_BITS = 0xffffffff;

const FORMS_BY_WIDTH: [number, Form[]][] = [
  [0, [Form.FlagPresent, Form.ImplicitConst]],
  [1, [Form.Data1, Form.Ref1, Form.Flag, Form.Strx1, Form.Addrx1]],
  [2, [Form.Data2, Form.Ref2, Form.Strx2, Form.Addrx2]],
  [3, [Form.Strx3, Form.Addrx3]],
  [4, [Form.Data4, Form.Ref4, Form.RefSup4, Form.Strx4, Form.Addrx4]],
  [8, [Form.Data8, Form.Ref8, Form.RefSig8, Form.RefSup8]],
  [16, [Form.Data16]],
];
const FIXED_WIDTHS = new Map(FORMS_BY_WIDTH.flatMap(([width, forms]) => forms.map((form) => [form, width])));
const OFFSET_FORMS = new Set([
  Form.Strp,
  Form.LineStrp,
  Form.StrpSup,
  Form.SecOffset,
  Form.GnuRefAlt,
  Form.GnuStrpAlt,
]);

/** Reads the length that starts a unit or table, which also tells 32-bit DWARF from 64-bit. `size` includes that field. */
export function readExtent(cursor: Cursor, available: number): { size: number; offsetSize: number } {
  const start = cursor.position;
  const short = cursor.u32();
  const length = short === LENGTH_MEANS_64_BITS ? cursor.i64() : short;
  const size = cursor.position - start + length;
  if (length < 0 || size > available) throw new DamageError("a unit runs past the end of its section");
  return { size, offsetSize: short === LENGTH_MEANS_64_BITS ? 8 : 4 };
}

export function readValue(cursor: Cursor, form: Form, encoding: Encoding): Value {
  if (form === Form.String) return { form, number: 0, text: cursor.string() };
  return { form, number: readForm(cursor, form, encoding), text: undefined };
}

/** How many bytes every value of a form takes, or undefined where that varies. */
export function widthOf(form: Form, { version, addressSize, offsetSize }: Encoding): number | undefined {
  if (form === Form.Addr) return addressSize;
  if (form === Form.RefAddr) return version > 2 ? offsetSize : addressSize;
  return OFFSET_FORMS.has(form) ? offsetSize : FIXED_WIDTHS.get(form);
}

/** Reads one value as a number. Inline strings and blocks are passed over. */
export function readForm(cursor: Cursor, form: Form, encoding: Encoding): number {
  const width = widthOf(form, encoding);
  if (width !== undefined) return width === 0 || width > 8 ? cursor.skip(width) : cursor.word(width);
  switch (form) {
    case Form.Udata:
    case Form.RefUdata:
    case Form.Strx:
    case Form.Addrx:
    case Form.Loclistx:
    case Form.Rnglistx:
    case Form.GnuAddrIndex:
    case Form.GnuStrIndex:
      return cursor.uleb();
    case Form.Sdata:
      return cursor.sleb();
    case Form.String:
      return cursor.skip(cursor.bytes.indexOf(0, cursor.position) + 1 - cursor.position);
    case Form.Block1:
      return cursor.skip(cursor.u8());
    case Form.Block2:
      return cursor.skip(cursor.u16());
    case Form.Block4:
      return cursor.skip(cursor.u32());
    case Form.Block:
    case Form.Exprloc:
      return cursor.skip(cursor.uleb());
    default:
      throw new DamageError(`unknown DWARF form ${form}`);
  }
}

export function isBlock(form: Form): boolean {
  return [Form.Exprloc, Form.Block, Form.Block1, Form.Block2, Form.Block4].includes(form);
}

export function isAddressIndex(form: Form): boolean {
  return form === Form.Addrx || form === Form.GnuAddrIndex || (form >= Form.Addrx1 && form <= Form.Addrx4);
}

export function isStringIndex(form: Form): boolean {
  return form === Form.Strx || form === Form.GnuStrIndex || (form >= Form.Strx1 && form <= Form.Strx4);
}

export function isReferenceInUnit(form: Form): boolean {
  return form >= Form.Ref1 && form <= Form.RefUdata;
}

/** Whether a reference leads into the file that dwz made for what several binaries share. */
export function isSharedReference(form: Form): boolean {
  return form === Form.GnuRefAlt || form === Form.RefSup4 || form === Form.RefSup8;
}
