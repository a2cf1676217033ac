// Struct types by cost as the sections of a page, each drawn over its cache lines.

import type { FieldCost, Fields, TypeCost } from "../../api/fields";
import { maxBy } from "../../base/collections";
import { countOf, formatShare, listSome, truncate } from "../../base/text";
import { heatScale } from "../heat";
import { shareCell } from "../page/amounts";
import { note, numeric, prose, sourceSpan } from "../page/content";
import type { Block, Code, Section, Table } from "../page/model";

export const DEFAULT_TYPES_SHOWN = 5;

type Row = Code["panes"][number]["lines"][number];
/** A field, a hole, or a run of fields that are listed as one. */
type Piece = Pick<FieldCost, "name" | "offset" | "size"> &
  Partial<Omit<FieldCost, "use">> & { use: FieldCost["use"] | "hole" };

const MARKS: Record<Piece["use"], string> = { used: "█", rare: "▒", fetched: "░", untouched: "-", hole: "×" };
/** In characters, for one cache line. */
const MAP_WIDTH = 32;
const MAX_NAME_LENGTH = 36;
/** A struct with more fields than this has its runs of unused ones folded. */
const MAX_UNFOLDED = 24;
const MAX_LISTED_TYPES = 20;
const MAX_SUGGESTED_NAMES = 16;

const NO_TYPES =
  "No sampled load or store was traced to a field of a struct. Names need full debug info: build with -g " +
  "(in Rust, debug = true).";

export function fieldsSections(fields: Fields, limit = DEFAULT_TYPES_SHOWN): Section[] {
  const { types } = fields;
  if (types.length === 0) return [{ title: "Types by cost", blocks: [note(NO_TYPES)] }];
  return [
    {
      title: "Types by cost",
      blocks: [typeTable(types.slice(0, Math.max(limit, MAX_LISTED_TYPES))), note(captionOf(fields))],
    },
    ...types.slice(0, limit).map((type) => ({ title: type.name, blocks: typeBlocks(type, fields) })),
  ];
}

/** The costliest type, and what to do about it. */
export function fieldsSummary({ types }: Fields): string {
  const type = types.at(0);
  if (!type) return NO_TYPES;
  const costliest = maxBy(type.fields, ({ share }) => share)?.name;
  const advice = adviceOf(type) ?? "No other layout of it would save cache lines.";
  return `Accesses to \`${type.name}\` take ${formatShare(type.share)} of the run, most of it for \`${costliest}\`. ${advice}`;
}

function captionOf({ event, accessShare, namedShare }: Fields): string {
  const skid = event.isPrecise ? "" : ", estimated after skid correction";
  return (
    `Shares are of the run's ${event.label}${skid}. Loads and stores with debug info have ` +
    `${formatShare(accessShare, 0)} of it, and ${formatShare(accessShare && namedShare / accessShare, 0)} of that has a name. ` +
    `${MARKS.used} used by the hot code, ${MARKS.rare} used elsewhere, ` +
    `${MARKS.fetched} fetched but never used, ${MARKS.untouched} not fetched, ${MARKS.hole} hole.`
  );
}

function typeTable(types: TypeCost[]): Table {
  return {
    kind: "table",
    columns: [
      numeric("Share"),
      { title: "Type" },
      numeric("Bytes"),
      { title: "Costliest field" },
      { title: "Declared", isMinor: true },
    ],
    rows: types.map(({ share, name, size, fields, declared }) => [
      shareCell(share),
      { text: truncate(name, MAX_NAME_LENGTH), style: "code" },
      String(size),
      { text: maxBy(fields, (field) => field.share)?.name ?? "", style: "code" },
      declared ? sourceSpan(declared) : "",
    ]),
  };
}

function typeBlocks(type: TypeCost, fields: Fields): Block[] {
  const { share, size, lines, usedBytes, isInArrays } = type;
  const summary =
    `${formatShare(share)} of the run. The hot code uses ${usedBytes} of its ${countOf(size, "byte")}, and fetches ` +
    `${linesText(lines)} for each${isInArrays ? " element of an array" : ", if it starts on one"}.`;
  const advice = adviceOf(type);
  return [
    { kind: "paragraph", text: summary },
    ...(advice ? [{ kind: "paragraph", text: prose(advice) } as const] : []),
    { kind: "code", panes: [{ lines: mapRows(type, fields) }] },
  ];
}

