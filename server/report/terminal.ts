// Reports for a terminal.

import type picocolors from "picocolors";
import type { ProfileEvent } from "../api/event";
import { hexDigits } from "../base/address";
import { groupBy } from "../base/collections";
import { baseName, countOf, formatCount, printable, truncate, wrap } from "../base/text";
import { correctedSites, type Examination, followsEstimate } from "../engine/examination";
import { Cost, hottestFirst } from "../model/cost";
import type { Annotation } from "../profile/annotation";
import { headlinesOf } from "../profile/headlines";
import type { Profile } from "../profile/profile";
import { lineToChange } from "../profile/sourceCost";
import { callGraphOf } from "../profile/stacks/callGraph";
import { estimateNote } from "../profile/stacks/estimate";
import { figureName, formatFigure, heatBy } from "./figures";
import { findingList } from "./findingList";
import { codeText, ESTIMATE_HEAD, forEachRow, type ListingOptions, type Row } from "./listing";
import { operationCaveats, speDetails } from "./speDetail";

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Prose is hard to read in longer lines, however wide the terminal. */
export const MAX_TEXT_WIDTH = 100;
const HOT_LINES_SHOWN = 5;
const SPE_INSTRUCTIONS_SHOWN = 3;
const MAX_MODULE_LENGTH = 28;
const MAX_CODE_LENGTH = 80;
/** A long listing is joined as it is made, so that the garbage collector need not carry its pieces along. */
const LINES_PER_PAGE = 256;

export function renderTop(
  profile: Profile,
  event: ProfileEvent,
  limit: number,
  colors: Colors,
  functions = profile.functions(event),
): string {
  const graph = callGraphOf(profile, event);
  const shown = functions.slice(0, limit);
  const heatOf = heatBy(event, shown);
  const columns = [...new Set([...profile.events, event])];
  const figures = [
    ...columns.flatMap((column) => [figureName(column), "samples"]),
    ...(graph ? ["total"] : []),
  ];
  const body = shown.map((entry) => [
    ...columns.flatMap((column) => figureAndCount(entry.cost, profile.total, column)),
    ...(graph ? [formatFigure(event, graph.totalOf(entry), profile.total, 2)] : []),
    truncate(entry.module.name, MAX_MODULE_LENGTH),
    entry.title,
  ]);
  const [headLine, ...lines] = alignColumns([[...figures, "module", "function"], ...body], figures.length);
  const rest = functions.length - shown.length;
  return joinLines([
    ...headlineLines(profile, event, colors),
    printable(
      profile.events.map(({ name, samples }) => `${countOf(samples, "sample")} of ${name}`).join(", "),
    ),
    ...operationCaveats(profile.recording).shares,
    ...(graph ? [printable(`A total is a function's ${event.label} with that of all it calls.`)] : []),
    ...wrap(estimateNote(profile, event) ?? "", MAX_TEXT_WIDTH),
    "",
    colors.bold(headLine),
    ...lines.map((line, index) => paint(line, heatOf(shown[index].cost), colors)),
    ...(rest > 0 ? [colors.dim(`… and ${countOf(rest, "colder function")}; --limit shows more.`)] : []),
  ]);
}

function headlineLines(profile: Profile, event: ProfileEvent, colors: Colors): string[] {
  return headlinesOf(profile, event).flatMap(({ message }) => [
    ...wrap(printable(message), MAX_TEXT_WIDTH).map(colors.yellow),
    "",
  ]);
}

/** `width` is what the findings are wrapped to. */
export function renderAnnotation(
  examination: Examination,
  options: Omit<ListingOptions, "isReport">,
  width: number,
  colors: Colors,
): string {
  const { event, findings } = options;
  const pages: string[] = [];
  const lines: string[] = [];
  forEachRow(examination, { ...options, isReport: true }, (row) => {
    if (lines.length === LINES_PER_PAGE) pages.push(lines.splice(0).join("\n"));
    lines.push(colors.isColorSupported ? paintRow(row, colors) : row.text);
  });
  return joinLines(
    pages.concat(
      lines,
      speInstructions(examination, event, colors),
      hotLines(examination, options, colors),
      findingList(examination, findings, width, colors),
    ),
  );
}

