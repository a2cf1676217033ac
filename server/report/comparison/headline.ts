// The verdict of a comparison, in a sentence or two.

import { listSome } from "../../base/text";
import type { Comparison } from "../../engine/compare/comparison";
import { type Figure, leadOf } from "../../engine/compare/figure";
import type { Focus } from "../../engine/compare/focus";
import { isSignificant } from "../../engine/compare/noise";
import type { Totals } from "../../engine/compare/totals";
import type { Paragraph, Span } from "../page/model";
import { movementText, percentText, tinted, verdictText } from "./figures";
import { functionTitle } from "./tables";

const MAX_NAMED = 3;

export function headline({ deciding, sampled, functions, totals }: Comparison, focus?: Focus): Paragraph {
  if (focus) {
    const title = `${functionTitle(focus)}: ${sampled.title}`;
    return verdictParagraph([{ ...sampled, title, change: focus.change }], []);
  }
  const rows = functions.map((row) => ({ title: functionTitle(row), change: row.change }));
  const { system } = totals.times;
  return verdictParagraph(capitalized(deciding), [
    ...(system ? [system] : []),
    ...rows,
    ...resultFigures(totals),
  ]);
}

/** For runs that have no samples to compare. `deciding` has at least one figure. */
export function totalsHeadline(totals: Totals, deciding: Figure[]): Paragraph {
  const rest = resultFigures(totals).filter((figure) => !deciding.includes(figure));
  return verdictParagraph(capitalized(deciding), rest);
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

function resultFigures({ counters, ratios, calls }: Totals): Figure[] {
  return [...(calls?.figures ?? []), ...counters, ...ratios];
}

/** An event's name is left as perf spells it. */
function capitalized(figures: Figure[]): Figure[] {
  return figures.map((figure) => {
    const { name, title } = figure;
    return title === name ? figure : { ...figure, title: title[0].toUpperCase() + title.slice(1) };
  });
}
