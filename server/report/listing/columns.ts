// The columns of figures at the left of a listing.

import type { ProfileEvent } from "../../api/event";
import type { Disassembly, ListingPreview } from "../../api/listing";
import type { ProfileInfo } from "../../api/profile";
import { formatShare, printable } from "../../base/text";
import { figureName, formatFigure, withEvent } from "../figures";

export interface Column {
  /** Two rows of equal width. */
  head: string[];
  event: ProfileEvent;
  /** Set for the column of the estimate. */
  blame?: number[];
}

export const ESTIMATE_HEAD = "estimate";
const SHARE_WIDTH = "100.00%".length;
const MAX_UNBROKEN_HEAD = "page-faults".length;

/** The estimate stands next to the event that it corrects. A report has it even while heat is as measured. */
export function columnsOf(listing: ListingPreview, isReport: boolean): Column[] {
  const { profile, heat, hasSkidFlags, followsEstimate } = listing;
  // A flag that is too unsure to colour by still has its figures shown.
  const isWanted = followsEstimate || isReport || (heat !== "measured" && hasSkidFlags);
  const blame = isWanted ? correctedBlame(listing) : undefined;
  // A half-width pane has no room for the estimate and all of SPE's columns. Its count of operations says the least.
  const operations = blame && !isReport ? profile.events.find(({ kind }) => kind === "spe") : undefined;
  return eventsShown(profile)
    .filter(({ name }) => name !== operations?.name)
    .flatMap((event) => [
      { head: columnHead(printable(figureName(event))), event },
      ...(blame && event.name === profile.event.name
        ? [{ head: columnHead(ESTIMATE_HEAD), event, blame }]
        : []),
    ]);
}

/** Undefined unless skid correction was made. */
export function correctedBlame({ analysis, blame }: ListingPreview): number[] | undefined {
  return analysis?.skid?.status === "corrected" ? blame : undefined;
}

/** An estimated share of the function. */
export function formatBlame(blame: number, { counts }: Disassembly, { index }: ProfileEvent): string {
  return formatShare(blame / counts.periods[index], 2);
}

export function shareCells(code: Disassembly, columns: Column[], index: number): string {
  const { counts } = code.instructions[index];
  const figureOf = ({ event, blame }: Column): string => {
    if (blame) return blame[index] > 0 ? formatBlame(blame[index], code, event) : "";
    return counts.samples[event.index] > 0 ? formatFigure(event, counts, code.counts, 2) : "";
  };
  return columns.map((column) => `${figureOf(column).padStart(column.head[1].length)} `).join(" ");
}

/** SPE has too many figures for a half-width pane, so it adds two: L1 misses, and the chosen one or latency. */
function eventsShown({ events, heatEvents, event, operations }: ProfileInfo): ProfileEvent[] {
  if (!operations) return events;
  const named = (wanted: string): ProfileEvent[] => heatEvents.filter(({ name }) => name === wanted);
  const usual = [...events, ...named("l1-miss")];
  const withChosen = withEvent(usual, event);
  return withChosen === usual ? [...usual, ...named("mean-latency")] : withChosen;
}

/** Two rows of equal width. A long name is broken at a hyphen, to leave a half-width pane room for the code. */
function columnHead(label: string): string[] {
  const hyphen = label.length > MAX_UNBROKEN_HEAD ? label.lastIndexOf("-") + 1 : 0;
  const parts = [label.slice(0, hyphen), label.slice(hyphen)];
  return parts.map((part) => part.padStart(Math.max(SHARE_WIDTH, parts[0].length, parts[1].length)));
}
