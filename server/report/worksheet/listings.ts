// A function's listing and findings, for a report.

import { orRefusal, UserError } from "../../base/errors";
import { countOf, truncate } from "../../base/text";
import type { ProfiledFunction } from "../../profile/module";
import { rowsAroundHeaviest } from "../excerpt";
import { shareOfFunction } from "../findingList";
import { layOut, shortName } from "../listing";
import { note, warning } from "../page/content";
import type { Block, Section } from "../page/model";
import { type Basis } from "./basis";
import { contendedLines, findingBlocks } from "./findings";

/** About three printed pages. A longer listing keeps only what lies around its hottest instructions. */
const MAX_ROWS = 250;
const CONTEXT_ROWS = 6;
const MAX_TITLE_LENGTH = 60;

interface Line {
  text: string;
  heat?: number;
}

export async function listingSection(basis: Basis, subject: ProfiledFunction): Promise<Section> {
  const title = `Listing of ${truncate(shortName(subject.label), MAX_TITLE_LENGTH)}`;
  return { title, blocks: await listingBlocks(basis, subject) };
}

async function listingBlocks(basis: Basis, subject: ProfiledFunction): Promise<Block[]> {
  const { event, heat } = basis;
  const study = await orRefusal(() => basis.study(subject));
  if (study instanceof UserError) return [warning(study.message)];
  const { examination, findings } = study;
  const sharing = await contendedLines(basis);
  const rows = layOut(examination, { event, heat, isReport: true, findings, cold: "fold" });
  const weights = rows.map((row) => {
    if (row.kind === "instruction")
      return Math.max(...[row.shown, row.instruction.cost].map(({ periods }) => periods[event.index]));
    return row.kind === "columns" || row.kind === "title" || row.kind === "mark" ? Infinity : 0;
  });
  const lines = rows.map((row) => ({ text: row.text, heat: row.kind === "instruction" ? row.heat : 0 }));
  return [
    ...examination.problems.map(({ message }) => note(message)),
    { kind: "code", panes: [{ lines: lines.length > MAX_ROWS ? excerpt(lines, weights) : lines }] },
    ...findings.flatMap((finding, rank) =>
      findingBlocks(
        examination,
        finding,
        `[${rank + 1}]`,
        shareOfFunction(examination, finding) ?? "Too few samples to tell",
        sharing,
      ),
    ),
  ];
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
