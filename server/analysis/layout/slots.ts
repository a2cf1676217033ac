// A struct as a flat list of fields, and the fields that an access touches.

import type { DataType, Member } from "../../model/dataType";
import { isInternal } from "../names/libraries";
import { isEmpty, type Part } from "../names/parts";
import { memberName } from "../names/spelling";

export interface Extent {
  offset: number;
  size: number;
}

/** A field at its place in the outermost struct. */
export interface Slot extends Extent {
  name: string;
  member: Member;
  /** It belongs to a base class or the compiler, so the struct's author cannot move it. */
  isFixed: boolean;
}

/** Real classes stay far below. The limits stop one that derives from itself. */
const MAX_DEPTH = 16;
const MAX_SLOTS = 10_000;

/** By offset. The fields of base classes and of nameless structs are listed in their place. */
export function slotsOf(record: DataType): Slot[] {
  const slots: Slot[] = [];
  let visits = 0;
  const addAll = ({ members }: DataType, start: number, depth: number): void => {
    for (const member of members) {
      const offset = start + member.offset;
      if (
        !(offset >= 0 && offset <= record.size) ||
        (isEmpty(member.type) && member.type.kind !== "array") ||
        ++visits > MAX_SLOTS
      )
        continue;
      const name = nameOf(member);
      const size =
        member.size > 0 && member.size < Infinity ? Math.min(member.size, record.size - offset) : 0;
      if (name) slots.push({ name, offset, size, member, isFixed: depth > 0 || name === "_vptr" });
      else if (depth < MAX_DEPTH) addAll(member.type, offset, depth + 1);
    }
  };
  addAll(record, 0, 0);
  return slots.sort((a, b) => a.offset - b.offset);
}

/**
 * The struct whose layout decides what an access fetches, and the field of it that is touched. That is the outermost
 * one after the last index: `Body` and `speed` for `world->bodies[i].speed.y`.
 */
export function ownerOf({
  steps,
}: Part): { record: DataType; name: string; offset: number; isIndexed: boolean } | undefined {
  const lastField = steps.findLastIndex((step) => step.kind === "member" && !isInternal(step));
  const lastIndex = steps.slice(0, Math.max(0, lastField)).findLastIndex(({ kind }) => kind === "element");
  const start = steps.findIndex(
    (step, index) =>
      index > lastIndex && step.kind === "member" && step.owner.kind === "record" && !step.owner.isEnum,
  );
  const [first, before] = [steps[start], steps[lastIndex]];
  if (first?.kind !== "member") return undefined;
  let offset = 0;
  for (const step of steps.slice(start)) {
    if (step.kind !== "member") break;
    offset += step.member.offset;
    const name = nameOf(step.member);
    if (name)
      return {
        record: first.owner,
        name,
        offset,
        isIndexed: before?.kind === "element" && before.index !== 0,
      };
  }
  return undefined;
}

/** What no field covers. */
export function holesIn(slots: Extent[], size: number): Extent[] {
  const holes: Extent[] = [];
  let end = 0;
  for (const slot of [...slots, { offset: size, size: 0 }]) {
    if (slot.offset > end) holes.push({ offset: end, size: slot.offset - end });
    end = Math.max(end, slot.offset + slot.size);
  }
  return holes;
}

/** A nameless union counts as one field. */
function nameOf({ name, type }: Member): string {
  if (name || type.kind !== "union") return memberName(name);
  return `{${type.members.map((member) => member.name || "…").join("|")}}`;
}
