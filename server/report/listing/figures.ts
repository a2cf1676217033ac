// What stands at the left of a listing. By default that is one figure, the same as in the source gutter. A report
// has no hovers, so it keeps the figure of `perf annotate` beside it. With measured heat it is a column for each event.

import { type Counts, hasEnough, shareOf } from "../../api/counts";
import type { ListingPreview } from "../../api/listing";
import { formatShare, printable } from "../../base/text";
import { figureName, formatFigure, markEstimate } from "../figures";
import { eventColumns, type Figures, SHARE_WIDTH } from "./columns";

const WIDTH = "100.0%".length;
/** In a function with less of the program, one decimal would make most instructions read alike. */
const ONE_DECIMAL_FROM = 0.05;

/** A listing with no recording has no figures in either form. */
export function isLikePerf({ heat, profile }: ListingPreview): boolean {
  return heat === "measured" || !profile.isRecorded;
}

export function figuresOf(listing: ListingPreview, isReport: boolean): Figures {
  if (isLikePerf(listing)) return eventColumns(listing, isReport);
  const own = shareColumn(listing);
  return hasPerfColumn(listing, isReport) ? sideBySide(perfColumn(listing), own) : own;
}

/** A ratio or a count reads the same in both columns, so it takes one. */
export function hasPerfColumn(listing: ListingPreview, isReport: boolean): boolean {
  const { ratio, index } = listing.profile.event;
  return isReport && !isLikePerf(listing) && !ratio && hasEnough(listing.code.counts, index);
}

function perfColumn({ code, profile: { event } }: ListingPreview): Figures {
  return {
    heads: ["perf".padStart(SHARE_WIDTH)],
    margin: " ".repeat(SHARE_WIDTH + 1),
    at: (index) => {
      const { counts } = code.instructions[index];
      if (counts.samples[event.index] === 0) return undefined;
      return `${formatFigure(event, counts, code.counts, 2).padStart(SHARE_WIDTH)} `;
    },
  };
}

/** An instruction that has a figure on the left has one on the right. */
function sideBySide(left: Figures, right: Figures): Figures {
  return {
    heads: [`${left.heads[0]}  ${right.heads[0]}`],
    margin: `${left.margin} ${right.margin}`,
    at: (index) => {
      const figure = right.at(index);
      return figure && `${left.at(index) ?? left.margin} ${figure}`;
    },
  };
}

function shareColumn(listing: ListingPreview): Figures {
  const { code, profile, blame, followsEstimate } = listing;
  const width = WIDTH + decimalsOf(listing) - 1;
  const name = printable(figureName(profile.event)).padStart(width);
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