function adviceOf({ suggestion, lines }: TypeCost): string | undefined {
  if (!suggestion) return undefined;
  const names = listSome(
    suggestion.fields.map((name) => `\`${name}\``),
    MAX_SUGGESTED_NAMES,
  );
  const change =
    suggestion.kind === "split"
      ? `Split it: keep ${names} in this array, and move the other fields to a second one.`
      : `Order its fields as ${names}.`;
  return `${change} It would then have ${countOf(suggestion.size, "byte")}, and take ${linesText(suggestion.lines)} in place of ${rounded(lines)}.`;
}

function linesText(lines: number): string {
  return `${rounded(lines)} cache ${rounded(lines) === 1 ? "line" : "lines"}`;
}

function rounded(lines: number): number {
  return Number(lines.toFixed(2));
}

/** A row for each piece, under a heading for each cache line in which one starts. */
function mapRows(type: TypeCost, { lineSize, hasMisses }: Fields): Row[] {
  const pieces = piecesOf(type, lineSize);
  const heatOf = heatScale(pieces.map(({ share = 0 }) => share));
  const lineOf = (piece: Piece | undefined): number => Math.floor((piece?.offset ?? -1) / lineSize);
  const figures = (...cells: string[]): string =>
    cells
      .slice(0, hasMisses ? 4 : 3)
      .map((cell) => cell.padStart(7))
      .join("");
  const percent = (share: number | undefined): string => (share ? formatShare(share) : "");
  return pieces.flatMap((piece, index) => {
    const { name, type: typeName, offset, size, share, misses, declared } = piece;
    const label =
      truncate(name, MAX_NAME_LENGTH) + (typeName ? `: ${truncate(typeName, MAX_NAME_LENGTH)}` : "");
    const row: Row = {
      text: `${barOf(piece, lineSize)}${figures(String(offset), String(size), percent(share), percent(misses))}  ${label}`,
      heat: heatOf(share ?? 0),
      link: declared?.source && { file: declared.source.path, line: declared.line },
    };
    if (lineOf(piece) === lineOf(pieces[index - 1])) return [row];
    const titles = index === 0 ? figures("Offset", "Bytes", "Share", "Misses") : "";
    return [{ text: `Cache line ${lineOf(piece)} `.padEnd(MAP_WIDTH + 1, "─") + titles }, row];
  });
}

/** Its place in the cache line where it starts. An arrow says that it runs on. */
function barOf({ offset, size, use }: Piece, lineSize: number): string {
  const [start, scale] = [offset % lineSize, MAP_WIDTH / lineSize];
  const first = Math.floor(start * scale);
  const end = Math.min(MAP_WIDTH, Math.max(first + 1, Math.ceil((start + size) * scale)));
  return (
    (" ".repeat(first) + MARKS[use].repeat(end - first)).padEnd(MAP_WIDTH) +
    (start + size > lineSize ? "→" : " ")
  );
}

function piecesOf({ fields, holes }: TypeCost, lineSize: number): Piece[] {
  const gaps = holes.map((hole): Piece => ({ ...hole, name: "(hole)", use: "hole" }));
  const pieces: Piece[] = [...fields, ...gaps].sort((a, b) => a.offset - b.offset);
  if (fields.length <= MAX_UNFOLDED) return pieces;
  const isIdle = ({ use, share }: Piece): boolean => use !== "used" && use !== "rare" && !share;
  const runs: Piece[][] = [];
  for (const piece of pieces) {
    const [first] = runs.at(-1) ?? [];
    const isInSameLine = first && Math.floor(first.offset / lineSize) === Math.floor(piece.offset / lineSize);
    const isAlike =
      first &&
      (first.use === piece.use || piece.use === "hole") &&
      (isInSameLine || first.use === "untouched");
    if (isAlike && isIdle(first) && isIdle(piece)) runs[runs.length - 1].push(piece);
    else runs.push([piece]);
  }
  return runs.map(folded);
}

function folded(run: Piece[]): Piece {
  const [first, last] = [run[0], run[run.length - 1]];
  if (run.length === 1) return first;
  const names = run.filter(({ use }) => use !== "hole").map(({ name }) => name);
  const name =
    names.length > 1 ? `${countOf(names.length, "field")} from ${names[0]}` : `${names[0]}, and a hole`;
  return { name, offset: first.offset, size: last.offset + last.size - first.offset, use: first.use };
}
