// Reports for a terminal.

import type picocolors from "picocolors";
import type { Annotation } from "../profile/annotation";
import { Cost, hottestFirst } from "../profile/cost";
import type { Profile, ProfileEvent } from "../profile/profile";
import { sourceOf } from "../profile/sourceCost";
import { groupBy } from "../support/collections";
import { baseName, countOf, formatCount, formatShare, printable, truncate } from "../support/text";
import { heatScale } from "./heat";
import { layOut, type Row } from "./listing";

export type Colors = ReturnType<typeof picocolors.createColors>;

const HOT_LINES_SHOWN = 5;
const MAX_MODULE_LENGTH = 28;
const MAX_CODE_LENGTH = 80;

export function renderTop(profile: Profile, event: ProfileEvent, limit: number, colors: Colors): string {
  const functions = profile.functions(event);
  const shown = functions.slice(0, limit);
  const heatOf = heatScale(shown.map(({ cost }) => cost.periods[event.index]));
  const head = [...profile.events.flatMap(({ label }) => [label, "samples"]), "module", "function"];
  const body = shown.map(({ cost, module, label }) => [
    ...profile.events.flatMap(({ index }) => shareAndCount(cost, profile.total, index)),
    truncate(module.name, MAX_MODULE_LENGTH),
    label,
  ]);
  const [headLine, ...lines] = alignColumns([head, ...body], profile.events.length * 2);
  const rest = functions.length - shown.length;
  return joinLines([
    printable(
      profile.events.map(({ name, samples }) => `${countOf(samples, "sample")} of ${name}`).join(", "),
    ),
    "",
    colors.bold(headLine),
    ...lines.map((line, index) => paint(line, heatOf(shown[index].cost.periods[event.index]), colors)),
    ...(rest > 0 ? [colors.dim(`… and ${countOf(rest, "colder function")}; --limit shows more.`)] : []),
  ]);
}

export function renderAnnotation(annotation: Annotation, event: ProfileEvent, colors: Colors): string {
  const listing = layOut(annotation, event).map((row) => paintRow(row, colors));
  return joinLines([...listing, ...hotLines(annotation, event, colors)]);
}

/** Comes last, where it is still on screen after a long listing. */
function hotLines(
  { profile, subject, instructions }: Annotation,
  event: ProfileEvent,
  colors: Colors,
): string[] {
  const sampled = instructions.filter(
    ({ cost, frames }) => cost.samples[event.index] > 0 && frames.length > 0,
  );
  const lines = [...groupBy(sampled, ({ frames: [{ file, line }] }) => `${line}:${file}`).values()].map(
    (group) => ({
      frame: group[0].frames[0],
      cost: Cost.sum(profile.eventCount, group),
    }),
  );
  const table = hottestFirst(lines, event.index)
    .slice(0, HOT_LINES_SHOWN)
    .map(({ frame, cost }) => [
      ...shareAndCount(cost, subject.cost, event.index),
      `${baseName(frame.file)}:${frame.line}`,
      truncate(sourceOf(profile, subject, frame)?.lines()[frame.line - 1]?.trim() ?? "", MAX_CODE_LENGTH),
    ]);
  if (table.length === 0) return [];
  const [head, ...body] = alignColumns([[event.label, "samples", "hottest lines", ""], ...table], 2);
  return ["", colors.bold(head), ...body];
}

function shareAndCount(cost: Cost, whole: Cost, event: number): string[] {
  return cost.samples[event] > 0
    ? [formatShare(cost.shareOf(whole, event), 2), formatCount(cost.samples[event])]
    : ["", ""];
}

/** The first `numericColumns` are aligned right, and the others left. */
function alignColumns(table: string[][], numericColumns: number): string[] {
  const widths = table[0].map((_, column) =>
    table.reduce((width, row) => Math.max(width, row[column].length), 0),
  );
  const pad = (cell: string, column: number): string => {
    if (column < numericColumns) return cell.padStart(widths[column]);
    return column < widths.length - 1 ? cell.padEnd(widths[column]) : cell;
  };
  return table.map((row) => printable(row.map(pad).join("  ")).trimEnd());
}

function paintRow(row: Row, colors: Colors): string {
  if (row.kind === "instruction") return paint(row.text, row.heat, colors);
  if (row.kind === "source") return colors.dim(row.text);
  return row.kind === "label" ? colors.cyan(row.text) : row.text && colors.bold(row.text);
}

function paint(text: string, heat: number, { bold, red, yellow }: Colors): string {
  if (heat >= 4) return bold(red(text));
  return heat >= 2 ? yellow(text) : text;
}

function joinLines(lines: string[]): string {
  return `${lines.join("\n")}\n`;
}
