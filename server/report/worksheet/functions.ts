// The table of hot functions.

import { type Counts, formatPart, hasEnough, shareOf } from "../../api/counts";
import { type ProfileEvent, withSumsForParts } from "../../api/event";
import type { FunctionRow, Top } from "../../api/profile";
import { countOf, formatCount, truncate } from "../../base/text";
import { figureName, formatFigure } from "../figures";
import { functionSpan, muted, note, numeric } from "../page/content";
import type { Block, Cell, Section } from "../page/model";
import { estimateNote } from "../stacks";

/** More would push the names off the page. CSV has them all. */
const MAX_OTHER_EVENTS = 4;
const MAX_MODULE_LENGTH = 24;

interface DetailColumn {
  title: string;
  cellOf: (row: FunctionRow) => string;
}

/** The overview gives each function one figure, as the editor's other views do. A report has no others to turn to. */
export function hotFunctionsSection(top: Top, isReport: boolean): Section {
  const { profile, functions } = top;
  const { event, total: whole } = profile;
  const isEnough = hasEnough(whole, event.index);
  const details = isReport ? detailColumns(top) : [];
  const rows = functions.map((row): Cell[] => [
    // Beside a rate or a mean, a share's bar would mislead.
    {
      content: figureOf(event, row.counts, whole),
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
  const withCallees: DetailColumn = {
    title: "With callees",
    cellOf: ({ counts, total = counts }) => figureOf(event, total, whole),
  };
  return [
    { title: "Samples", cellOf: ({ counts }) => formatCount(counts.samples[event.index]) },
    ...(stacks ? [withCallees] : []),
    ...others.map((other): DetailColumn => ({
      title: figureName(other),
      cellOf: ({ counts }) => figureOf(other, counts, whole),
    })),
  ];
}

function figureOf(event: ProfileEvent, counts: Counts, whole: Counts): string {
  return counts.samples[event.index] > 0 ? formatFigure(event, counts, whole) : "";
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
