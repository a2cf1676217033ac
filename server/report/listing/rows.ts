// Lays out a listing as rows of text. The editor, the terminal and reports show the same rows.

import { formatPart } from "../../api/counts";
import type { ColdRun, FunctionListing, ListedFrame, ListingPreview } from "../../api/listing";
import { countOf, printable } from "../../base/text";
import { heatBy } from "../figures";
import { heatScale } from "../heat";
import { calleeNames } from "../stacks";
import { type AnswerRow, answerRowsByInstruction, titleAnswerRows } from "./answers";
import { figuresOf } from "./figures";
import { Layout } from "./layout";
import { isAnswered, type Mark, marksByInstruction, markText } from "./marks";
import { basisLines, headingLines, proseWidth } from "./title";

/** `index` is an instruction's, and `loop` the index of a loop. */
export type ListingRow = { text: string } & (
  | { kind: "title" | "columns" }
  | { kind: "label"; index: number }
  | { kind: "loop"; loop: number }
  | { kind: "cold"; run: ColdRun }
  | { kind: "source"; frame: ListedFrame }
  | { kind: "mark"; mark: Mark }
  | AnswerRow
  | InstructionRow
);

export interface InstructionRow {
  kind: "instruction";
  text: string;
  index: number;
  /** The cost in the chosen event: as measured, or the estimate if heat follows that. */
  period: number;
  heat: number;
  /** Where its mnemonic starts in the text. */
  codeColumn: number;
}

export interface RowOptions {
  /** It has no hovers: loops get their details, marks get their findings' numbers, and no answer is repeated in full. */
  isReport: boolean;
  hasArrows?: boolean;
  /** Each run of cold blocks gets a row that heads it, or that takes its place. */
  cold?: "head" | "fold";
}

export function rowsOf(listing: ListingPreview, options: RowOptions, layout?: Layout): ListingRow[] {
  const rows: ListingRow[] = [];
  forEachRow(listing, options, (row) => rows.push(row), layout);
  return rows;
}

/** The heads of the columns, and the rows from one loop's start to its last instruction. */
export function rowsOfLoop(rows: ListingRow[], { analysis }: FunctionListing, loop: number): ListingRow[] {
  const { first, last } = analysis.loops[loop];
  const isIn = (index: number): boolean => first.index <= index && index <= last.index;
  const holds = (row: ListingRow): boolean =>
    row.kind === "instruction"
      ? isIn(row.index)
      : row.kind === "cold" && (isIn(row.run.first) || isIn(row.run.last));
  const heading = rows.findIndex((row) => row.kind === "loop" && row.loop === loop);
  const [start, end] = [heading < 0 ? rows.findIndex(holds) : heading, rows.findLastIndex(holds)];
  return rows.filter(({ kind }, line) => kind === "columns" || (start <= line && line <= end));
}

export function forEachRow(
  listing: ListingPreview,
  { isReport, hasArrows = false, cold }: RowOptions,
  add: (row: ListingRow) => unknown,
  layout = new Layout(listing.code, listing.analysis, isReport),
): void {
  const { instructions } = listing.code;
  const figures = figuresOf(listing, isReport);
  const { margin } = figures;
  const heatAt = heatOfInstructions(listing);
  const marks = marksByInstruction(listing.analysis?.findings ?? []);
  const answers = answerRowsByInstruction(listing, isReport);
  const remarks = callRemarks(listing);
  const runs = new Map((cold ? listing.coldRuns : []).map((run) => [run.first, run]));
  const blanksAt = layout.blankRows({ margin, hasArrows });
  headRows(listing, figures.heads, isReport).forEach(add);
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
    const cells = figures.at(index) ?? (remark && margin);
    if (cells !== undefined) {
      const text = cells + own.text.slice(margin.length) + (remark ? `  ; ${printable(remark)}` : "");
      const { period, heat } = heatAt(index);
      add({
        kind: "instruction",
        index,
        period,
        heat,
        codeColumn: own.codeColumn + cells.length - margin.length,
        text,
      });
    } else add(own);
    for (const mark of marks.get(index) ?? [])
      if (isReport || !isAnswered(mark, listing)) add(markRow(mark, margin + gutter.below, isReport));
    answers.get(index)?.forEach(add);
  }
}

function heatOfInstructions({
  code,
  profile,
  blame,
  followsEstimate,
}: ListingPreview): (index: number) => { period: number; heat: number } {
  if (followsEstimate && blame) {
    const levelOf = heatScale(blame);
    return (index) => ({ period: blame[index], heat: levelOf(blame[index]) });
  }
  const levelOf = heatBy(profile.event, code.instructions);
  return (index) => {
    const { counts } = code.instructions[index];
    return { period: counts.periods[profile.event.index], heat: levelOf(counts) };
  };
}

/** An instruction's figure is its own cost, so a remark gives that of its calls. */
function callRemarks({ calls, profile: { total, event } }: ListingPreview): Map<number, string> {
  return new Map(
    calls
      .filter(({ isNotable }) => isNotable)
      .map((each) => {
        const figure = `${each.isEstimate ? "about " : ""}${formatPart(each.counts, total, event.index)}`;
        return [each.index, `${figure} of the program in ${calleeNames(each, event)}`];
      }),
  );
}

function headRows(listing: ListingPreview, heads: string[], isReport: boolean): ListingRow[] {
  const titleRow = (line: string): ListingRow => ({ kind: "title", text: printable(`; ${line}`) });
  const width = proseWidth(isReport);
  return [
    ...headingLines(listing, width).map(titleRow),
    ...titleAnswerRows(listing, isReport),
    ...basisLines(listing, isReport).map(titleRow),
    { kind: "title", text: "" },
    ...heads.map((text): ListingRow => ({ kind: "columns", text })),
  ];
}

function coldRow(run: ColdRun, margin: string): ListingRow {
  const size = countOf(run.last - run.first + 1, "instruction");
  return { kind: "cold", run, text: `${margin}; ░ ${size} with no samples` };
}

function markRow(mark: Mark, margin: string, isNumbered: boolean): ListingRow {
  const number = isNumbered && mark.rank !== undefined ? `[${mark.rank + 1}] ` : "";
  return { kind: "mark", mark, text: `${margin}; ▲ ${number}${markText(mark)}` };
}
