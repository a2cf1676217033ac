// The fields and elements that some bytes of an object belong to.

import type { DataType, Member } from "../../model/dataType";
import type { Atom, Place, Term } from "./values";

/** Into a member, or into an element. An index is undefined where it changes and is no single number. */
export type Step =
  | { kind: "member"; owner: DataType; member: Member }
  | { kind: "element"; index: number | Atom | undefined }
  /** The bytes are shared by these members of a union with no name. */
  | { kind: "either"; names: string[] };

export interface Part {
  steps: Step[];
  type: DataType;
  /** How many neighbouring elements it takes in. */
  count: number;
  /** Only some of its bytes are touched. */
  isPartial: boolean;
}

/** So many bytes, at an offset plus terms. */
interface Bytes {
  offset: number;
  bytes: number;
  terms: readonly Term[];
}

/** Real types stay far below. The limits stop a type that holds itself. */
const MAX_STEPS = 24;
const MAX_VISITS = 400;
/** The nodes of libstdc++'s containers keep their item in one of these, as plain bytes. */
const RAW_STORAGE = /^__aligned_(mem)?buf(fer)?</;

/** Undefined where the bytes cannot be that type's, or where it is not certain whose they are. */
export function partsOf(type: DataType, extent: Bytes): Part[] | undefined {
  return new Descent().into(type, extent, []);
}

/** The same in an array of that type, which may go on in both directions. */
export function partsOfElements(type: DataType, extent: Bytes): Part[] | undefined {
  return new Descent().intoElements(type, extent, []);
}

/** The types of all that starts at an offset of an object, outermost first. */
export function typesAt(outer: DataType, start: number): DataType[] {
  const types: DataType[] = [];
  let [type, offset] = [outer, start];
  for (let depth = 0; depth < MAX_STEPS; depth++) {
    if (offset === 0) types.push(type);
    if (type.kind === "array") [type, offset] = [type.target, offset % type.target.size];
    else {
      const members = overlapping(type, offset, 1);
      // A union holds each of its members, but nothing says which of their insides are in use.
      if (members.length !== 1)
        return [...types, ...members.filter((each) => each.offset === offset).map((each) => each.type)];
      [type, offset] = [members[0].type, offset - members[0].offset];
    }
  }
  return types;
}

/** For each step of a part, and last for the part itself: the type that is reached, and the place's offset in it. */
export function levelsOf({ steps }: Part, { root, offset }: Place): { type: DataType; offset: number }[] {
  const levels = [{ type: root.type, offset }];
  steps.forEach((step, index) => {
    const { type, offset } = levels[index];
    if (step.kind === "member") levels.push({ type: step.member.type, offset: offset - step.member.offset });
    else if (step.kind === "either") levels.push({ type, offset });
    else {
      const element = index === 0 && root.form !== "object" ? type : type.target;
      levels.push({ type: element, offset: ((offset % element.size) + element.size) % element.size });
    }
  });
  return levels;
}

/** Cuts a part's steps short at the outermost thing that starts at the place. */
export function outermostStart(part: Part, place: Place): Part | undefined {
  const { steps } = part;
  const isFixed = (step: Step): boolean =>
    step.kind === "member" || (step.kind === "element" && step.index === 0);
  const levels = levelsOf(part, place);
  const least = Number(place.root.form !== "object");
  const index = levels.findIndex(
    ({ offset }, at) => at >= least && offset === 0 && steps.slice(at).every(isFixed),
  );
  return index < 0
    ? undefined
    : { steps: steps.slice(0, index), type: levels[index].type, count: 1, isPartial: false };
}

/** Where the outermost array that holds a byte starts. */
export function arrayStartAt(outer: DataType, byte: number): number | undefined {
  for (let type = outer, start = 0, depth = 0; depth < MAX_STEPS; depth++) {
    if (type.kind === "array") return start;
    const members = overlapping(type, byte - start, 1);
    if (members.length !== 1) break;
    [type, start] = [members[0].type, start + members[0].offset];
  }
  return undefined;
}

export function isAggregate({ kind }: DataType): boolean {
  return kind === "record" || kind === "union" || kind === "array";
}

