// Structs, classes and unions by their full names. C++ compilers describe a class only in the unit that has its
// constructor or its table of virtual functions, and elsewhere give just its name.

import { DamageError } from "../../../base/errors";
import { Attribute, Tag } from "./constants";
import type { Unit } from "./unit";

const RECORD_TAGS: number[] = [Tag.structureType, Tag.classType, Tag.unionType];
const MAX_DEPTH = 1000;

/** The name and offset of each record that a unit describes in full, and that other units can name. */
export function* definitionsIn(unit: Unit): Generator<[string, number]> {
  for (const { name, offset, isDeclaration } of recordsIn(unit)) if (!isDeclaration) yield [name, offset];
}

/** The offset and name of each record that a unit only names. */
export function* declarationsIn(unit: Unit): Generator<[number, string]> {
  for (const { name, offset, isDeclaration } of recordsIn(unit)) if (isDeclaration) yield [offset, name];
}

function* recordsIn(unit: Unit): Generator<{ name: string; offset: number; isDeclaration: boolean }> {
  /** For each open entry, what comes before its children's names. Nothing outside can name those of a function. */
  const prefixes: (string | undefined)[] = [];
  for (const cursor = unit.entries(); cursor.remaining > 0;) {
    const offset = cursor.position;
    const shape = unit.readShape(cursor);
    if (!shape) {
      prefixes.pop();
      continue;
    }
    const outer = prefixes.at(-1);
    const isRecord = RECORD_TAGS.includes(shape.tag);
    let prefix = prefixes.length === 0 ? "" : undefined;
    if (outer !== undefined && (isRecord || shape.tag === Tag.namespace)) {
      const entry = unit.readValues(cursor, shape);
      const name = unit.string(entry.get(Attribute.name));
      if (name && isRecord)
        yield { name: outer + name, offset, isDeclaration: entry.has(Attribute.declaration) };
      prefix = name ? `${outer}${name}::` : undefined;
    } else unit.skipValues(cursor, shape);
    if (shape.hasChildren && prefixes.push(prefix) > MAX_DEPTH)
      throw new DamageError(`entries are nested over ${MAX_DEPTH} deep`);
  }
}
