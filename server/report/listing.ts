// Lays out an annotated function as rows of text. The editor and the terminal show the same rows.

import type { Finding } from "../analysis/findings";
import type { Loop } from "../analysis/flow/loops";
import type { ProfileEvent } from "../api/event";
import { countOf, printable } from "../base/text";
import { correctedSites, type Draft, followsEstimate, type HeatChoice, skidOf } from "../engine/examination";
import type { Cost } from "../model/cost";
import type { Frame } from "../model/frame";
import type { AnnotatedInstruction, Annotation } from "../profile/annotation";
import type { Site } from "../profile/module";
import type { Profile } from "../profile/profile";
import { isAtt } from "../profile/syntax";
import { callRemarks } from "./callCosts";
import { type ColdRun, coldRuns } from "./coldRuns";
import { figureName, formatFigure, heatBy } from "./figures";
import { blankRows } from "./listingParts";
import { type Mark, marksByInstruction, markText } from "./marks";
import { titleLines } from "./title";

export { codeText, shortName } from "./listingParts";

export type Row = { text: string } & (
  | { kind: "title" | "columns" }
  | { kind: "label"; index: number }
  | { kind: "loop"; loop: Loop }
  | { kind: "cold"; run: ColdRun }
  | { kind: "source"; frame: Frame }
  | { kind: "mark"; mark: Mark }
  | InstructionRow
);

export interface InstructionRow {
  kind: "instruction";
  text: string;
  instruction: AnnotatedInstruction;
  /** Its place in the function. */
  index: number;
  /** What the heat shows: the measured cost, or the estimate. */
  shown: Cost;
  heat: number;
  /** Where its mnemonic starts in the text. */
  codeColumn: number;
}

export interface ListingOptions {
  /** The one that colours the heat. */
  event: ProfileEvent;
  heat: HeatChoice;
  /** The estimate gets its column even while heat is as measured, and marks get their findings' numbers. */
  isReport: boolean;
  /** Those to mark. */
  findings: Finding[];
  hasArrows?: boolean;
  /** Each run of cold blocks gets a row that heads it, or that takes its place. */
  cold?: "head" | "fold";
}

interface Column {
  /** Two rows of equal width. */
  head: string[];
  event: ProfileEvent;
  /** By instruction. */
  sites: Site[];
}

export const ESTIMATE_HEAD = "estimate";
const SHARE_WIDTH = "100.00%".length;
const MAX_UNBROKEN_HEAD = "page-faults".length;
/** What the editor's listings have, beside what the user chooses. */
export const EDITOR_LAYOUT = { isReport: false, hasArrows: true, cold: "head" } as const;
const ATT_NOTE = "AT&T syntax. Findings quote code in Intel syntax.";

export function layOut(examination: Draft, options: ListingOptions): Row[] {
  const rows: Row[] = [];
  forEachRow(examination, options, (row) => rows.push(row));
  return rows;
}

export function forEachRow(examination: Draft, options: ListingOptions, add: (row: Row) => unknown): void {
  const { instructions } = examination;
  const { event, heat, isReport, cold } = options;
  const isEstimate = followsEstimate(examination, event, heat);
  // A flag that is too unsure to colour by still has its figures shown.
  const isFlagged = heat !== "measured" && Boolean(skidOf(examination, event)?.suspects.length);
  const corrected = isEstimate || isFlagged || isReport ? correctedSites(examination, event) : undefined;
  const columns = columnsOf(examination, options, corrected);
  const margin = columns.map(({ head }) => " ".repeat(head[0].length + 1)).join(" ");
  const sites = (isEstimate && corrected) || instructions;
  const heatOf = heatBy(event, sites);
  const marks = marksByInstruction(options.findings);
  const remarks = callRemarks(examination, event);
  const noted = new Set([...marks.keys(), ...remarks.keys()]);
  const runs = new Map((cold ? coldRuns(examination, event, noted) : []).map((run) => [run.first, run]));
  const blanksAt = blankRows(examination, { margin, hasArrows: options.hasArrows === true }, !isReport);

  headRows(examination, options, columns).forEach(add);
  for (let index = 0; index < instructions.length; index++) {
    const { above, own, gutter } = blanksAt(index);
    const run = runs.get(index);
    if (run) add(coldRow(run, margin + gutter.above));
    if (run && cold === "fold") {
      index = run.last;
      continue;
    }
    above.forEach(add);
    const remark = remarks.get(index);
    if (own.shown.sampleCount > 0 || corrected?.[index].cost.periods[event.index] || remark) {
      const shown = sites[index].cost;
      const cells = shareCells(examination, columns, index);
      const text = cells + own.text.slice(margin.length) + (remark ? `  ; ${printable(remark)}` : "");
      const codeColumn = own.codeColumn + cells.length - margin.length;
      add({
        kind: "instruction",
        instruction: own.instruction,
        index,
        shown,
        heat: heatOf(shown),
        codeColumn,
        text,
      });
    } else add(own);
    marks.get(index)?.forEach((mark) => add(markRow(mark, margin + gutter.below, isReport)));
  }
}

