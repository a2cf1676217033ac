// The hot loop, and for a report a function's whole listing and findings.

import type { FunctionListing } from "../../api/listing";
import { isRefusal, type Overview } from "../../api/overview";
import { countOf, truncate } from "../../base/text";
import { rowsAroundHeaviest } from "../excerpt";
import { rowSplitter } from "../listing/amounts";
import { shareOfFunction } from "../listing/findingList";
import { type ListingRow, rowsOf, rowsOfLoop } from "../listing/rows";
import { functionSpan, note, warning } from "../page/content";
import type { Code, CodeLine, Section } from "../page/model";
import { findingBlocks } from "./findings";

/** About three printed pages. A longer listing keeps only what lies around its hottest instructions. */
const MAX_ROWS = 250;
const MAX_LOOP_ROWS = 30;
const CONTEXT_ROWS = 6;
const MAX_TITLE_LENGTH = 60;

/** The answers stand above it on the page, so their rows are left out. */
export function hotLoopSection({ hotLoop }: Overview): Section {
  const title = "The hot loop";
  if (!hotLoop) return { title, blocks: [] };
  const { listing, loop } = hotLoop;
  const { first } = listing.analysis.loops[loop];
  const all = rowsOf(listing, { isReport: false, hasArrows: true });
  const rows = rowsOfLoop(all, listing, loop).filter(({ kind }) => kind !== "answer" && kind !== "mark");
  const host = listing.code.function;
  const link = { ...functionSpan(host), link: { function: host, address: first.address } };
  return {
    title,
    blocks: [{ kind: "paragraph", text: ["In ", link] }, codeBlock(listing, rows, MAX_LOOP_ROWS)],
  };
}

export function listingSection({ function: ref, result }: Overview["listings"][number]): Section {
  const title = `Listing of ${truncate(ref.shortName, MAX_TITLE_LENGTH)}`;
  if (isRefusal(result)) return { title, blocks: [warning(result.refusal)] };
  const { listing, findings } = result;
  const rows = rowsOf(listing, { isReport: true, cold: "fold" });
  return {
    title,
    blocks: [
      ...listing.code.problems.map(({ message }) => note(message)),
      codeBlock(listing, rows, MAX_ROWS),
      ...findings.flatMap((placed, rank) =>
        findingBlocks(
          placed,
          `[${rank + 1}]`,
          shareOfFunction(listing, placed.finding) ?? "Too few samples to tell",
        ),
      ),
    ],
  };
}

function codeBlock(listing: FunctionListing, rows: ListingRow[], most: number): Code {
  const { code, profile } = listing;
  const weights = rows.map((row) => {
    if (row.kind === "instruction")
      return Math.max(row.period, code.instructions[row.index].counts.periods[profile.event.index]);
    return ["columns", "title", "mark", "answer"].includes(row.kind) ? Infinity : 0;
  });
  const { figures, splitOf } = rowSplitter(listing);
  const lines = rows.map((row) => ({
    text: row.text,
    heat: row.kind === "instruction" ? row.heat : 0,
    split: splitOf(row),
  }));
  return {
    kind: "code",
    panes: [{ figures, lines: lines.length > most ? excerpt(lines, weights, most) : lines }],
  };
}

/** The heaviest lines with their neighbours, and a line for each gap. */
function excerpt(lines: CodeLine[], weights: number[], most: number): CodeLine[] {
  const kept = rowsAroundHeaviest(weights, CONTEXT_ROWS, most);
  const shown: CodeLine[] = [];
  let next = 0;
  for (const row of [...[...lines.keys()].filter((row) => kept.has(row)), lines.length]) {
    const gap = row - next;
    if (gap > CONTEXT_ROWS) shown.push({ text: `; … ${countOf(gap, "colder row")} left out` });
    shown.push(...lines.slice(gap > CONTEXT_ROWS ? row : next, row + 1));
    next = row + 1;
  }
  return shown;
}
