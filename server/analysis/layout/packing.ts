// How many cache lines the used fields of a struct take, and whether another layout would take fewer.

import type { Suggestion } from "../../api/fields";
import { sumBy } from "../../base/collections";
import { alignUp } from "../../base/cursor";
import type { DataType } from "../../model/dataType";
import type { Extent, Slot } from "./slots";

export interface Layout {
  size: number;
  slots: (Slot & { isUsed: boolean })[];
  isInArrays: boolean;
  lineSize: number;
}

/** What moves as one: a field, or neighbouring bit-fields. */
interface Unit extends Extent {
  names: string[];
  alignment: number;
  isUsed: boolean;
  isFixed: boolean;
}

/** A change must leave no more than this part of the lines. A split is more work, so it has to gain more. */
const WORTHWHILE = { order: 0.8, split: 0.6 };
/** Code that uses more of an object than this works on few of them, which then stay in the cache. */
const MAX_ORDERED_LINES = 4;
const MAX_ALIGNMENT = 16;
const MAX_DEPTH = 4;

/** For one object. In an array they share lines, so it is a mean. A lone object is taken to start a line. */
export function linesFetched(used: Extent[], { size, isInArrays, lineSize }: Omit<Layout, "slots">): number {
  const count = isInArrays ? lineSize : 1;
  let [lines, next] = [0, 0];
  for (let element = 0; element < count; element++) {
    for (const extent of used) {
      const start = element * size + extent.offset;
      const end = Math.ceil((start + Math.max(extent.size, 1)) / lineSize);
      lines += Math.max(0, end - Math.max(next, Math.floor(start / lineSize)));
      next = Math.max(next, end);
    }
  }
  return lines / count;
}

/** Whether fetching the used fields brings in some of an extent too. */
export function sharesLine(extent: Extent, { slots, size, isInArrays, lineSize }: Layout): boolean {
  const lineOf = (byte: number): number => Math.floor(byte / lineSize);
  // Where elements do not start lines, the nearest used bytes may be those of the next or the last element.
  const starts = isInArrays && size % lineSize !== 0 ? [-size, 0, size] : undefined;
  return slots.some(({ offset, size: bytes, isUsed }) => {
    const [first, last] = [extent.offset, extent.offset + extent.size - 1];
    if (!isUsed) return false;
    if (!starts) return lineOf(offset) <= lineOf(last) && lineOf(first) <= lineOf(offset + bytes - 1);
    return starts.some(
      (start) => start + offset - last < lineSize && first - (start + offset + bytes - 1) < lineSize,
    );
  });
}

/** `canOrder` is false where the compiler chooses the order. */
export function suggestionFor(layout: Layout, canOrder: boolean): Suggestion | undefined {
  // What follows an array with no bound is not described.
  if (layout.slots.some(({ size }) => size === 0)) return undefined;
  const units = unitsOf(layout.slots);
  const fixedEnd = Math.max(
    0,
    ...units.filter(({ isFixed }) => isFixed).map(({ offset, size }) => offset + size),
  );
  const fixed = units.filter(({ offset }) => offset < fixedEnd);
  const movable = units.slice(fixed.length).sort((a, b) => b.alignment - a.alignment);
  const [used, unused] = [true, false].map((wanted) => movable.filter(({ isUsed }) => isUsed === wanted));
  const lines = linesFetched(
    units.filter(({ isUsed }) => isUsed),
    layout,
  );
  // After the used fields, the small ones come first, to fill the gap before the next large one.
  const orders = canOrder ? [[...used, ...unused.toReversed()], [...used, ...unused], movable] : [];
  const order = orders
    .map((each) => arranged("order", fixed, each, layout))
    .sort((a, b) => a.lines - b.lines || a.size - b.size)
    .at(0);
  const split =
    layout.isInArrays && used.length > 0 && unused.length > 0
      ? arranged("split", fixed, used, layout)
      : undefined;
  if (split && split.lines <= WORTHWHILE.split * Math.min(lines, order?.lines ?? lines)) return split;
  const saves = order && (order.lines <= WORTHWHILE.order * lines || order.lines <= lines - 1);
  if (saves && order.lines <= MAX_ORDERED_LINES) return order;
  return split && split.lines <= WORTHWHILE.split * lines ? split : undefined;
}

export function bytesIn(extents: Extent[]): number {
  let end = 0;
  return sumBy(extents, ({ offset, size }) => {
    const fresh = Math.max(0, offset + size - Math.max(offset, end));
    end = Math.max(end, offset + size);
    return fresh;
  });
}

function arranged(kind: Suggestion["kind"], fixed: Unit[], moved: Unit[], layout: Layout): Suggestion {
  const placed = [...fixed];
  let end = Math.max(0, ...fixed.map(({ offset, size }) => offset + size));
  for (const unit of moved) {
    const offset = alignUp(end, unit.alignment);
    placed.push({ ...unit, offset });
    end = offset + unit.size;
  }
  const size = alignUp(end, Math.max(1, ...placed.map(({ alignment }) => alignment)));
  const lines = linesFetched(
    placed.filter(({ isUsed }) => isUsed),
    { ...layout, size },
  );
  return { kind, fields: moved.flatMap(({ names }) => names), size, lines };
}

function unitsOf(slots: Layout["slots"]): Unit[] {
  const units: Unit[] = [];
  slots.forEach(({ name, offset, size, member, isUsed, isFixed }, index) => {
    const last = units.at(-1);
    if (last && member.bits && slots[index - 1].member.bits) {
      last.names.push(name);
      last.size = Math.max(last.size, offset + size - last.offset);
      last.isUsed ||= isUsed;
      return;
    }
    // A packed struct shows itself by offsets that are less aligned than their types.
    const alignment = Math.min(alignmentOf(member.type), offset & -offset || MAX_ALIGNMENT);
    units.push({ names: [name], offset, size, alignment, isUsed, isFixed });
  });
  return units;
}

function alignmentOf(type: DataType, depth = 0): number {
  const bySize = Math.min(type.size & -type.size || 1, MAX_ALIGNMENT);
  if (depth > MAX_DEPTH) return bySize;
  if (type.kind === "array") return alignmentOf(type.target, depth + 1);
  if (type.members.length === 0) return bySize;
  return type.members.reduce(
    (most, member) => (most >= bySize ? most : Math.max(most, alignmentOf(member.type, depth + 1))),
    1,
  );
}
