// A column of measured figures for each event, as shares of the function. They equal those of `perf annotate`.

import type { ProfileEvent } from "../../api/event";
import type { Disassembly, ListingPreview } from "../../api/listing";
import type { ProfileInfo } from "../../api/profile";
import { formatShare, printable } from "../../base/text";
import { figureName, formatFigure, withEvent } from "../figures";

/** What stands left of each instruction. */
export interface Figures {
  /** The rows that say what the figures are. */
  heads: string[];
  /** As wide as the figures. */
  margin: string;
  /** Undefined for an instruction that has none. */
  at(index: number): string | undefined;
}

interface Column {
  /** Two rows of equal width. */
  head: string[];
  event: ProfileEvent;
  /** Set for the column of the estimate. */
  blame?: number[];
}

export const ESTIMATE_HEAD = "estimate";
export const SHARE_WIDTH = "100.00%".length;
const MAX_UNBROKEN_HEAD = "page-faults".length;

export function eventColumns(listing: ListingPreview, isReport: boolean): Figures {
  const columns = columnsOf(listing, isReport);
  const blame = columns.find((column) => column.blame)?.blame;
  const heads = [0, 1].map((row) => columns.map(({ head }) => head[row]).join("  "));
  return {
    heads: heads.filter((text) => text.trim()).map((text) => text.trimEnd()),
    margin: columns.map(({ head }) => " ".repeat(head[0].length + 1)).join(" "),
    at: (index) =>
      listing.code.instructions[index].counts.sampleCount > 0 || blame?.[index]
        ? shareCells(listing.code, columns, index)
        : undefined,
  };
}

/** A report has no hovers, so the estimate stands next to the event that it corrects. */
function columnsOf(listing: ListingPreview, isReport: boolean): Column[] {
  const { profile } = listing;
  const blame = isReport ? correctedBlame(listing) : undefined;
  return eventsShown(profile).flatMap((event) => [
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

function shareCells(code: Disassembly, columns: Column[], index: number): string {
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

/** Two rows of equal width. A long name is broken at a hyphen or a space, to leave a half-width pane room for the code. */
function columnHead(label: string): string[] {
  const hyphen =
    label.length > MAX_UNBROKEN_HEAD ? Math.max(label.lastIndexOf("-"), label.lastIndexOf(" ")) + 1 : 0;
  const parts = [label.slice(0, hyphen).trimEnd(), label.slice(hyphen)];
  return parts.map((part) => part.padStart(Math.max(SHARE_WIDTH, parts[0].length, parts[1].length)));
}
