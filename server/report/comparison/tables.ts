// The tables of a comparison. All have the same columns of figures.

import {
  type Change,
  type Figure,
  type FunctionChange,
  isSignificant,
  type LineChange,
  relativeChange,
  type Times,
} from "../../api/comparison";
import { baseName, countOf, truncate } from "../../base/text";
import { measure } from "../page/amounts";
import { muted, note, numeric } from "../page/content";
import type { Amount, Block, Cell, Span, Table, Text } from "../page/model";
import { amountText, differenceText, marginText, percentText, tinted, verdictText } from "./figures";

const MAX_SOURCE_LENGTH = 50;
const SMALLEST_P = 0.001;

/** A numeric column never wraps, which suits the verdict too. */
const FIGURE_COLUMNS: Table["columns"] = [
  ...["Before", "After"].map(numeric),
  { ...numeric("Change"), isMinor: true },
  numeric("%"),
  { ...numeric("Noise"), isMinor: true },
  numeric("Verdict"),
];

/** `sampled` are the totals of the events that were sampled. */
export function totalsTable(
  { wall, unqueued, cpu, user, system }: Times,
  sampled: Pick<Figure, "title" | "unit" | "change">[],
): Block[] {
  const rows = [wall, unqueued, cpu, user, system, ...sampled]
    .filter((figure) => figure !== undefined)
    .map(({ title, unit, change }) => [title, ...figureCells(change, unit)]);
  return rows.length > 0
    ? [{ kind: "table", columns: [{ title: "Whole run" }, ...FIGURE_COLUMNS], rows }]
    : [];
}

export function functionTable(functions: FunctionChange[], unit: string, limit: number): Block[] {
  const listed = functions.filter(({ isNotable }) => isNotable).slice(0, limit);
  const rows = listed.map((row) => [
    ...figureCells(row.change, unit, row.inlinedInto !== undefined),
    [nameSpan(row), remarkSpan(row)],
  ]);
  const columns = [...FIGURE_COLUMNS, { title: "Function" }];
  return [{ kind: "table", columns, rows }, ...restNote(functions, listed, "function")];
}

export function lineTable(lines: LineChange[], unit: string, limit: number): Block[] {
  const listed = lines.filter(({ isNotable }) => isNotable).slice(0, limit);
  if (listed.length === 0) return [];
  const rows = listed.map((row): Cell[] => [
    ...figureCells(row.change, unit),
    { text: placeText(row), link: { file: row.path, line: row.line } },
    { text: truncate(row.text, MAX_SOURCE_LENGTH), style: "code" },
  ]);
  const columns = [...FIGURE_COLUMNS, { title: "Line" }, { title: "Source" }];
  return [{ kind: "table", columns, rows }, ...restNote(lines, listed, "line")];
}

/** `heading` is that of the first column. */
export function figureTable(heading: string, figures: Figure[]): Block[] {
  const pText = (p: number | undefined): string =>
    p === undefined ? "" : p < SMALLEST_P ? `<${SMALLEST_P}` : p.toFixed(3);
  const columns = [{ title: heading }, ...FIGURE_COLUMNS, numeric("Runs"), numeric("Welch's p")];
  const rows = figures.map(({ title, unit, runs, p, change }): Cell[] => [
    title,
    ...figureCells(change, unit),
    `${runs.before}, ${runs.after}`,
    { content: pText(p), amount: p === undefined ? undefined : measure(p) },
  ]);
  return rows.length > 0 ? [{ kind: "table", columns, rows }] : [];
}

export function nameSpan({ title, parts }: FunctionChange): Span {
  const part = parts.at(0);
  return { text: title, style: "code", link: part && { function: part } };
}

export function rangeText(lines: number[]): string {
  return lines.length > 1 ? `${lines[0]}-${lines[lines.length - 1]}` : String(lines[0]);
}

/** Empty for a line that both sides have. */
export function editText({ lines, isEdited }: LineChange): string {
  if (!isEdited) return "";
  return lines.after.length === 0 ? "removed" : lines.before.length === 0 ? "added" : "edited";
}

function placeText(row: LineChange): string {
  const place = `${baseName(row.path)}:${rangeText(row.lines.after.length > 0 ? row.lines.after : [row.line])}`;
  return row.isEdited ? `${place} (${editText(row)})` : place;
}

/** With `hasMoved`, one side counts the code in its caller, so that "better" or "worse" would say nothing of the code. */
function figureCells(change: Change, unit: string, hasMoved = false): Cell[] {
  const judged = (text: string): Text => (hasMoved ? text : tinted(text, change));
  const [before, after] = [measure(change.before, unit), measure(change.after, unit)];
  const difference = { ...measure(change.after - change.before, unit), formula: [after, "-", before] };
  const relative: Amount = {
    value: relativeChange(change),
    format: "change",
    formula: [after, "/", before, "-1"],
  };
  return [
    { content: amountText(change.before, unit), amount: before },
    { content: amountText(change.after, unit), amount: after },
    { content: judged(differenceText(change, unit)), amount: difference },
    { content: judged(percentText(change)), amount: change.before > 0 ? relative : undefined },
    { content: muted(marginText(change, unit)), amount: measure(change.margin, unit) },
    judged(hasMoved ? "moved" : verdictText(change)),
  ];
}

function remarkSpan({ former, inlinedInto, isSameCode, change }: FunctionChange): Span {
  const remarks = [
    former && `was ${former.title}`,
    inlinedInto && `${change.after === 0 ? "now" : "was"} inlined into ${inlinedInto.shortName}`,
    isSignificant(change) && isSameCode && "same instructions",
  ].filter(Boolean);
  return { text: remarks.length > 0 ? ` (${remarks.join("; ")})` : "", style: "muted" };
}

function restNote(all: { change: Change }[], listed: { change: Change }[], noun: string): Block[] {
  const significant = (rows: { change: Change }[]): number =>
    rows.filter(({ change }) => isSignificant(change)).length;
  const [rest, hidden] = [all.length - listed.length, significant(all) - significant(listed)];
  const isQuiet = all.every((row) => row.change.verdict === "noise" || listed.includes(row));
  const verdicts = hidden > 0 ? `, ${hidden} of them beyond noise` : isQuiet ? ", within noise" : "";
  const text = `${countOf(rest, `more ${noun}`)}${verdicts}.`;
  return rest > 0 ? [note(text)] : [];
}
