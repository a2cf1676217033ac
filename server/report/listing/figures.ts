// What stands at the left of a listing. By default that is one figure, the same as in the source gutter. With
// measured heat it is a column for each event, as in `perf annotate`.

import { type Counts, hasEnough, shareOf } from "../../api/counts";
import type { ListingPreview } from "../../api/listing";
import { formatShare, printable } from "../../base/text";
import { figureName, formatFigure, markEstimate } from "../figures";
import { eventColumns, type Figures } from "./columns";

const WIDTH = "100.0%".length;
/** In a function with less of the program, one decimal would make most instructions read alike. */
const ONE_DECIMAL_FROM = 0.05;

/** A listing with no recording has no figures in either form. */
export function isLikePerf({ heat, profile }: ListingPreview): boolean {
  return heat === "measured" || !profile.isRecorded;
}

export function figuresOf(listing: ListingPreview, isReport: boolean): Figures {
  if (isLikePerf(listing)) return eventColumns(listing, isReport);
  const { code, profile, blame, followsEstimate } = listing;
  const name = printable(figureName(profile.event)).padStart(WIDTH);
  const width = WIDTH + decimalsOf(listing) - 1;
  return {
    heads: [followsEstimate ? `${name} (~ is an estimate)` : name],
    margin: " ".repeat(width + 1),
    at: (index) =>
      oneFigure(listing, code.instructions[index].counts, blame?.[index])?.padStart(width).concat(" "),
  };
}

/** Some code's share of the program: by its `blame` if heat follows that. Undefined if it has no samples or blame. */
export function oneFigure(listing: ListingPreview, counts: Counts, blame = 0): string | undefined {
  const { profile, code, followsEstimate } = listing;
  const { event, total } = profile;
  const estimate = followsEstimate ? blame : 0;
  if (counts.samples[event.index] === 0 && estimate === 0) return undefined;
  const decimals = decimalsOf(listing);
  const measured = formatFigure(
    event,
    counts,
    hasEnough(code.counts, event.index) ? total : code.counts,
    decimals,
  );
  if (!followsEstimate) return measured;
  return markEstimate(formatShare(estimate / total.periods[event.index], decimals), measured);
}

function decimalsOf({ code, profile: { total, event } }: ListingPreview): number {
  return shareOf(code.counts, total, event.index) < ONE_DECIMAL_FROM ? 2 : 1;
}
