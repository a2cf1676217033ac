// The rows at the top of a listing: what it is of, and how far its figures can be trusted.

import { ENOUGH_SAMPLES, formatPart, hasEnough } from "../../api/counts";
import type { ListingPreview } from "../../api/listing";
import { countOf, printable, wrap } from "../../base/text";
import { skidExplanation } from "../findings/words";
import { operationCaveats } from "../speDetail";

/** What fits in a half-width pane, after a comment's "; ". */
export const PROSE_WIDTH = 62;

/** What comes before the answers. */
export function headingLines({ profile, code }: ListingPreview): string[] {
  return [
    `${code.function.title} in ${code.function.module.name} (${code.architecture})`,
    ...profile.headlines.flatMap(({ message }) => wrap(message, PROSE_WIDTH)),
  ];
}

export function basisLines(listing: ListingPreview): string[] {
  const { profile, code } = listing;
  return [
    ...(profile.isRecorded
      ? measurementLines(listing)
      : ["Analysis with no recording: nothing here was measured."]),
    ...wrap(coreLine(listing), PROSE_WIDTH),
    ...(code.syntax === "att" ? ["AT&T syntax. Findings quote code in Intel syntax."] : []),
  ];
}

function coreLine({ analysis, code }: ListingPreview): string {
  if (!analysis) return "Looking for what limits it…";
  const whyUnanalyzed = code.problems.find((problem) => problem.code === "not-analyzed")?.message;
  return whyUnanalyzed ?? analysis.core.standIn ?? `Core: ${analysis.core.name}.`;
}

/** As many whichever heat is showing, so that the toggle moves no row. */
function measurementLines(listing: ListingPreview): string[] {
  const { profile, code, analysis } = listing;
  const { event, total } = profile;
  const narrowing = profile.narrowing.flatMap(({ message }) => wrap(printable(message), PROSE_WIDTH));
  const count = countOf(code.counts.samples[event.index], "sample");
  if (!hasEnough(total, event.index))
    return [`This function has ${count}. Figures below are counts.`, ...narrowing];
  const share = `${formatPart(code.counts, total, event.index, 2)} of the program's ${event.label}, ${count}`;
  if (!hasEnough(code.counts, event.index)) {
    const fewness =
      `Too few samples for shares or skid correction, which take ${ENOUGH_SAMPLES}, so figures below are counts. ` +
      "Run this code for longer, or sample more often.";
    return [share, ...wrap(fewness, PROSE_WIDTH), ...narrowing];
  }
  return [
    share,
    `Percentages below are shares of this function${event.ratio?.unit === "rate" ? ", except the rate" : ""}.`,
    ...narrowing,
    ...operationCaveats(profile).shares,
    heatLine(listing),
    ...wrap(analysis?.skid ? skidExplanation(analysis.skid) : "", PROSE_WIDTH),
  ];
}

function heatLine({ followsEstimate, heat, hasSkidFlags }: ListingPreview): string {
  if (followsEstimate) return "Heat: corrected for skid, which is an estimate.";
  return heat === "confident" && hasSkidFlags
    ? "Heat: as measured, since the skid correction is unsure."
    : "Heat: as measured.";
}
