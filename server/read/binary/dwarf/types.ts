// The way from a variable down to the field or element that holds one of its bytes.

import { getOrCreate, lazy } from "../../../base/collections";
import { DamageError } from "../../../base/errors";
import { Attribute, Opcode, Tag } from "./constants";
import { isBlock, isReferenceInUnit } from "./forms";
import { readLineHeader } from "./lineHeader";
import { fullNameOf, RECORD_TAGS } from "./records";
import type { Entry, EntryPlace, Unit } from "./unit";
import { expressionOf } from "./variables";

export interface Declaration {
  /** The path as the compiler saw it. */
  file: string;
  line: number;
}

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
  name: string | undefined;
  declared: Declaration | undefined;
  /** Outermost first. Empty for a plain number, and for a type that is not described. */
  partsAt(offset: number): Part[];
}

interface Node extends EntryPlace {
  tag: number;
  entry: Entry;
}

interface Member extends Part {
  type: Node | undefined;
}

const ALIASES: number[] = [Tag.typedef, Tag.constType, Tag.volatileType, Tag.restrictType, Tag.atomicType];
const POINTERS: number[] = [Tag.pointerType, Tag.referenceType, Tag.rvalueReferenceType];
/** Real types stay far below. The limit stops a cycle. */
const MAX_DEPTH = 100;
const BITS_PER_BYTE = 8;

export class Types {
  private readonly members = new Map<Unit, Map<number, Member[]>>();
  private readonly definitions = new Map<Unit, Map<number, Node | undefined>>();
  private readonly files = new Map<Unit, string[]>();

  /** `guard` runs a parser, and notes its failure. */
  constructor(
    private readonly findDefinition: (name: string) => EntryPlace | undefined,
    private readonly guard: <T>(read: () => T) => T | undefined,
  ) {}

  layoutOf(variable: EntryPlace): VariableLayout {
    // A definition may leave its name and type to its declaration.
    const nodes = [nodeAt(variable)];
    for (let next; nodes.length < MAX_DEPTH && (next = originOf(nodes[nodes.length - 1]));) nodes.push(next);
    const having = (attribute: number): Node => nodes.find(({ entry }) => entry.has(attribute)) ?? nodes[0];
    const type = lazy(() => this.typeOf(having(Attribute.type)));
    return {
      name: nameOf(having(Attribute.name)),
      declared: this.declarationOf(having(Attribute.declarationFile), having(Attribute.declarationLine)),
      partsAt: (offset) => this.guard(() => this.partsAt(type(), offset)) ?? [],
    };
  }

  private partsAt(outer: Node | undefined, offset: number): Part[] {
    const parts: Part[] = [];
    for (let type = outer, start = 0, depth = 0; type && depth < MAX_DEPTH; depth++) {
      if (type.tag === Tag.arrayType) {
        const element = this.typeOf(type);
        for (const size of stridesOf(type, this.sizeOf(element))) {
          if (!(size > 0)) return parts;
          const key = Math.floor((offset - start) / size);
          parts.push({ key, start: (start += key * size), size });
        }
        type = element;
      } else {
        const holds = (member: Member): boolean =>
          start + member.start <= offset && offset < start + member.start + member.size;
        const found = RECORD_TAGS.includes(type.tag) ? this.membersOf(type).filter(holds) : [];
        // An empty base class shares its address with the first member. Of a union's members, the first is taken.
        const member = found.find(({ key, size }) => key !== "" || size > 1) ?? found.at(0);
        if (!member) break;
        const { key, size, owner, declared } = member;
        parts.push({ key, start: (start += member.start), size, owner, declared });
        type = member.type;
      }
    }
    return parts;
  }

  private membersOf(record: Node): Member[] {
    const known = getOrCreate(this.members, record.unit, () => new Map<number, Member[]>());
    return getOrCreate(known, record.offset, () =>
      childrenOf(record).flatMap((child) => {
        const isField = child.tag === Tag.member && !child.entry.has(Attribute.declaration);
        if (!isField && child.tag !== Tag.inheritance) return [];
        const type = this.typeOf(child);
        const declared = this.declarationOf(child, child);
        return {
          key: nameOf(child) ?? "",
          ...this.extentOf(child, type),
          owner: nameOf(record),
          declared,
          type,
        };
      }),
    );
  }

