// How attribute values are stored.

import type { Cursor } from "../../support/cursor";
import { DamageError } from "../../support/errors";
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
}

const LENGTH_MEANS_64_BITS = 0xffffffff;

/** Reads the length that starts a unit or table, which also tells 32-bit DWARF from 64-bit. */
export function readExtent(cursor: Cursor): { end: number; offsetSize: number } {
  const short = cursor.u32();
  const length = short === LENGTH_MEANS_64_BITS ? cursor.i64() : short;
  if (length < 0 || length > cursor.remaining)
    throw new DamageError("a unit runs past the end of its section");
  return { end: cursor.position + length, offsetSize: short === LENGTH_MEANS_64_BITS ? 8 : 4 };
}

/** Reads one value. Inline strings and blocks are passed over, and give their position. */
export function readForm(cursor: Cursor, form: Form, encoding: Encoding): number {
  switch (form) {
    case Form.Data1:
    case Form.Ref1:
    case Form.Flag:
    case Form.Strx1:
    case Form.Addrx1:
      return cursor.u8();
    case Form.Data2:
    case Form.Ref2:
    case Form.Strx2:
    case Form.Addrx2:
      return cursor.u16();
    case Form.Strx3:
    case Form.Addrx3:
      return cursor.word(3);
    case Form.Data4:
    case Form.Ref4:
    case Form.RefSup4:
    case Form.Strx4:
    case Form.Addrx4:
      return cursor.u32();
    case Form.Data8:
    case Form.Ref8:
    case Form.RefSig8:
    case Form.RefSup8:
      return cursor.i64();
    case Form.Strp:
    case Form.LineStrp:
    case Form.StrpSup:
    case Form.SecOffset:
    case Form.GnuRefAlt:
    case Form.GnuStrpAlt:
      return cursor.word(encoding.offsetSize);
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
    case Form.Addr:
      return cursor.word(encoding.addressSize);
    case Form.RefAddr:
      return cursor.word(encoding.version > 2 ? encoding.offsetSize : encoding.addressSize);
    case Form.FlagPresent:
      return 1;
    case Form.String:
      return cursor.skip(cursor.bytes.indexOf(0, cursor.position) + 1 - cursor.position);
    case Form.Data16:
      return cursor.skip(16);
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

export function isAddressIndex(form: Form): boolean {
  return form === Form.Addrx || form === Form.GnuAddrIndex || (form >= Form.Addrx1 && form <= Form.Addrx4);
}

export function isStringIndex(form: Form): boolean {
  return form === Form.Strx || form === Form.GnuStrIndex || (form >= Form.Strx1 && form <= Form.Strx4);
}

export function isReferenceInUnit(form: Form): boolean {
  return form >= Form.Ref1 && form <= Form.RefUdata;
}