/** What a hover would say about the hottest instructions that have SPE records. */
function speInstructions(
  { profile, instructions }: Annotation,
  event: ProfileEvent,
  colors: Colors,
): string[] {
  // Cycles skid past the slow instruction. SPE's latency does not, so it picks better.
  const rank = event.kind === "spe" || !profile.recording.operations ? event : profile.eventNamed("latency");
  const sampled = instructions.filter(({ cost }) => cost.spe && cost.samples[rank.index] > 0);
  const blocks = hottestFirst(sampled, rank.index)
    .slice(0, SPE_INSTRUCTIONS_SHOWN)
    .flatMap((instruction) => [
      `${hexDigits(instruction.address)}  ${codeText(instruction)}`,
      ...(instruction.cost.spe ? speDetails(instruction.cost.spe) : []).map(
        ({ title, text }) => `    ${title}: ${text}`,
      ),
    ]);
  if (blocks.length === 0) return [];
  const caveat = operationCaveats(profile.recording).rates;
  return ["", colors.bold(`Hottest instructions by ${rank.label}`), ...blocks, ...caveat];
}

/** Follows the code, where it is still on screen after a long listing. */
function hotLines(
  examination: Examination,
  { event, heat }: Pick<ListingOptions, "event" | "heat">,
  colors: Colors,
): string[] {
  const { profile, subject, instructions, sourceText } = examination;
  if (!subject.cost.hasEnough(event.index)) return [];
  const corrected = correctedSites(examination, event);
  const isEstimate = followsEstimate(examination, event, heat);
  const placed: number[] = [];
  instructions.forEach(({ frames, cost }, index) => {
    const hasCost = cost.periods[event.index] || corrected?.[index].cost.periods[event.index];
    if (hasCost && frames.length > 0) placed.push(index);
  });
  const groups = groupBy(placed, (index) => {
    const { file, line } = lineToChange(instructions[index].frames);
    return `${line}:${file}`;
  });
  const lines = [...groups.values()].map((group) => {
    const [measured, estimate] = [instructions, corrected ?? instructions].map((sites) =>
      Cost.sum(
        profile.eventCount,
        group.map((index) => sites[index]),
      ),
    );
    return {
      frame: lineToChange(instructions[group[0]].frames),
      measured,
      estimate,
      cost: isEstimate ? estimate : measured,
    };
  });
  // Whichever sorts the table, the other's hottest line belongs in it.
  const peakOf = ({ measured, estimate }: (typeof lines)[number]): number =>
    Math.max(measured.periods[event.index], estimate.periods[event.index]);
  const hottest = lines.filter((line) => peakOf(line) > 0).sort((a, b) => peakOf(b) - peakOf(a));
  const table = hottestFirst(hottest.slice(0, HOT_LINES_SHOWN), event.index).map(
    ({ frame, measured, estimate }) => [
      ...figureAndCount(measured, subject.cost, event),
      ...(corrected ? [formatFigure(event, estimate, subject.cost, 2)] : []),
      `${baseName(frame.file)}:${frame.line}`,
      truncate(sourceText.quote(frame), MAX_CODE_LENGTH),
    ],
  );
  if (table.length === 0) return [];
  const figures = [figureName(event), "samples", ...(corrected ? [ESTIMATE_HEAD] : [])];
  const order = isEstimate ? "by the estimate" : "";
  const [head, ...body] = alignColumns([[...figures, "hottest lines", order], ...table], figures.length);
  return ["", colors.bold(head), ...body];
}

function figureAndCount(cost: Cost, whole: Cost, event: ProfileEvent): string[] {
  return cost.samples[event.index] > 0
    ? [formatFigure(event, cost, whole, 2), formatCount(cost.samples[event.index])]
    : ["", ""];
}

/** The first `numericColumns` are aligned right, and the others left. */
function alignColumns(table: string[][], numericColumns: number): string[] {
  const widths = table[0].map((_, column) =>
    table.reduce((width, row) => Math.max(width, row[column].length), 0),
  );
  const pad = (cell: string, column: number): string => {
    if (column < numericColumns) return cell.padStart(widths[column]);
    return column < widths.length - 1 ? cell.padEnd(widths[column]) : cell;
  };
  return table.map((row) => printable(row.map(pad).join("  ")).trimEnd());
}

function paintRow(row: Row, colors: Colors): string {
  if (row.kind === "instruction") return paint(row.text, row.heat, colors);
  if (row.kind === "source" || row.kind === "cold") return colors.dim(row.text);
  if (row.kind === "mark") return colors.magenta(row.text);
  if (row.kind === "loop") return colors.green(row.text);
  return row.kind === "label" ? colors.cyan(row.text) : row.text && colors.bold(row.text);
}

export function paint(text: string, heat: number, { bold, red, yellow }: Colors): string {
  if (heat >= 4) return bold(red(text));
  return heat >= 2 ? yellow(text) : text;
}

function joinLines(lines: string[]): string {
  return `${lines.join("\n")}\n`;
}