function headRows(examination: Draft, { event, heat }: ListingOptions, columns: Column[]): Row[] {
  const lines = [...titleLines(examination, event, heat), ...(isAtt(examination) ? [ATT_NOTE] : [])];
  const title = [...lines.map((line) => printable(`; ${line}`)), ""];
  const heads = [0, 1].map((row) => columns.map(({ head }) => head[row]).join("  "));
  return [
    ...title.map((text): Row => ({ kind: "title", text })),
    ...heads.filter((text) => text.trim()).map((text): Row => ({ kind: "columns", text: text.trimEnd() })),
  ];
}

function coldRow(run: ColdRun, margin: string): Row {
  const size = countOf(run.last - run.first + 1, "instruction");
  return { kind: "cold", run, text: `${margin}; ░ ${size} with no samples` };
}

function markRow(mark: Mark, margin: string, isNumbered: boolean): Row {
  const number = isNumbered ? `[${mark.rank + 1}] ` : "";
  return { kind: "mark", mark, text: `${margin}; ▲ ${number}${markText(mark)}` };
}

/** The estimate stands next to the event that it corrects. */
function columnsOf(
  { profile, instructions }: Annotation,
  { event: chosen, isReport }: ListingOptions,
  corrected?: Site[],
): Column[] {
  // A half-width pane has no room for the estimate and all of SPE's columns. Its count of operations says the least.
  const isCrowded = corrected !== undefined && !isReport;
  const operations = isCrowded ? profile.events.find(({ kind }) => kind === "spe") : undefined;
  const events = eventsShown(profile, chosen).filter((event) => event !== operations);
  return events.flatMap((event) => [
    { head: columnHead(printable(figureName(event))), event, sites: instructions },
    ...(corrected && event === chosen ? [{ head: columnHead(ESTIMATE_HEAD), event, sites: corrected }] : []),
  ]);
}

/** SPE has too many figures for a half-width pane, so it adds two: L1 misses, and the chosen one or latency. */
function eventsShown(profile: Profile, event: ProfileEvent): ProfileEvent[] {
  if (!profile.recording.operations) return profile.events;
  const columns = [...profile.events, profile.eventNamed("l1-miss")];
  return [...columns, columns.includes(event) ? profile.eventNamed("mean-latency") : event];
}

/** Two rows of equal width. A long name is broken at a hyphen, to leave a half-width pane room for the code. */
function columnHead(label: string): string[] {
  const hyphen = label.length > MAX_UNBROKEN_HEAD ? label.lastIndexOf("-") + 1 : 0;
  const parts = [label.slice(0, hyphen), label.slice(hyphen)];
  return parts.map((part) => part.padStart(Math.max(SHARE_WIDTH, parts[0].length, parts[1].length)));
}

function shareCells({ subject }: Annotation, columns: Column[], index: number): string {
  const cells = columns.map(({ head, event, sites }) => {
    const { cost } = sites[index];
    const figure = cost.samples[event.index] > 0 ? formatFigure(event, cost, subject.cost, 2) : "";
    return `${figure.padStart(head[1].length)} `;
  });
  return cells.join(" ");
}
