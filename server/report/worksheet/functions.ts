// The table of hot functions.

import { type Counts, formatPart, hasEnough, shareOf } from "../../api/counts";
import { type ProfileEvent, withSumsForParts } from "../../api/event";
import type { FunctionRow, Top } from "../../api/profile";
import { countOf, truncate } from "../../base/text";
import { figureAmounts, figureName, formatFigure } from "../figures";
import { countCell } from "../page/amounts";
import { functionSpan, muted, note, numeric } from "../page/content";
import type { Amount, Block, Cell, Section } from "../page/model";
import { estimateNote } from "../stacks";

/** More would push the names off the page. CSV has them all. */
const MAX_OTHER_EVENTS = 4;
const MAX_MODULE_LENGTH = 24;

interface DetailColumn {
  title: string;
  cellOf: (row: FunctionRow) => Cell;
}

/** The overview gives each function one figure, as the editor's other views do. A report has no others to turn to. */
export function hotFunctionsSection(top: Top, isReport: boolean): Section {
  const { profile, functions } = top;
  const { event, total: whole } = profile;
  const isEnough = hasEnough(whole, event.index);
  const figureOf = figureCells(event, whole);
  const details = isReport ? detailColumns(top) : [];
  const rows = functions.map((row): Cell[] => [
    // Beside a rate or a mean, a share's bar would mislead.
    {
      ...figureOf(row.counts),
      bar: event.ratio || !isEnough ? undefined : shareOf(row.counts, functions[0].counts, event.index),
    },
    ...details.map(({ cellOf }) => cellOf(row)),
    functionSpan(row.function),
    muted(truncate(row.function.module.name, MAX_MODULE_LENGTH)),
  ]);
  const figures = [figureName(event), ...details.map(({ title }) => title)];
  const columns = [...figures.map(numeric), { title: "Function" }, { title: "Module" }];
  const notes = [...(isReport ? notesOnTotals(top) : []), ...notesOn(top)];
  const blocks: Block[] = [{ kind: "table", columns, rows }, ...notes.map(note)];
  return {
    title: isEnough ? "Hot functions" : "Functions with samples",
    blocks: rows.length > 0 ? blocks : [],
  };
}

function detailColumns({ profile: { event, events, total: whole }, stacks }: Top): DetailColumn[] {
  const others = withSumsForParts(events)
    .filter(({ index, samples }) => index !== event.index && samples > 0)
    .slice(0, MAX_OTHER_EVENTS);
  const totalOf = figureCells(event, whole, "with callees");
  const withCallees: DetailColumn = {
    title: "With callees",
    cellOf: ({ counts, total = counts }) => totalOf(total),
  };
  return [
    { title: "Samples", cellOf: ({ counts }) => countCell(counts.samples[event.index]) },
    ...(stacks ? [withCallees] : []),
    ...others.map((other): DetailColumn => {
      const figureOf = figureCells(other, whole);
      return { title: figureName(other), cellOf: ({ counts }) => figureOf(counts) };
    }),
  ];
}

function figureCells(
  event: ProfileEvent,
  whole: Counts,
  scope?: string,
): (counts: Counts) => { content: string; amount?: Amount } {
  const amountOf = figureAmounts(event, whole, scope);
  return (counts) =>
    counts.samples[event.index] > 0
      ? { content: formatFigure(event, counts, whole), amount: amountOf(counts) }
      : { content: "" };
}

function notesOnTotals({ stacks }: Top): string[] {
  return [
    estimateNote(stacks?.estimate),
    stacks?.problems.length
      ? 'Some call stacks are incomplete, so "With callees" can be too low.'
      : undefined,
  ].filter((text) => text !== undefined);
}

function notesOn({ profile: { event, total }, rest }: Top): string[] {
  return [
    event.ratio && `Ranked by ${event.label}.`,
    rest.functions > 0 &&
      `Not listed: ${countOf(rest.functions, "colder function")}, with ${formatPart(rest.counts, total, event.index)} of ${event.label}.`,
  ].filter((text) => typeof text === "string");
}
