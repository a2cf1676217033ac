// The gutter of jump arrows. An arrow runs from a jump's row to its label's row, so no row is both ends of one.
// Only jumps that the eye can follow get a line. The others get a stub, which keeps an interpreter's gutter narrow.

import type { Jump } from "../../api/listing";
import { groupBy } from "../../base/collections";

/** What stands in the gutter around one instruction. All are equally wide. */
export interface Gutter {
  /** Beside the rows above its label. */
  above: string;
  label: string;
  /** Beside its source rows. */
  between: string;
  own: string;
  /** Beside its marks. */
  below: string;
}

/** The jumps to one label that share a line. Its ends are slots: two an instruction, for its label and for itself. */
interface Line {
  style: Style;
  ends: number[];
  top: number;
  bottom: number;
}

interface Style {
  /** In instructions. */
  reach: number;
  /** How far out its lines may lie. Loops may go further, so that other jumps cannot crowd them out. */
  lanes: number;
  passing: string;
  across: string;
  /** For a top, middle and bottom end: where the stroke to the text starts, and where it goes through. */
  starts: string;
  joins: string;
}

const PLAIN: Style = { reach: 40, lanes: 3, passing: "│", across: "─", starts: "┌├└", joins: "┬┼┴" };
const LOOP: Style = { reach: 1000, lanes: 6, passing: "║", across: "═", starts: "╔╠╚", joins: "╦╬╩" };
const TIP = { arrives: "►", up: "↑", down: "↓" };

export function plainGutter(gap: string): Gutter {
  return { above: gap, label: gap, between: gap, own: gap, below: gap };
}

/** One for each of `count` instructions. */
export function guttersOf(count: number, jumps: Jump[]): Gutter[] {
  const lanes = placeLines(linesOf(jumps), count * 2);
  const stubs = new Map<number, string>();
  for (const { from, to } of jumps)
    stubs.set(labelSlot(to), TIP.arrives).set(ownSlot(from), to <= from ? TIP.up : TIP.down);

  let passing = passingAfter(lanes, -1);
  const draw = (slot: number): string => {
    const stub = stubs.get(slot);
    if (stub === undefined) return passing;
    passing = passingAfter(lanes, slot);
    return endsAt(lanes, slot, stub);
  };
  return Array.from({ length: count }, (_, index) => ({
    above: passing,
    label: draw(labelSlot(index)),
    between: passing,
    own: draw(ownSlot(index)),
    below: passing,
  }));
}

function labelSlot(index: number): number {
  return index * 2;
}

function ownSlot(index: number): number {
  return index * 2 + 1;
}

function linesOf(jumps: Jump[]): Line[] {
  const byStyle = groupBy(jumps, ({ closesLoop }) => (closesLoop ? LOOP : PLAIN));
  return [...byStyle].flatMap(([style, all]) => {
    const near = all.filter(({ from, to }) => Math.abs(from - to) <= style.reach);
    return [...groupBy(near, ({ to }) => to)].map(([to, group]) => {
      const ends = [labelSlot(to), ...group.map(({ from }) => ownSlot(from))];
      return { style, ends, top: Math.min(...ends), bottom: Math.max(...ends) };
    });
  });
}

/** The line in each slot of a lane. */
type Lane = (Line | undefined)[];

/** Outermost lane first. Short lines choose first, so they lie inside the long ones. One with no room stays a stub. */
function placeLines(lines: Line[], slots: number): Lane[] {
  const lanes: Lane[] = [];
  for (const line of lines.toSorted((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const { top, bottom, style } = line;
    const free = lanes.findIndex((lane) => !lane.slice(top, bottom + 1).some(Boolean));
    const number = free < 0 ? lanes.length : free;
    if (number >= style.lanes) continue;
    lanes[number] ??= new Array<Line | undefined>(slots).fill(undefined);
    lanes[number].fill(line, top, bottom + 1);
  }
  return lanes.reverse();
}

function passingAfter(lanes: Lane[], slot: number): string {
  const cells = lanes.map((lane) => {
    const line = lane[slot];
    return line && line.bottom > slot ? line.style.passing : " ";
  });
  return `${cells.join("")}  `;
}

function endsAt(lanes: Lane[], slot: number, stub: string): string {
  let stroke: string | undefined;
  let text = "";
  for (const lane of lanes) {
    const line = lane[slot];
    if (line?.ends.includes(slot)) {
      const place = slot === line.top ? 0 : slot === line.bottom ? 2 : 1;
      text += (stroke ? line.style.joins : line.style.starts)[place];
      stroke = line.style.across;
    } else text += line?.style.passing ?? stroke ?? " ";
  }
  return `${text}${stub === TIP.arrives ? stub : (stroke ?? stub)} `;
}
