// A listing for a terminal, with its hottest lines and its findings after the code.

import type { FunctionListing } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { baseName, truncate } from "../../base/text";
import { briefLines } from "../briefAnswers";
import { figureName } from "../figures";
import { operationCaveats, speDetails } from "../speDetail";
import { alignColumns, type Colors, figureAndCount, joinLines, paint } from "../terminal";
import { codeText, sourceText } from "./codeText";
import { correctedBlame, ESTIMATE_HEAD, formatBlame } from "./columns";
import { isLikePerf, oneFigure } from "./figures";
import { findingList } from "./findingList";
import { forEachRow, type ListingRow, type RowOptions } from "./rows";

const SPE_INSTRUCTIONS_SHOWN = 3;
const MAX_CODE_LENGTH = 80;
/** A long listing is joined as it is made, so that the garbage collector need not carry its pieces along. */
const LINES_PER_PAGE = 256;
const SCREEN_LINES = 80;
const WHOLE_HINT = "These are shares of the whole program.";

/** `width` is what the findings are wrapped to. */
export function renderListing(
  listing: FunctionListing,
  options: Omit<RowOptions, "isReport">,
  width: number,
  colors: Colors,
): string {
  const pages: string[] = [];
  const lines: string[] = [];
  forEachRow(listing, { ...options, isReport: true }, (row) => {
    if (lines.length === LINES_PER_PAGE) pages.push(lines.splice(0).join("\n"));
    lines.push(colors.isColorSupported ? paintRow(row, colors) : row.text);
  });
  const isLong = pages.length > 0 || lines.length > SCREEN_LINES;
  return joinLines(
    pages.concat(
      lines,
      speInstructions(listing, colors),
      hotLines(listing, colors),
      findingList(listing, width, colors),
      isLong ? answersAgain(listing, width, colors) : [],
    ),
  );
}

/** What a hover would say about the hottest instructions that have SPE records. */
function speInstructions({ profile, code }: FunctionListing, colors: Colors): string[] {
  if (!profile.operations) return [];
  // Cycles skid past the slow instruction. SPE's latency does not, so it picks better.
  const latency = profile.heatEvents.find(({ name }) => name === "latency");
  const { index, label } = (profile.event.kind !== "spe" && latency) || profile.event;
  const blocks = code.instructions
    .filter(({ counts }) => counts.spe && counts.samples[index] > 0)
    .sort(
      ({ counts: a }, { counts: b }) => b.periods[index] - a.periods[index] || b.sampleCount - a.sampleCount,
    )
    .slice(0, SPE_INSTRUCTIONS_SHOWN)
    .flatMap((instruction) => [
      `${hexDigits(instruction.address)}  ${codeText(instruction)}`,
      ...(instruction.counts.spe ? speDetails(instruction.counts.spe) : []).map(
        ({ title, text }) => `    ${title}: ${text}`,
      ),
    ]);
  return blocks.length > 0
    ? ["", colors.bold(`Hottest instructions by ${label}`), ...blocks, ...operationCaveats(profile).rates]
    : [];
}

/** Follows the code, where it is still on screen after a long listing. */
function hotLines(listing: FunctionListing, colors: Colors): string[] {
  const {
    code,
    profile: { event },
  } = listing;
  const isWide = isLikePerf(listing);
  const hasEstimate = isWide && correctedBlame(listing) !== undefined;
  const table = listing.hotLines.map(({ frame, counts, blame }) => [
    ...(isWide ? figureAndCount(counts, code.counts, event) : [oneFigure(listing, counts, blame) ?? ""]),
    ...(hasEstimate ? [formatBlame(blame, code, event)] : []),
    `${baseName(frame.file)}:${frame.line}`,
    truncate(sourceText(frame), MAX_CODE_LENGTH),
  ]);
  if (table.length === 0) return [];
  const figures = [
    figureName(event),
    ...(isWide ? ["samples"] : []),
    ...(hasEstimate ? [ESTIMATE_HEAD] : []),
  ];
  const order = listing.followsEstimate ? "by the estimate" : "";
  const [head, ...body] = alignColumns([[...figures, "hottest lines", order], ...table], figures.length);
  return ["", colors.bold(head), ...body, ...(isWide ? [] : [colors.dim(WHOLE_HINT)])];
}

/** The top of a long listing has left the screen by the time that it ends. */
function answersAgain({ answers }: FunctionListing, width: number, colors: Colors): string[] {
  const lines = briefLines(answers, { width });
  return lines.length > 0 ? ["", colors.bold(lines[0]), ...lines.slice(1)] : [];
}

function paintRow(row: ListingRow, colors: Colors): string {
  if (row.kind === "instruction") return paint(row.text, row.heat, colors);
  if (row.kind === "source" || row.kind === "cold") return colors.dim(row.text);
  if (row.kind === "mark") return colors.magenta(row.text);
  if (row.kind === "answer") return colors.bold(colors.cyan(row.text));
  if (row.kind === "loop") return colors.green(row.text);
  return row.kind === "label" ? colors.cyan(row.text) : row.text && colors.bold(row.text);
}
