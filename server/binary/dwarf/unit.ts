// One unit of `.debug_info`: its header, its entries, and how to follow their values into other sections.

import type { ElfAddress } from "../../support/address";
import { lazy } from "../../support/collections";
import { Cursor, stringAt } from "../../support/cursor";
import { DamageError } from "../../support/errors";
import { type Abbreviation, AbbreviationTable } from "./abbreviations";
import { Attribute, Form, UnitType } from "./constants";
import { type Encoding, isAddressIndex, isStringIndex, readExtent, readForm, type Value } from "./forms";
import type { DwarfSections } from "./sections";

/** An entry's values, by attribute. */
export type Entry = Map<number, Value>;

const FIRST_VERSION = 2;
const LAST_VERSION = 5;
const UNIT_ID_SIZE = 8;

export class Unit implements Encoding {
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  readonly end: number;
  readonly describesTypesOnly: boolean;
  /** The entry for the unit itself. */
  readonly root = lazy(() => this.entryAt(this.firstEntry));
  private readonly firstEntry: number;
  private readonly abbreviations: AbbreviationTable;

  constructor(
    readonly sections: DwarfSections,
    readonly start: number,
  ) {
    const cursor = new Cursor(sections("info"), start);
    ({ end: this.end, offsetSize: this.offsetSize } = readExtent(cursor));
    this.version = cursor.u16();
    if (this.version < FIRST_VERSION || this.version > LAST_VERSION) {
      throw new DamageError(`a unit has the unknown DWARF version ${this.version}`);
    }
    const type = this.version >= 5 ? cursor.u8() : UnitType.compile;
    // Version 5 swapped the next two fields.
    const earlyAddressSize = this.version >= 5 ? cursor.u8() : undefined;
    this.abbreviations = new AbbreviationTable(new Cursor(sections("abbrev"), cursor.word(this.offsetSize)));
    this.addressSize = earlyAddressSize ?? cursor.u8();
    if (type === UnitType.skeleton || type === UnitType.splitCompile) cursor.skip(UNIT_ID_SIZE);
    this.describesTypesOnly = type === UnitType.type || type === UnitType.splitType;
    this.firstEntry = cursor.position;
  }

  /** A cursor for walking the entries with the three methods below. */
  entries(): Cursor {
    return new Cursor(this.sections("info").subarray(0, this.end), this.firstEntry);
  }

  /** The shape of the next entry, or undefined where a list of children ends. */
  readShape(cursor: Cursor): Abbreviation | undefined {
    const code = cursor.uleb();
    return code === 0 ? undefined : this.abbreviations.get(code);
  }

  readValues(cursor: Cursor, shape: Abbreviation): Entry {
    const entry: Entry = new Map();
    for (const { name, form: declared, implicitValue } of shape.attributes) {
      const form: Form = declared === Form.Indirect ? cursor.uleb() : declared;
      entry.set(name, {
        form,
        number: form === Form.ImplicitConst ? implicitValue : readForm(cursor, form, this),
      });
    }
    return entry;
  }

  skipValues(cursor: Cursor, shape: Abbreviation): void {
    for (const { form } of shape.attributes) {
      if (form !== Form.ImplicitConst) readForm(cursor, form === Form.Indirect ? cursor.uleb() : form, this);
    }
  }

  entryAt(offset: number): Entry {
    const cursor = new Cursor(this.sections("info"), offset);
    const shape = this.readShape(cursor);
    return shape ? this.readValues(cursor, shape) : new Map<number, Value>();
  }

  /** `home` is the section that the value was read from. Strings kept in another file give undefined. */
  string(value: Value | undefined, home: "info" | "line" = "info"): string | undefined {
    if (value?.form === Form.String) return stringAt(this.sections(home), value.number);
    if (value?.form === Form.Strp) return stringAt(this.sections("str"), value.number);
    if (value?.form === Form.LineStrp) return stringAt(this.sections("line_str"), value.number);
    if (!value || !isStringIndex(value.form)) return undefined;
    const slot = this.base(Attribute.stringOffsetsBase) + value.number * this.offsetSize;
    return stringAt(
      this.sections("str"),
      new Cursor(this.sections("str_offsets"), slot).word(this.offsetSize),
    );
  }

  address({ form, number }: Value): ElfAddress {
    return isAddressIndex(form) ? this.indexedAddress(number) : (number as ElfAddress);
  }

  indexedAddress(index: number): ElfAddress {
    const base = this.base(Attribute.addressBase) || this.base(Attribute.gnuAddressBase);
    return new Cursor(this.sections("addr"), base + index * this.addressSize).word(
      this.addressSize,
    ) as ElfAddress;
  }

  /** Where this unit's share of an indexed section starts. */
  base(attribute: number): number {
    return this.root().get(attribute)?.number ?? 0;
  }
}
