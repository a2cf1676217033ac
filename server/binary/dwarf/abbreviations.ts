// `.debug_abbrev`: the shapes that a unit's entries refer to by number.

import type { Cursor } from "../../support/cursor";
import { DamageError } from "../../support/errors";
import { Form } from "./constants";

export interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  attributes: { name: number; form: Form; implicitValue: number }[];
}

/** Reads only as far as it is asked to: most units are only ever asked for their first entry. */
export class AbbreviationTable {
  private readonly known = new Map<number, Abbreviation>();
  private hasEnded = false;

  constructor(private readonly cursor: Cursor) {}

  get(code: number): Abbreviation {
    for (;;) {
      const abbreviation = this.known.get(code);
      if (abbreviation) return abbreviation;
      if (this.hasEnded) throw new DamageError(`an entry uses the undefined abbreviation ${code}`);
      this.readNext();
    }
  }

  private readNext(): void {
    const { cursor } = this;
    const code = cursor.uleb();
    this.hasEnded = code === 0;
    if (this.hasEnded) return;
    const abbreviation: Abbreviation = { tag: cursor.uleb(), hasChildren: cursor.u8() !== 0, attributes: [] };
    for (;;) {
      const name = cursor.uleb();
      const form: Form = cursor.uleb();
      if (name === 0) break;
      abbreviation.attributes.push({
        name,
        form,
        implicitValue: form === Form.ImplicitConst ? cursor.sleb() : 0,
      });
    }
    this.known.set(code, abbreviation);
  }
}
