// One unit of `.debug_info`: its header, its entries, and how to follow their values into other sections.

import type { ElfAddress } from "../../../base/address";
import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import type { Abbreviation, AbbreviationTable } from "./abbreviations";
import { Attribute, Form, UnitType } from "./constants";
import type { DwarfFile } from "./file";
import {
  type Encoding,
  isAddressIndex,
  isReferenceInUnit,
  isSharedReference,
  isStringIndex,
  readExtent,
  readForm,
  readValue,
  type Value,
} from "./forms";

/** An entry's values, by attribute. */
export type Entry = Map<number, Value>;

/** Where an entry is. The offset counts from the start of its unit. */
export interface EntryPlace {
  unit: Unit;
  offset: number;
}

const COMPILE_UNIT_TAG = 0x11;
const FIRST_VERSION = 2;
const LAST_VERSION = 5;

export class Unit implements Encoding {
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  /** The width of the length that starts this unit, and each of its tables. */
  readonly lengthSize: number;
  readonly describesTypesOnly: boolean;
  private readonly size: number;
  private readonly firstEntry: number;
  private readonly abbreviations: AbbreviationTable;
  private readonly idInHeader?: number;
  private rootEntry?: Entry;
  private bytes?: Buffer;

  constructor(
    readonly file: DwarfFile,
    private readonly start: number,
  ) {
    const info = file.section("info");
    const cursor = info.near(start);
    const origin = cursor.position;
    ({ size: this.size, offsetSize: this.offsetSize } = readExtent(cursor, info.size - start));
    this.lengthSize = cursor.position - origin;
    this.version = cursor.u16();
    if (this.version < FIRST_VERSION || this.version > LAST_VERSION) {
      throw new DamageError(`a unit has the unknown DWARF version ${this.version}`);
    }
    const type = this.version >= 5 ? cursor.u8() : UnitType.compile;
    // Version 5 swapped the next two fields.
    const earlyAddressSize = this.version >= 5 ? cursor.u8() : undefined;
    const abbreviationsOffset = cursor.word(this.offsetSize);
    this.addressSize = earlyAddressSize ?? cursor.u8();
    this.abbreviations = file.abbreviationsAt(abbreviationsOffset, this);
    if (type === UnitType.skeleton || type === UnitType.splitCompile) this.idInHeader = cursor.i64();
    this.describesTypesOnly = type === UnitType.type || type === UnitType.splitType;
    this.firstEntry = cursor.position - origin;
  }

  /** For a unit in a `.dwo` file, the stub in the program that holds its addresses and lines. */
  get skeleton(): Unit | undefined {
    return this.file.skeleton;
  }

  /** The hash that ties a skeleton to its split unit. A double keeps 53 of its bits, which is plenty. */
  get splitId(): number | undefined {
    return this.describesTypesOnly
      ? undefined
      : (this.idInHeader ?? this.root().get(Attribute.gnuDwoId)?.number);
  }

  /** The entry for the unit itself. */
  root(): Entry {
    return (this.rootEntry ??= this.entryAt(this.firstEntry));
  }

  /** False for the units that hold only types, or what dwz found several to share. */
  get isCompileUnit(): boolean {
    const shape = this.file
      .section("info")
      .parse(this.start + this.firstEntry, (cursor) => this.readShape(cursor));
    return shape?.tag === COMPILE_UNIT_TAG;
  }

  /** A cursor for walking the entries with the three methods below. This loads the whole unit. */
  entries(offset = this.firstEntry): Cursor {
    return new Cursor((this.bytes ??= this.file.section("info").bytes(this.start, this.size)), offset);
  }

  /** Lets go of what `entries` loaded. */
  unload(): void {
    this.bytes = undefined;
  }

  /** The shape of the next entry, or undefined where a list of children ends. */
  readShape(cursor: Cursor): Abbreviation | undefined {
    const code = cursor.uleb();
    return code === 0 ? undefined : this.abbreviations.get(code);
  }

  readValues(cursor: Cursor, shape: Abbreviation): Entry {
    const entry: Entry = new Map();
    shape.attributes.forEach(({ name, form: declared, implicitValue }) => {
      const form: Form = declared === Form.Indirect ? cursor.uleb() : declared;
      entry.set(
        name,
        form === Form.ImplicitConst
          ? { form, number: implicitValue, text: undefined }
          : readValue(cursor, form, this),
      );
    });
    return entry;
  }

  skipValues(cursor: Cursor, { varying, fixedTail }: Abbreviation): void {
    for (let index = 0; index < varying.length; index++) {
      const { bytesBefore, form } = varying[index];
      cursor.position += bytesBefore;
      readForm(cursor, form === Form.Indirect ? cursor.uleb() : form, this);
    }
    cursor.position += fixedTail;
  }

  entryAt(offset: number): Entry {
    const read = (cursor: Cursor): Entry => {
      const shape = this.readShape(cursor);
      return shape ? this.readValues(cursor, shape) : new Map<number, Value>();
    };
    return this.bytes
      ? read(this.entries(offset))
      : this.file.section("info").parse(this.start + offset, read);
  }

  /** The entry that a reference leads to, unless it is in a file that is missing. */
  follow({ form, number }: Value): EntryPlace | undefined {
    if (isReferenceInUnit(form)) return { unit: this, offset: number };
    const file = isSharedReference(form) ? this.file.shared() : form === Form.RefAddr ? this.file : undefined;
    const unit = file?.unitHolding(number);
    return unit && { unit, offset: number - unit.start };
  }

  /** Undefined too where the string is in a file that is missing. */
  string(value: Value | undefined): string | undefined {
    if (!value) return undefined;
    const { form, number } = value;
    if (form === Form.Strp) return this.file.section("str").string(number);
    if (form === Form.LineStrp) return this.file.section("line_str").string(number);
    if (form === Form.GnuStrpAlt || form === Form.StrpSup)
      return this.file.shared()?.section("str").string(number);
    if (!isStringIndex(form)) return value.text;
    const slot = this.stringOffsetsBase() + number * this.offsetSize;
    return this.file.section("str").string(this.file.section("str_offsets").word(slot, this.offsetSize));
  }

  address({ form, number }: Value): ElfAddress {
    return isAddressIndex(form) ? this.indexedAddress(number) : (number as ElfAddress);
  }

  indexedAddress(index: number): ElfAddress {
    if (this.skeleton) return this.skeleton.indexedAddress(index);
    const base = this.base(Attribute.addressBase) || this.base(Attribute.gnuAddressBase);
    return this.file.section("addr").word(base + index * this.addressSize, this.addressSize) as ElfAddress;
  }

  /** Where this unit's share of an indexed section starts. */
  base(attribute: number): number {
    return this.root().get(attribute)?.number ?? 0;
  }

  /** A split unit has the table to itself. From version 5, a length and 4 more bytes come first. */
  private stringOffsetsBase(): number {
    if (!this.skeleton) return this.base(Attribute.stringOffsetsBase);
    return this.version >= 5 ? this.lengthSize + 4 : 0;
  }
}
