// The verdict of a comparison, in a sentence or two.

import {
  type ComparisonVerdict,
  type Figure,
  type FunctionChange,
  isSignificant,
  leadOf,
  type Totals,
} from "../../api/comparison";
import { listSome } from "../../base/text";
import type { Paragraph, Span } from "../page/model";
import { movementText, percentText, tinted, verdictText } from "./figures";

const MAX_NAMED = 3;

export function headline(
  { deciding, sampled, functions, totals }: ComparisonVerdict,
  focus?: FunctionChange,
): Paragraph {
  if (focus) {
    const title = `${focus.title}: ${sampled.title}`;
    return verdictParagraph([{ ...sampled, title, change: focus.change }], []);
  }
  const { system } = totals.times;
  return verdictParagraph(capitalized(deciding), [
    ...(system ? [system] : []),
    ...functions,
    ...resultFigures(totals),
  ]);
}

/** For runs that have no samples to compare. `deciding` has at least one figure. */
export function totalsHeadline(totals: Totals, deciding: Figure[]): Paragraph {
  // There may be hundreds of regions, so one speaks for them, and the others are named if they changed.
  const lead = leadOf(deciding);
  const told = deciding.filter((figure) => figure === lead || !totals.regions.includes(figure));
  const rest = resultFigures(totals).filter((figure) => !told.includes(figure));
  return verdictParagraph(capitalized(told), rest);
}

/** The figure that matters most comes first. Of the `parts`, those that changed are named. */
function verdictParagraph(deciding: Figure[], parts: Pick<Figure, "title" | "change">[]): Paragraph {
  const lead = leadOf(deciding);
  const isQuiet = [...deciding, ...parts].every(({ change }) => change.verdict === "noise");
  const opening = isQuiet
    ? "No significant change. "
    : lead.change.verdict === "unknown"
      ? "These runs cannot tell. "
      : "";
  const named = parts
    .filter(({ change }) => isSignificant(change))
    .map(({ title, change }) => `${title} ${percentText(change)}`);
  const sentences = [lead, ...deciding.filter((figure) => figure !== lead)].flatMap(
    ({ title, unit, change }, index): (string | Span)[] => [
      `${index > 0 ? " " : ""}${title} went ${movementText(change, unit)}: `,
      tinted(verdictText(change), change),
      ".",
    ],
  );
  const closing = named.length > 0 ? ` Beyond noise: ${listSome(named, MAX_NAMED)}.` : "";
  return { kind: "paragraph", text: [{ text: opening, style: "strong" }, ...sentences, closing] };
}

function resultFigures({ counters, ratios, calls, regions }: Totals): Figure[] {
  return [...(calls?.figures ?? []), ...regions, ...counters, ...ratios];
}

/** An event's name is left as perf spells it. */
function capitalized(figures: Figure[]): Figure[] {
  return figures.map((figure) => {
    const { name, title } = figure;
    return title === name ? figure : { ...figure, title: title[0].toUpperCase() + title.slice(1) };
  });
}