/** C lets the last member of a struct run on past its end, and old code declares that with one element. */
export function isFlexible(owner: DataType, member: Member): boolean {
  const { type, size } = member;
  if (type.kind !== "array" || owner.kind !== "record" || member !== owner.members.at(-1)) return false;
  return size === Infinity || size <= type.target.size;
}

export function endsFlexibly(type: DataType): boolean {
  const last = type.members.at(-1);
  return last !== undefined && isFlexible(type, last);
}

/** An empty class takes a byte by itself, and shares it with a neighbour. */
export function isEmpty(type: DataType, depth = 0): boolean {
  if (type.kind !== "record" || type.size !== 1 || type.isEnum) return type.size === 0;
  return depth < MAX_STEPS && type.members.every((member) => isEmpty(member.type, depth + 1));
}

function overlapping(owner: DataType, offset: number, bytes: number): Member[] {
  return owner.members.filter(
    (member) =>
      member.offset < offset + bytes &&
      (isFlexible(owner, member) ||
        (offset < member.offset + member.size && holdsData(member, offset, bytes))),
  );
}

/** A class may lend the padding at its end to one that derives from it, and a variant need not fill its enum. */
function holdsData({ type, offset: start }: Member, offset: number, bytes: number): boolean {
  if (type.kind !== "record" || type.isEnum || isEmpty(type)) return !isEmpty(type);
  return (
    !(type.size > 0) ||
    type.members.some(
      (inner) => start + inner.offset < offset + bytes && offset < start + inner.offset + inner.size,
    )
  );
}

class Descent {
  private visits = 0;

  into(type: DataType, extent: Bytes, steps: Step[]): Part[] | undefined {
    if (steps.length > MAX_STEPS || ++this.visits > MAX_VISITS || extent.offset < 0) return undefined;
    const held = RAW_STORAGE.test(type.tag) && type.argument;
    if (held)
      return this.intoMember(
        type,
        { ...type.members[0], name: "", type: held, size: held.size },
        extent,
        steps,
      );
    if (type.kind === "array") return this.intoArray(type, extent, steps);
    if (type.kind === "union" || type.isEnum) return this.intoUnion(type, extent, steps);
    if (type.kind === "record") return this.intoRecord(type, extent, steps);
    return type.kind === "scalar" || type.kind === "pointer" ? itself(type, extent, steps) : undefined;
  }

  intoElements(type: DataType, { offset, bytes, terms }: Bytes, steps: Step[]): Part[] | undefined {
    const { size } = type;
    if (!(size > 0 && size < Infinity)) return undefined;
    const first = Math.floor(offset / size);
    const start = offset - first * size;
    // In a plain array of numbers, a whole number is an element however its address was worked out.
    const isPlain = !isAggregate(type) && bytes % size === 0 && steps.every(({ kind }) => kind === "element");
    const inner = isPlain ? [] : terms.filter(({ stride }) => stride % size !== 0);
    const own = terms.filter((term) => !inner.includes(term));
    const at = (index: number): Step[] => {
      // A pointer that walks through one row may walk on into the next.
      const mayCarry = inner.some(({ atom }) => !atom) && (type.kind === "array" || index !== 0);
      return [
        ...steps,
        { kind: "element", index: mayCarry && own.length === 0 ? undefined : indexOf(index, own, size) },
      ];
    };
    if (start + bytes <= size) return this.into(type, { offset: start, bytes, terms: inner }, at(first));
    if (inner.length > 0) return undefined;
    if (start === 0 && bytes % size === 0)
      return [{ steps: at(first), type, count: bytes / size, isPartial: false }];
    if (!isAggregate(type)) return undefined;
    const head = this.into(type, { offset: start, bytes: size - start, terms: [] }, at(first));
    const rest = { offset: 0, bytes: Math.min(size, start + bytes - size), terms: [] };
    const tail = head && this.into(type, rest, at(first + 1));
    return tail && wholeOnly([...head, ...tail]);
  }

