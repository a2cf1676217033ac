// The sections of a comparison that need no samples: times, counters, ratios and calls.

import type { Figure } from "../../engine/compare/figure";
import type { MeasuredRun, Pair } from "../../engine/compare/sides";
import type { Totals } from "../../engine/compare/totals";
import { compactName } from "../../read/binary/compactName";
import { note } from "../page/content";
import type { Section } from "../page/model";
import { totalsHeadline } from "./headline";
import { figureTable, totalsTable } from "./tables";

/** Those with nothing to say have no blocks. */
export function resultSections({ counters, ratios, calls }: Totals): Section[] {
  const sections = [
    { title: "Change by counter", blocks: figureTable("Counter", counters) },
    { title: "Change by ratio", blocks: figureTable("Ratio", ratios) },
  ];
  if (!calls) return sections;
  const basis = calls.isCorrected
    ? "The costs are estimates, with the probes' own cost taken off."
    : "The costs include that of the probes.";
  const title = `Change in the calls of ${compactName(calls.function)}`;
  return [...sections, { title, blocks: [...figureTable("Calls", calls.figures), note(basis)] }];
}

/** The whole page, for runs that have no samples to compare. The caveats are left to the caller. */
export function totalsSections(
  { before, after }: Pair<MeasuredRun[]>,
  totals: Totals,
  deciding: Figure[],
): Section[] {
  const verdict = deciding.length > 0 ? [totalsHeadline(totals, deciding)] : [];
  const summary = {
    title: `${before[0].label}, and then ${after[0].label}`,
    blocks: [...verdict, ...totalsTable(totals.times, [])],
  };
  return [summary, ...resultSections(totals)].filter(({ blocks }) => blocks.length > 0);
}
