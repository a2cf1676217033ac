// The rows at the top of a listing: what it is of, and how far its figures can be trusted.

import { ENOUGH_SAMPLES, formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { countOf, printable, wrap } from "../base/text";
import { type Draft, followsEstimate, type HeatChoice, skidOf } from "../engine/examination";
import { headlinesOf } from "../profile/headlines";
import { narrowingProblems } from "../profile/narrowing";
import { operationCaveats } from "./speDetail";

/** What fits in a half-width pane, after a comment's "; ". */
export const PROSE_WIDTH = 62;

export function titleLines(examination: Draft, event: ProfileEvent, heat: HeatChoice): string[] {
  const { profile, subject, architecture, analysis } = examination;
  const core =
    analysis &&
    (analysis.core.whyUnanalyzed ?? analysis.core.standIn ?? `Core: ${analysis.core.model.name}.`);
  return [
    `${subject.title} in ${subject.module.name} (${architecture})`,
    ...headlinesOf(profile, event).flatMap(({ message }) => wrap(message, PROSE_WIDTH)),
    ...(profile.isRecorded
      ? measurementLines(examination, event, heat)
      : ["Analysis with no recording: nothing here was measured."]),
    ...wrap(core ?? "Looking for loops and skid…", PROSE_WIDTH),
  ];
}

/** As many whatever `heat` is, so that the toggle moves no row. */
function measurementLines(examination: Draft, event: ProfileEvent, heat: HeatChoice): string[] {
  const { profile, subject } = examination;
  const narrowing = narrowingProblems(profile.recording.threads).flatMap(({ message }) =>
    wrap(printable(message), PROSE_WIDTH),
  );
  const count = countOf(subject.cost.samples[event.index], "sample");
  if (!profile.total.hasEnough(event.index))
    return [`This function has ${count}. Figures below are counts.`, ...narrowing];
  const share = `${formatPart(subject.cost, profile.total, event.index, 2)} of the program's ${event.label}, ${count}`;
  if (!subject.cost.hasEnough(event.index)) {
    const fewness =
      `Too few samples for shares or skid correction, which take ${ENOUGH_SAMPLES}, so figures below are counts. ` +
      "Run this code for longer, or sample more often.";
    return [share, ...wrap(fewness, PROSE_WIDTH), ...narrowing];
  }
  return [
    share,
    `Percentages below are shares of this function${event.ratio?.unit === "rate" ? ", except the rate" : ""}.`,
    ...narrowing,
    ...operationCaveats(profile.recording).shares,
    heatLine(examination, event, heat),
    ...wrap(skidOf(examination, event)?.explanation ?? "", PROSE_WIDTH),
  ];
}

function heatLine(examination: Draft, event: ProfileEvent, heat: HeatChoice): string {
  if (followsEstimate(examination, event, heat)) return "Heat: corrected for skid, which is an estimate.";
  const isUnsure = heat === "confident" && Boolean(skidOf(examination, event)?.suspects.length);
  return isUnsure ? "Heat: as measured, since the skid correction is unsure." : "Heat: as measured.";
}
