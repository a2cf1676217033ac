// Functions by cost, for a terminal.

import type { Answer } from "../api/explain";
import type { Top } from "../api/profile";
import { countOf, printable, truncate, wrap } from "../base/text";
import { briefLines } from "./explain/brief";
import { figureName, formatFigure, heatBy, withEvent } from "./figures";
import { operationCaveats } from "./speDetail";
import { estimateNote } from "./stacks";
import { alignColumns, type Colors, figureAndCount, joinLines, MAX_TEXT_WIDTH, paint } from "./terminal";

const MAX_MODULE_LENGTH = 28;

/** It opens with the `answers`, after the headlines. */
export function renderTop(
  { profile, functions, rest, stacks }: Top,
  colors: Colors,
  answers: Answer[] = [],
): string {
  const { event, events, total: whole } = profile;
  const heatOf = heatBy(event, functions);
  const columns = withEvent(events, event);
  const figures = [
    ...columns.flatMap((column) => [figureName(column), "samples"]),
    ...(stacks ? ["total"] : []),
  ];
  const body = functions.map(({ function: { module, title }, counts, total }) => [
    ...columns.flatMap((column) => figureAndCount(counts, whole, column)),
    ...(stacks && total ? [formatFigure(event, total, whole, 2)] : []),
    truncate(module.name, MAX_MODULE_LENGTH),
    title,
  ]);
  const [headLine, ...lines] = alignColumns([[...figures, "module", "function"], ...body], figures.length);
  const [where, ...said] = briefLines(answers, { width: MAX_TEXT_WIDTH, namesFunction: true });
  return joinLines([
    ...profile.headlines.flatMap(({ message }) => [
      ...wrap(printable(message), MAX_TEXT_WIDTH).map(colors.yellow),
      "",
    ]),
    ...(where ? [colors.bold(where), ...said, ""] : []),
    printable(events.map(({ name, samples }) => `${countOf(samples, "sample")} of ${name}`).join(", ")),
    ...operationCaveats(profile).shares,
    ...(stacks ? [printable(`A total is a function's ${event.label} with that of all it calls.`)] : []),
    ...wrap(estimateNote(stacks?.estimate) ?? "", MAX_TEXT_WIDTH),
    "",
    colors.bold(headLine),
    ...lines.map((line, index) => paint(line, heatOf(functions[index].counts), colors)),
    ...(rest.functions > 0
      ? [colors.dim(`… and ${countOf(rest.functions, "colder function")}; --limit shows more.`)]
      : []),
  ]);
}
