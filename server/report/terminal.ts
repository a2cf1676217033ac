// The pieces that text for a terminal is made of.

import type picocolors from "picocolors";
import type { Counts } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { formatCount, printable } from "../base/text";
import { formatFigure } from "./figures";

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Prose is hard to read in longer lines, however wide the terminal. */
export const MAX_TEXT_WIDTH = 100;

export function figureAndCount(counts: Counts, whole: Counts, event: ProfileEvent): string[] {
  return counts.samples[event.index] > 0
    ? [formatFigure(event, counts, whole, 2), formatCount(counts.samples[event.index])]
    : ["", ""];
}

/** The first `numericColumns` are aligned right, and the others left. */
export function alignColumns(table: string[][], numericColumns: number): string[] {
  const widths = table[0].map((_, column) =>
    table.reduce((width, row) => Math.max(width, row[column].length), 0),
  );
  const pad = (cell: string, column: number): string => {
    if (column < numericColumns) return cell.padStart(widths[column]);
    return column < widths.length - 1 ? cell.padEnd(widths[column]) : cell;
  };
  return table.map((row) => printable(row.map(pad).join("  ")).trimEnd());
}

export function paint(text: string, heat: number, { bold, red, yellow }: Colors): string {
  if (heat >= 4) return bold(red(text));
  return heat >= 2 ? yellow(text) : text;
}

export function joinLines(lines: string[]): string {
  return `${lines.join("\n")}\n`;
}