  private intoArray(type: DataType, extent: Bytes, steps: Step[]): Part[] | undefined {
    const { offset, bytes, terms } = extent;
    const last = steps.at(-1);
    const size = last?.kind === "member" && isFlexible(last.owner, last.member) ? Infinity : type.size;
    if (!(offset + bytes <= size) || terms.some(({ stride }) => Math.abs(stride) >= size)) return undefined;
    // `next[i - 1]` starts from the end of whatever lies before `next`.
    const element = type.target.size;
    const isNearEnd = offset >= size / 2 && size - offset <= Math.max(2 * element, size / 4);
    return terms.some(({ isDownward }) => !isDownward) && isNearEnd
      ? undefined
      : this.intoElements(type.target, extent, steps);
  }

  private intoRecord(type: DataType, extent: Bytes, steps: Step[]): Part[] | undefined {
    const { offset, bytes, terms } = extent;
    const members = overlapping(type, offset, bytes);
    if (members.length === 0 || (members.length > 1 && terms.length > 0)) return undefined;
    if (offset + bytes > type.size && !members.some((member) => isFlexible(type, member))) return undefined;
    const isWhole = offset === 0 && bytes === type.size && members.length > 1;
    const last = steps.at(-1);
    if (isWhole && last?.kind === "member" && last.member.name) return itself(type, extent, steps);
    const parts: Part[] = [];
    for (const member of members) {
      const inner = this.intoMember(type, member, extent, steps);
      if (!inner) return undefined;
      parts.push(...inner);
    }
    return members.length > 1 ? wholeOnly(parts) : parts;
  }

  private intoMember(owner: DataType, member: Member, extent: Bytes, outer: Step[]): Part[] | undefined {
    const steps: Step[] = [...outer, { kind: "member", owner, member }];
    const { terms } = extent;
    if (member.bits)
      return terms.length > 0 ? undefined : [{ steps, type: member.type, count: 1, isPartial: false }];
    const offset = Math.max(0, extent.offset - member.offset);
    const end = Math.min(
      extent.offset + extent.bytes - member.offset,
      isFlexible(owner, member) ? Infinity : member.size,
    );
    return this.into(member.type, { offset, bytes: end - offset, terms }, steps);
  }

  /** Compilers narrow, widen and copy through any member, so an access's size does not tell which one is meant. */
  private intoUnion(type: DataType, extent: Bytes, steps: Step[]): Part[] | undefined {
    const members = overlapping(type, extent.offset, extent.bytes);
    const only = members.length === 1 && extent.bytes <= members[0].size ? members[0] : undefined;
    const inner = only && this.intoMember(type, only, extent, steps);
    if (inner) return inner;
    const last = steps.at(-1);
    // With a bias, as in `next[i - 4]`, an index into a later field starts in this one. So the union must end its object.
    const isLast = steps.every((step) => step.kind !== "member" || step.member === step.owner.members.at(-1));
    const holdsIndex =
      isLast &&
      extent.terms.length > 0 &&
      members.some((member) => this.intoMember(type, member, extent, steps));
    if (last?.kind !== "member" || last.member.name)
      return itself(type, holdsIndex ? { ...extent, terms: [] } : extent, steps);
    const names = members.map(({ name }) => name);
    return names.length > 0 && names.every(Boolean)
      ? itself(type, extent, [...steps, { kind: "either", names }])
      : undefined;
  }
}

function itself(type: DataType, { offset, bytes, terms }: Bytes, steps: Step[]): Part[] | undefined {
  const fits = terms.length === 0 && offset + bytes <= type.size;
  return fits ? [{ steps, type, count: 1, isPartial: bytes < type.size }] : undefined;
}

/** An access that cuts through one number and goes on into another was made with some other layout in mind. */
function wholeOnly(parts: Part[]): Part[] | undefined {
  return parts.some(({ isPartial, type }) => isPartial && !isAggregate(type)) ? undefined : parts;
}

/** A compiler may step an index before or after its use, so `i + 1` is not claimed. */
function indexOf(first: number, terms: Term[], size: number): number | Atom | undefined {
  if (terms.length === 0) return first;
  return first === 0 && terms.length === 1 && terms[0].stride === size ? terms[0].atom : undefined;
}
