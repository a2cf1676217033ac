// The way from a variable down to the field or element that holds one of its bytes.

import type { DataType, Declaration, Member, Variable } from "../../../model/dataType";
import { Attribute } from "./constants";
import { having, MAX_HOPS, nodeAt } from "./nodes";
import type { Types } from "./types";
import type { EntryPlace } from "./unit";

/** A part of a variable. `start` counts from the start of the variable. */
export interface Part {
  /** A member's name, or an element's index. Empty for a base class, or a member with no name. */
  key: string | number;
  start: number;
  size: number;
  /** For a member, the name of the type that it is in. */
  owner?: string;
  declared?: Declaration;
}

export interface VariableLayout {
  variable: Variable | undefined;
  declared: Declaration | undefined;
  /** Outermost first. Empty for a plain number, and for a type that is not described. */
  partsAt(offset: number): Part[];
}

export function layoutOf(types: Types, place: EntryPlace): VariableLayout {
  const [node, variable] = [nodeAt(place), types.variableOf(place)];
  return {
    variable,
    declared: types.declarationOf(
      having(node, Attribute.declarationFile),
      having(node, Attribute.declarationLine),
    ),
    partsAt: (offset) => (variable ? partsAt(variable.type, offset) : []),
  };
}

function partsAt(outer: DataType, offset: number): Part[] {
  const parts: Part[] = [];
  for (let type = outer, start = 0; parts.length < MAX_HOPS && !type.isEnum;) {
    if (type.kind === "array") {
      const { size } = (type = type.target);
      if (!(size > 0 && size < Infinity)) break;
      const key = Math.floor((offset - start) / size);
      parts.push({ key, start: (start += key * size), size });
    } else {
      const member = memberAt(type, offset - start);
      if (!member) break;
      const { name: key, size, declared } = member;
      parts.push({ key, start: (start += member.offset), size, owner: type.tag, declared });
      type = member.type;
    }
  }
  return parts;
}

/** An empty base class shares its address with the first member. Of a union's members, the first is taken. */
function memberAt({ members }: DataType, byte: number): Member | undefined {
  const found = members.filter(({ offset, size }) => offset <= byte && byte < offset + size);
  return found.find(({ name, size }) => name !== "" || size > 1) ?? found.at(0);
}
