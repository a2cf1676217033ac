// The tables of a comparison. All have the same columns of figures.

import { baseName, countOf, truncate } from "../../base/text";
import type { CodeChanges, Comparison } from "../../engine/compare/comparison";
import type { Figure } from "../../engine/compare/figure";
import type { FunctionChange } from "../../engine/compare/functions";
import type { LineChange } from "../../engine/compare/lines";
import { unitOf } from "../../engine/compare/measure";
import { type Change, isSignificant } from "../../engine/compare/noise";
import type { Times } from "../../engine/compare/times";
import { compactName } from "../../read/binary/compactName";
import { shortName } from "../listing";
import { note, numeric } from "../page/content";
import type { Block, Cell, Span, Table } from "../page/model";
import { amountText, differenceText, marginText, percentText, tinted, verdictText } from "./figures";

const MAX_SOURCE_LENGTH = 50;
/** A row that is within noise is listed only from this share of either side on. */
const MIN_SHARE = 0.005;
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

export function functionTable(
  comparison: Comparison,
  functions: FunctionChange[],
  code: CodeChanges,
  limit: number,
): Block[] {
  const unit = unitOf(comparison.measure);
  const listed = worthListing(functions, comparison.total, limit);
  const rows = listed.map((row) => [
    ...figureCells(row.change, unit, code.inlinedInto.has(row)),
    [nameSpan(row), remarkSpan(row, code)],
  ]);
  const columns = [...FIGURE_COLUMNS, { title: "Function" }];
  return [{ kind: "table", columns, rows }, ...restNote(functions, listed, "function")];
}

export function lineTable(
  { measure }: Comparison,
  lines: LineChange[],
  whole: Change,
  limit: number,
): Block[] {
  const listed = worthListing(lines, whole, limit);
  if (listed.length === 0) return [];
  const rows = listed.map((row): Cell[] => [
    ...figureCells(row.change, unitOf(measure)),
    { text: placeText(row), link: { file: row.file.path, line: row.line } },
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
  const rows = figures.map(({ title, unit, runs, p, change }) => [
    title,
    ...figureCells(change, unit),
    `${runs.before}, ${runs.after}`,
    pText(p),
  ]);
  return rows.length > 0 ? [{ kind: "table", columns, rows }] : [];
}

export function functionTitle({ name, module }: Pick<FunctionChange, "name" | "module">): string {
  return name === null ? `(no symbol) in ${module}` : compactName(name);
}

export function nameSpan(row: FunctionChange): Span {
  const subject = row.parts.after.at(0);
  return { text: functionTitle(row), style: "code", link: subject && { subject } };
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
  const place = `${baseName(row.file.path)}:${rangeText(row.lines.after.length > 0 ? row.lines.after : [row.line])}`;
  return row.isEdited ? `${place} (${editText(row)})` : place;
}

/** With `hasMoved`, one side counts the code in its caller, so that "better" or "worse" would say nothing of the code. */
function figureCells(change: Change, unit: string, hasMoved = false): Cell[] {
  const judged = (text: string): Cell => (hasMoved ? text : tinted(text, change));
  return [
    amountText(change.before, unit),
    amountText(change.after, unit),
    judged(differenceText(change, unit)),
    judged(percentText(change)),
    { text: marginText(change, unit), style: "muted" },
    judged(hasMoved ? "moved" : verdictText(change)),
  ];
}

function remarkSpan(row: FunctionChange, { inlinedInto, isSameCode }: CodeChanges): Span {
  const host = inlinedInto.get(row);
  const remarks = [
    row.formerName && `was ${compactName(row.formerName)}`,
    host && `${row.change.after === 0 ? "now" : "was"} inlined into ${shortName(host.label)}`,
    isSignificant(row.change) && isSameCode.get(row) && "same instructions",
  ].filter(Boolean);
  return { text: remarks.length > 0 ? ` (${remarks.join("; ")})` : "", style: "muted" };
}

/** Whether it is beyond noise, or else large enough to be worth a mention. */
export function isNotable({ change }: { change: Change }, whole: Change): boolean {
  return (
    isSignificant(change) ||
    change.before > MIN_SHARE * whole.before ||
    change.after > MIN_SHARE * whole.after
  );
}

function worthListing<T extends { change: Change }>(rows: T[], whole: Change, limit: number): T[] {
  return rows.filter((row) => isNotable(row, whole)).slice(0, limit);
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
