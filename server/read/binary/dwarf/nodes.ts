// Entries as the nodes of a tree, with the references between them.

import { DamageError } from "../../../base/errors";
import { Attribute } from "./constants";
import type { Entry, EntryPlace } from "./unit";

export interface Node extends EntryPlace {
  tag: number;
  entry: Entry;
}

/** Real chains of references stay far below. The limit stops a cycle. */
export const MAX_HOPS = 100;

export function nodeAt({ unit, offset }: EntryPlace): Node {
  const cursor = unit.entries(offset);
  const shape = unit.readShape(cursor);
  if (!shape) throw new DamageError("a reference leads to no entry");
  return { unit, offset, tag: shape.tag, entry: unit.readValues(cursor, shape) };
}

export function followed({ unit, entry }: Node, attribute: number): Node | undefined {
  const reference = entry.get(attribute);
  const place = reference && unit.follow(reference);
  return place && nodeAt(place);
}

/** A definition may leave an attribute to its declaration, and an inlined copy to its original. */
export function having(node: Node, attribute: number): Node {
  let next: Node | undefined = node;
  for (let hops = 0; next && hops < MAX_HOPS; hops++) {
    if (next.entry.has(attribute)) return next;
    next = followed(next, Attribute.specification) ?? followed(next, Attribute.abstractOrigin);
  }
  return node;
}

export function nameOf({ unit, entry }: Node): string | undefined {
  return unit.string(entry.get(Attribute.name));
}

/** Those with one of the given tags. */
export function childrenOf({ unit, offset }: EntryPlace, tags: number[]): Node[] {
  const children: Node[] = [];
  const cursor = unit.entries(offset);
  let depth = 0;
  do {
    const start = cursor.position;
    const shape = unit.readShape(cursor);
    if (shape && depth === 1 && tags.includes(shape.tag))
      children.push({ unit, offset: start, tag: shape.tag, entry: unit.readValues(cursor, shape) });
    else if (shape) unit.skipValues(cursor, shape);
    depth += shape ? Number(shape.hasChildren) : -1;
  } while (depth > 0 && cursor.remaining > 0);
  return children;
}
