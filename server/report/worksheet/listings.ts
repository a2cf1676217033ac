// A function's listing and findings, for a report.

import { isRefusal, type Overview } from "../../api/overview";
import { countOf, truncate } from "../../base/text";
import { rowsAroundHeaviest } from "../excerpt";
import { shareOfFunction } from "../listing/findingList";
import { rowsOf } from "../listing/rows";
import { note, warning } from "../page/content";
import type { Section } from "../page/model";
import { findingBlocks } from "./findings";

/** About three printed pages. A longer listing keeps only what lies around its hottest instructions. */
const MAX_ROWS = 250;
const CONTEXT_ROWS = 6;
const MAX_TITLE_LENGTH = 60;

interface Line {
  text: string;
  heat?: number;
}

export function listingSection({ function: ref, result }: Overview["listings"][number]): Section {
  const title = `Listing of ${truncate(ref.shortName, MAX_TITLE_LENGTH)}`;
  if (isRefusal(result)) return { title, blocks: [warning(result.refusal)] };
  const { listing, findings } = result;
  const { code, profile } = listing;
  const rows = rowsOf(listing, { isReport: true, cold: "fold" });
  const weights = rows.map((row) => {
    if (row.kind === "instruction")
      return Math.max(row.period, code.instructions[row.index].counts.periods[profile.event.index]);
    return ["columns", "title", "mark", "answer"].includes(row.kind) ? Infinity : 0;
  });
  const lines = rows.map((row) => ({ text: row.text, heat: row.kind === "instruction" ? row.heat : 0 }));
  return {
    title,
    blocks: [
      ...code.problems.map(({ message }) => note(message)),
      { kind: "code", panes: [{ lines: lines.length > MAX_ROWS ? excerpt(lines, weights) : lines }] },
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

/** The heaviest lines with their neighbours, and a line for each gap. */
function excerpt(lines: Line[], weights: number[]): Line[] {
  const kept = rowsAroundHeaviest(weights, CONTEXT_ROWS, MAX_ROWS);
  const shown: Line[] = [];
  let next = 0;
  for (const row of [...[...lines.keys()].filter((row) => kept.has(row)), lines.length]) {
    const gap = row - next;
    if (gap > CONTEXT_ROWS) shown.push({ text: `; … ${countOf(gap, "colder row")} left out` });
    shown.push(...lines.slice(gap > CONTEXT_ROWS ? row : next, row + 1));
    next = row + 1;
  }
  return shown;
}
