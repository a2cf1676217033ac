// The sections of a comparison that need no samples: times, counters, ratios, regions and calls.

import type { Totals, TotalsComparison } from "../../api/comparison";
import { note } from "../page/content";
import type { Section } from "../page/model";
import { totalsHeadline } from "./headline";
import { figureTable, totalsTable } from "./tables";

/** Sections with nothing to say have no blocks. */
export function resultSections({ counters, ratios, regions, calls }: Totals): Section[] {
  const sections = [
    { title: "Change by counter", blocks: figureTable("Counter", counters) },
    { title: "Change by ratio", blocks: figureTable("Ratio", ratios) },
    { title: "Change by region", blocks: figureTable("Region", regions) },
  ];
  if (!calls) return sections;
  const basis = calls.isCorrected
    ? "The costs are estimates, with the probes' own cost taken off."
    : "The costs include that of the probes.";
  const title = `Change in the calls of ${calls.title}`;
  return [...sections, { title, blocks: [...figureTable("Calls", calls.figures), note(basis)] }];
}

/** The whole page, for runs that have no samples to compare. The caveats are left to the caller. */
export function totalsSections({ labels, totals, deciding }: TotalsComparison): Section[] {
  const verdict = deciding.length > 0 ? [totalsHeadline(totals, deciding)] : [];
  const summary = {
    title: `${labels.before[0]}, and then ${labels.after[0]}`,
    blocks: [...verdict, ...totalsTable(totals.times, [])],
  };
  return [summary, ...resultSections(totals)].filter(({ blocks }) => blocks.length > 0);
}
