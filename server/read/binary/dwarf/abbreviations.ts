// `.debug_abbrev`: the shapes that a unit's entries refer to by number.

import type { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { Form } from "./constants";
import { type Encoding, widthOf } from "./forms";
import type { DwarfSection } from "./sections";

export interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  attributes: { name: number; form: Form; implicitValue: number }[];
  /** How to pass over an entry: so many bytes and then a value of varying width, in turn, and last `fixedTail` bytes. */
  varying: { bytesBefore: number; form: Form }[];
  fixedTail: number;
}

/** Compilers stay below 30. Attributes can take no bytes, so the size of an entry does not bound the work on it. */
const MAX_ATTRIBUTES = 100;

/** Reads only as far as it is asked to, and builds only the shapes that are used. */
export class AbbreviationTable {
  private readonly offsets = new Map<number, number>();
  private readonly shapes = new Map<number, Abbreviation>();

  constructor(
    private readonly section: DwarfSection,
    private nextOffset: number,
    private readonly encoding: Encoding,
  ) {}

  get(code: number): Abbreviation {
    let shape = this.shapes.get(code);
    if (!shape) {
      shape = this.section.parse(this.offsetOf(code), (cursor) => readShape(cursor, this.encoding));
      this.shapes.set(code, shape);
    }
    return shape;
  }

  private offsetOf(wanted: number): number {
    for (;;) {
      const offset = this.offsets.get(wanted);
      if (offset !== undefined) return offset;
      const cursor = this.section.near(this.nextOffset);
      const base = this.nextOffset - cursor.position;
      const code = cursor.uleb();
      if (code === 0) throw new DamageError(`an entry uses the undefined abbreviation ${wanted}`);
      this.offsets.set(code, base + cursor.position);
      this.nextOffset = base + cursor.position + this.section.parse(base + cursor.position, measureShape);
    }
  }
}

function measureShape(cursor: Cursor): number {
  const start = cursor.position;
  cursor.uleb(); // The tag.
  cursor.u8(); // Whether it has children.
  for (let name = -1; name !== 0;) {
    name = cursor.uleb();
    const form: Form = cursor.uleb();
    if (form === Form.ImplicitConst) cursor.sleb();
  }
  return cursor.position - start;
}

function readShape(cursor: Cursor, encoding: Encoding): Abbreviation {
  const shape: Abbreviation = {
    tag: cursor.uleb(),
    hasChildren: cursor.u8() !== 0,
    attributes: [],
    varying: [],
    fixedTail: 0,
  };
  for (let name = cursor.uleb(); name !== 0; name = cursor.uleb()) {
    const form: Form = cursor.uleb();
    const implicitValue = form === Form.ImplicitConst ? cursor.sleb() : 0;
    if (shape.attributes.push({ name, form, implicitValue }) > MAX_ATTRIBUTES)
      throw new DamageError(`an entry has over ${MAX_ATTRIBUTES} attributes`);
    const width = widthOf(form, encoding);
    if (width === undefined) shape.varying.push({ bytesBefore: shape.fixedTail, form });
    shape.fixedTail = width === undefined ? 0 : shape.fixedTail + width;
  }
  return shape;
}
