// The rows at the top of a listing: what it is of, and how far its figures can be trusted.

import { ENOUGH_SAMPLES, formatPart, hasEnough } from "../../api/counts";
import type { ListingPreview } from "../../api/listing";
import { countOf, printable, wrap } from "../../base/text";
import { skidExplanation } from "../findings/words";
import { operationCaveats } from "../speDetail";
import { hasPerfColumn, isLikePerf } from "./figures";

/** After a comment's "; ". An editor's fits beside the source and the side bar, in a window of 1,366 pixels. */
export function proseWidth(isReport: boolean): number {
  return isReport ? 62 : 52;
}

/** What comes before the answers. */
export function headingLines({ profile, code }: ListingPreview, width: number): string[] {
  return [
    `${code.function.title} in ${code.function.module.name} (${code.architecture})`,
    ...profile.headlines.flatMap(({ message }) => wrap(message, width)),
  ];
}

export function basisLines(listing: ListingPreview, isReport: boolean): string[] {
  const { profile, code } = listing;
  const width = proseWidth(isReport);
  return [
    ...(profile.isRecorded
      ? measurementLines(listing, isReport)
      : ["Analysis with no recording: nothing here was measured."]),
    ...wrap(coreLine(listing), width),
    ...(code.syntax === "att" ? ["AT&T syntax. Suggested code is in Intel syntax."] : []),
  ];
}

function coreLine({ analysis, code }: ListingPreview): string {
  if (!analysis) return "Looking for what limits it…";
  const whyUnanalyzed = code.problems.find((problem) => problem.code === "not-analyzed")?.message;
  return whyUnanalyzed ?? analysis.core.standIn ?? `Core: ${analysis.core.name}.`;
}

function measurementLines(listing: ListingPreview, isReport: boolean): string[] {
  const { profile, code, analysis } = listing;
  const width = proseWidth(isReport);
  const { event, total } = profile;
  const narrowing = profile.narrowing.flatMap(({ message }) => wrap(printable(message), width));
  const count = countOf(code.counts.samples[event.index], "sample");
  if (!hasEnough(total, event.index))
    return [`This function has ${count}. Figures below are counts.`, ...narrowing];
  const share = `${formatPart(code.counts, total, event.index)} of the program's ${event.label}, ${count}`;
  if (!hasEnough(code.counts, event.index)) {
    const fewness =
      `Too few samples for shares or skid correction, which take ${ENOUGH_SAMPLES}, so figures below are counts. ` +
      "Run this code for longer, or sample more often.";
    return [share, ...wrap(fewness, width), ...narrowing];
  }
  const showsOperations = isLikePerf(listing) || !["cycles", "timer"].includes(event.kind);
  return [
    share,
    ...wrap(wholeLine(listing, isReport), width),
    ...narrowing,
    ...(showsOperations ? operationCaveats(profile).shares : []).flatMap((caveat) => wrap(caveat, width)),
    heatLine(listing),
    ...wrap(analysis?.skid ? skidExplanation(analysis.skid) : "", width),
  ];
}

function wholeLine(listing: ListingPreview, isReport: boolean): string {
  const { ratio } = listing.profile.event;
  if (hasPerfColumn(listing, isReport))
    return "Figures are shares of this function, as in perf annotate, and then of the whole program.";
  if (isLikePerf(listing))
    return `Figures are shares of this function${ratio ? ` but ${ratio.name}` : ", as in perf"}.`;
  return ratio ? `Figures are each instruction's ${ratio.name}.` : "Figures are shares of the whole program.";
}

function heatLine({ followsEstimate, heat, hasSkidFlags }: ListingPreview): string {
  if (followsEstimate) return "Heat: corrected for skid, which is an estimate.";
  return heat === "confident" && hasSkidFlags
    ? "Heat: as measured. The skid correction is unsure."
    : "Heat: as measured.";
}