  /** The start is NaN for a virtual base class, whose place is known only at run time. */
  private extentOf(member: Node, type: Node | undefined): { start: number; size: number } {
    const number = (attribute: number): number | undefined => member.entry.get(attribute)?.number;
    const start = memberOffsetOf(member);
    const bits = number(Attribute.bitSize);
    if (bits === undefined) return { start, size: this.sizeOf(type) };
    // Before version 4, and in gcc before version 5, bits count from the top of their storage unit.
    const unitBits = (number(Attribute.byteSize) ?? this.sizeOf(type)) * BITS_PER_BYTE;
    const firstBit =
      number(Attribute.dataBitOffset) ??
      start * BITS_PER_BYTE + unitBits - (number(Attribute.bitOffset) ?? 0) - bits;
    const firstByte = Math.floor(firstBit / BITS_PER_BYTE);
    return { start: firstByte, size: Math.ceil((firstBit + bits) / BITS_PER_BYTE) - firstByte };
  }

  /** NaN where it is not known, and Infinity for an array with no bound. */
  private sizeOf(type: Node | undefined, depth = 0): number {
    if (!type || depth > MAX_DEPTH) return NaN;
    const size = type.entry.get(Attribute.byteSize)?.number;
    if (size !== undefined) return size;
    if (POINTERS.includes(type.tag)) return type.unit.addressSize;
    const inner = this.sizeOf(this.typeOf(type), depth + 1);
    return type.tag === Tag.arrayType
      ? countsOf(type).reduce((product, count) => product * count, inner)
      : inner;
  }

  /** Its type, behind any typedefs and qualifiers. */
  private typeOf(node: Node): Node | undefined {
    let type = followed(node, Attribute.type);
    for (let depth = 0; type && ALIASES.includes(type.tag); depth++) {
      if (depth > MAX_DEPTH) throw new DamageError("a type is defined by itself");
      type = followed(type, Attribute.type);
    }
    return type?.entry.has(Attribute.declaration) ? (this.definitionOf(type) ?? type) : type;
  }

  private definitionOf(declaration: Node): Node | undefined {
    const known = getOrCreate(this.definitions, declaration.unit, () => new Map<number, Node | undefined>());
    return getOrCreate(known, declaration.offset, () => {
      const name = fullNameOf(declaration);
      const place = name === undefined ? undefined : this.findDefinition(name);
      return place && nodeAt(place);
    });
  }

  private declarationOf({ unit, entry }: Node, withLine: Node): Declaration | undefined {
    const index = entry.get(Attribute.declarationFile)?.number;
    const line = withLine.entry.get(Attribute.declarationLine)?.number;
    if (index === undefined || !line) return undefined;
    const file = getOrCreate(this.files, unit, () => readLineHeader(unit.skeleton ?? unit)?.files ?? []).at(
      index,
    );
    return file ? { file, line } : undefined;
  }
}

function memberOffsetOf(member: Node): number {
  const location = member.entry.get(Attribute.memberLocation);
  if (!location || !isBlock(location.form)) return location?.number ?? 0;
  const expression = expressionOf(member, Attribute.memberLocation);
  return expression?.u8() === Opcode.plusConstant ? expression.uleb() : NaN;
}

/** The distance between the elements of each dimension, outermost first. */
function stridesOf(array: Node, elementSize: number): number[] {
  const counts = countsOf(array);
  return counts.map((_, index) =>
    counts.slice(index + 1).reduce((product, count) => product * count, elementSize),
  );
}

function countsOf(array: Node): number[] {
  return childrenOf(array)
    .filter(({ tag }) => tag === Tag.subrangeType)
    .map(({ entry }) => {
      const [count, last] = [entry.get(Attribute.count), entry.get(Attribute.upperBound)];
      const bound = count ?? last;
      if (!bound || isBlock(bound.form) || isReferenceInUnit(bound.form)) return Infinity;
      return count ? count.number : bound.number + 1;
    });
}

function originOf(node: Node): Node | undefined {
  return followed(node, Attribute.specification) ?? followed(node, Attribute.abstractOrigin);
}

function followed({ unit, entry }: Node, attribute: number): Node | undefined {
  const reference = entry.get(attribute);
  const place = reference && unit.follow(reference);
  return place && nodeAt(place);
}

function nameOf({ unit, entry }: Node): string | undefined {
  return unit.string(entry.get(Attribute.name));
}

function nodeAt({ unit, offset }: EntryPlace): Node {
  const cursor = unit.entries(offset);
  const shape = unit.readShape(cursor);
  if (!shape) throw new DamageError("a reference leads to no entry");
  return { unit, offset, tag: shape.tag, entry: unit.readValues(cursor, shape) };
}

function childrenOf({ unit, offset }: Node): Node[] {
  const children: Node[] = [];
  const cursor = unit.entries(offset);
  let depth = 0;
  do {
    const place = { unit, offset: cursor.position };
    const shape = unit.readShape(cursor);
    if (shape && depth === 1) children.push(nodeAt(place));
    if (shape) unit.skipValues(cursor, shape);
    depth += shape ? Number(shape.hasChildren) : -1;
  } while (depth > 0 && cursor.remaining > 0);
  return children;
}
