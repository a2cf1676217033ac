// The table of hot functions.

import { type Counts, formatPart, hasEnough, shareOf } from "../../api/counts";
import { type ProfileEvent, withSumsForParts } from "../../api/event";
import type { Top } from "../../api/profile";
import { countOf, formatCount, truncate } from "../../base/text";
import { figureName, formatFigure } from "../figures";
import { functionSpan, muted, note, numeric } from "../page/content";
import type { Block, Cell, Section } from "../page/model";
import { estimateNote } from "../stacks";

/** More would push the names off the page. CSV has them all. */
const MAX_OTHER_EVENTS = 4;
const MAX_MODULE_LENGTH = 24;

export function hotFunctionsSection(top: Top): Section {
  const { profile, functions, stacks } = top;
  const { event, total: whole } = profile;
  const others = withSumsForParts(profile.events)
    .filter(({ index, samples }) => index !== event.index && samples > 0)
    .slice(0, MAX_OTHER_EVENTS);
  const isEnough = hasEnough(whole, event.index);
  const figure = (column: ProfileEvent, counts: Counts): string =>
    counts.samples[column.index] > 0 ? formatFigure(column, counts, whole, 2) : "";
  const rows = functions.map(({ function: ref, counts, total }): Cell[] => [
    // Beside a rate or a mean, a share's bar would mislead.
    {
      content: figure(event, counts),
      bar: event.ratio || !isEnough ? undefined : shareOf(counts, functions[0].counts, event.index),
    },
    formatCount(counts.samples[event.index]),
    ...(stacks && total ? [figure(event, total)] : []),
    ...others.map((other) => figure(other, counts)),
    functionSpan(ref),
    muted(truncate(ref.module.name, MAX_MODULE_LENGTH)),
  ]);
  const figures = [
    figureName(event),
    "Samples",
    ...(stacks ? ["With callees"] : []),
    ...others.map(figureName),
  ];
  const columns = [...figures.map(numeric), { title: "Function" }, { title: "Module" }];
  const blocks: Block[] = [{ kind: "table", columns, rows }, ...notesOn(top).map(note)];
  return {
    title: isEnough ? "Hot functions" : "Functions with samples",
    blocks: rows.length > 0 ? blocks : [],
  };
}

function notesOn({ profile: { event, total }, stacks, rest }: Top): string[] {
  return [
    estimateNote(stacks?.estimate),
    stacks?.problems.length
      ? 'Some call stacks are incomplete, so "With callees" can be too low.'
      : undefined,
    event.ratio && `Ranked by ${event.label}.`,
    rest.functions > 0 &&
      `Not listed: ${countOf(rest.functions, "colder function")}, with ${formatPart(rest.counts, total, event.index, 2)} of ${event.label}.`,
  ].filter((text) => typeof text === "string");
}
