// Functions or modules by cost, for a terminal.

import type { Counts } from "../api/counts";
import type { Answer } from "../api/explain";
import type { GroupRow, Groups, ProfileInfo, Top } from "../api/profile";
import { sumBy } from "../base/collections";
import { countOf, listSome, printable, truncate, wrap } from "../base/text";
import { briefLines } from "./briefAnswers";
import { figureName, formatFigure, heatBy, withEvent } from "./figures";
import { operationCaveats } from "./speDetail";
import { estimateNote } from "./stacks";
import { alignColumns, type Colors, figureAndCount, joinLines, MAX_TEXT_WIDTH, paint } from "./terminal";

const MAX_MODULE_LENGTH = 28;
const MAX_HOSTS_NAMED = 2;

interface Table {
  /** What the rows are, and how many are left out. */
  noun: string;
  rest: number;
  heads: string[];
  rows: { counts: Counts; total?: Counts; names: string[] }[];
}

/** It opens with the `answers`, after the headlines. */
export function renderTop(top: Top, colors: Colors, answers: Answer[] = []): string {
  const { profile, groups } = top;
  const { event, events } = profile;
  const stacks = groups ? undefined : top.stacks;
  const [where, ...said] = briefLines(answers, { width: MAX_TEXT_WIDTH, namesFunction: true });
  return joinLines([
    ...profile.headlines.flatMap(({ message }) => [
      ...wrap(printable(message), MAX_TEXT_WIDTH).map(colors.yellow),
      "",
    ]),
    ...(where ? [colors.bold(where), ...said, ""] : []),
    printable(events.map(({ label, samples }) => `${countOf(samples, "sample")} of ${label}`).join(", ")),
    ...operationCaveats(profile).shares,
    ...(stacks ? [printable(`A total is a function's ${event.label} with that of all it calls.`)] : []),
    ...wrap(estimateNote(stacks?.estimate) ?? "", MAX_TEXT_WIDTH),
    "",
    ...tableLines(profile, groups ? groupTable(groups) : functionTable(top), stacks !== undefined, colors),
  ]);
}

function functionTable({ functions, rest }: Top): Table {
  const rows = functions.map(({ function: { module, title }, counts, total }) => ({
    counts,
    total,
    names: [truncate(module.name, MAX_MODULE_LENGTH), title],
  }));
  return { noun: "function", rest: rest.functions, heads: ["module", "function"], rows };
}

function groupTable({ by, rows, rest }: Groups): Table {
  if (by === "module")
    return {
      noun: by,
      rest,
      heads: [by],
      rows: rows.map(({ counts, module }) => ({ counts, names: [module.name] })),
    };
  const named = rows.map((row) => ({
    counts: row.counts,
    names: [truncate(row.module.name, MAX_MODULE_LENGTH), row.title + hostsText(row)],
  }));
  return { noun: "function", rest, heads: ["module", "function"], rows: named };
}

function hostsText({ counts, inlinedInto }: GroupRow): string {
  if (inlinedInto.length === 0) return "";
  const isPartly = sumBy(inlinedInto, (host) => host.counts.sampleCount) < counts.sampleCount;
  const names = new Set(inlinedInto.map((host) => host.function.shortName));
  return ` (${isPartly ? "partly " : ""}inlined into ${listSome([...names], MAX_HOSTS_NAMED)})`;
}

function tableLines(
  profile: ProfileInfo,
  { noun, rest, heads, rows }: Table,
  hasTotals: boolean,
  colors: Colors,
): string[] {
  const { event, events, total: whole } = profile;
  const heatOf = heatBy(event, rows);
  const columns = withEvent(events, event);
  const figures = [
    ...columns.flatMap((column) => [figureName(column), "samples"]),
    ...(hasTotals ? ["total"] : []),
  ];
  const body = rows.map(({ counts, total, names }) => [
    ...columns.flatMap((column) => figureAndCount(counts, whole, column)),
    ...(hasTotals && total ? [formatFigure(event, total, whole, 2)] : []),
    ...names,
  ]);
  const [headLine, ...lines] = alignColumns([[...figures, ...heads], ...body], figures.length);
  return [
    colors.bold(headLine),
    ...lines.map((line, index) => paint(line, heatOf(rows[index].counts), colors)),
    ...(rest > 0 ? [colors.dim(`… and ${countOf(rest, `colder ${noun}`)}; --limit shows more.`)] : []),
  ];
}
