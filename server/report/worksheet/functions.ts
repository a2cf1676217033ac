// The table of hot functions.

import { formatPart } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import { countOf, formatCount, truncate } from "../../base/text";
import { Cost } from "../../model/cost";
import { withSumsForParts } from "../../profile/events";
import { callGraphOf } from "../../profile/stacks/callGraph";
import { estimateNote } from "../../profile/stacks/estimate";
import { stackProblems } from "../../profile/stacks/gaps";
import { figureName, formatFigure } from "../figures";
import { note, numeric } from "../page/content";
import type { Block, Cell, Section } from "../page/model";
import { type Basis, functionSpan } from "./basis";

/** More would push the names off the page. CSV has them all. */
const MAX_OTHER_EVENTS = 4;
const MAX_MODULE_LENGTH = 24;

export function hotFunctionsSection({ profile, event }: Basis, limit: number): Section {
  const { total } = profile;
  const functions = profile.functions(event).filter(({ cost }) => cost.samples[event.index] > 0);
  const others = withSumsForParts(profile.events)
    .filter(({ index, samples }) => index !== event.index && samples > 0)
    .slice(0, MAX_OTHER_EVENTS);
  const isEnough = total.hasEnough(event.index);
  const graph = event.ratio ? undefined : callGraphOf(profile, event);
  const figure = (column: ProfileEvent, cost: Cost): string =>
    cost.samples[column.index] > 0 ? formatFigure(column, cost, total, 2) : "";
  const rows = functions.slice(0, limit).map((subject): Cell[] => [
    // Beside a rate or a mean, a share's bar would mislead.
    {
      content: figure(event, subject.cost),
      bar: event.ratio || !isEnough ? undefined : subject.cost.shareOf(functions[0].cost, event.index),
    },
    formatCount(subject.cost.samples[event.index]),
    ...(graph ? [figure(event, graph.totalOf(subject))] : []),
    ...others.map((other) => figure(other, subject.cost)),
    functionSpan(subject),
    { text: truncate(subject.module.name, MAX_MODULE_LENGTH), style: "muted" },
  ]);
  const figures = [
    figureName(event),
    "Samples",
    ...(graph ? ["With callees"] : []),
    ...others.map(figureName),
  ];
  const columns = [...figures.map(numeric), { title: "Function" }, { title: "Module" }];
  const rest = functions.slice(limit);
  const restShare = formatPart(Cost.sum(profile.eventCount, rest), total, event.index, 2);
  const estimate = graph && estimateNote(profile, event);
  const notes = [
    ...(estimate ? [estimate] : []),
    ...(graph && stackProblems(profile, event).length > 0
      ? ['Some call stacks are incomplete, so "With callees" can be too low.']
      : []),
    ...(event.ratio ? [`Ranked by ${event.label}.`] : []),
    ...(rest.length > 0
      ? [`Not listed: ${countOf(rest.length, "colder function")}, with ${restShare} of ${event.label}.`]
      : []),
  ];
  const blocks: Block[] = [{ kind: "table", columns, rows }, ...notes.map(note)];
  return {
    title: isEnough ? "Hot functions" : "Functions with samples",
    blocks: rows.length > 0 ? blocks : [],
  };
}
