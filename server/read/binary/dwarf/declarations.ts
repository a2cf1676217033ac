// Where the source declares a function. With no checksum of a file, this is the only evidence about its text.

import { Attribute } from "./constants";
import type { Entry, EntryPlace } from "./unit";

export interface Declaration {
  name: string;
  /** By its number in the line table of the function's unit. */
  file: number;
  line: number;
}

/** An inlined call points to its function, and a definition to its declaration. */
const MAX_HOPS = 4;

/** Undefined for what the compiler made up, and where the place is in another unit, which numbers files otherwise. */
export function declarationOf(place: EntryPlace): Declaration | undefined {
  let name: string | undefined, file: number | undefined, line: number | undefined;
  const { unit } = place;
  let next: EntryPlace | undefined = place;
  for (let hops = 0; next?.unit === unit && hops < MAX_HOPS; hops++) {
    const entry: Entry = unit.entryAt(next.offset);
    if (entry.has(Attribute.artificial)) return undefined;
    name ??= unit.string(entry.get(Attribute.name));
    file ??= entry.get(Attribute.declarationFile)?.number;
    line ??= entry.get(Attribute.declarationLine)?.number;
    const reference = entry.get(Attribute.abstractOrigin) ?? entry.get(Attribute.specification);
    next = reference && unit.follow(reference);
  }
  return name && line && file !== undefined ? { name, file, line } : undefined;
}
