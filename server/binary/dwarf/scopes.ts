// The functions of a unit, and the calls inlined into them, by address.

import type { AddressRange } from "../../support/address";
import { DamageError } from "../../support/errors";
import { IntervalIndex } from "../../support/intervals";
import { Attribute, Tag } from "./constants";
import { rangesOf } from "./ranges";
import type { Unit } from "./unit";

export interface Scope {
  /** Where its entry is in `.debug_info`; the name is looked up from there when it is needed. */
  entryOffset: number;
  /** For an inlined call: the scope that it was inlined into, and the place of the call there. */
  call?: { caller: Scope; file: number; line: number };
}

export type ScopeIndex = IntervalIndex<AddressRange & { scope: Scope }>;

/** Recursive templates reach a few hundred. */
const MAX_DEPTH = 10_000;

/** Looking up an address gives the innermost scope, because children come after their parents. */
export function readScopes(unit: Unit, isLive: (range: AddressRange) => boolean): ScopeIndex {
  const covered: (AddressRange & { scope: Scope })[] = [];
  /** For each open entry, the scope that its children are in. */
  const enclosing: (Scope | undefined)[] = [];
  for (const cursor = unit.entries(); cursor.remaining > 0;) {
    const entryOffset = cursor.position;
    const shape = unit.readShape(cursor);
    if (!shape) {
      enclosing.pop();
      continue;
    }
    let scope = enclosing.at(-1);
    if (shape.tag === Tag.subprogram || (shape.tag === Tag.inlinedSubroutine && scope)) {
      const entry = unit.readValues(cursor, shape);
      const ranges = rangesOf(unit, entry).filter(isLive);
      const file = entry.get(Attribute.callFile)?.number ?? -1;
      const line = entry.get(Attribute.callLine)?.number ?? 0;
      const isInlined = shape.tag === Tag.inlinedSubroutine;
      const opened = { entryOffset, call: isInlined && scope ? { caller: scope, file, line } : undefined };
      for (const range of ranges) covered.push({ ...range, scope: opened });
      // Calls inside a function that the linker dropped have addresses that may land on live code.
      scope = isInlined || ranges.length > 0 ? opened : undefined;
    } else {
      unit.skipValues(cursor, shape);
    }
    if (shape.hasChildren && enclosing.push(scope) > MAX_DEPTH) {
      throw new DamageError(`entries are nested over ${MAX_DEPTH} deep`);
    }
  }
  return new IntervalIndex(covered);
}
