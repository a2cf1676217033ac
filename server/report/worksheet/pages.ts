// The overview and the worksheet: the same sections, the one to click through and the other to hand on.

import { orRefusal, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { splitLines } from "../../base/text";
import { callsOf, countersOf } from "../../measure/runs/measurements";
import { runOf } from "../../measure/runs/openProfile";
import type { ProfiledFunction } from "../../profile/module";
import { callsSections } from "../calls";
import { briefComparisonSection, comparisonSections } from "../comparison/sections";
import { statSections } from "../counters";
import { sharingOverview } from "../memory/sharing";
import { tiersOverview } from "../memory/tiers";
import { buttons, note, warning } from "../page/content";
import type { Page, Section } from "../page/model";
import { type Basis, hotFunctions } from "./basis";
import { costliestFindings } from "./findings";
import { hotFunctionsSection } from "./functions";
import { listingSection } from "./listings";
import { headlineSection, recordedSection, titleOf } from "./recorded";
import { flameSection } from "./stacks";
import { trustSection } from "./trust";

export interface WorksheetOptions {
  /** How many functions the table has. */
  limit?: number;
  /** Those that get a listing. By default, the hottest few. */
  listed?: ProfiledFunction[];
  /** They follow those of the run. */
  notes?: string;
}

const OVERVIEW_FUNCTIONS = 15;
export const WORKSHEET_FUNCTIONS = 30;
export const WORKSHEET_LISTINGS = 3;

export async function overviewPage(basis: Basis): Promise<Page> {
  const compared = await orExplained("Comparison", async () => {
    const comparison = await basis.comparison();
    if (!comparison) return [];
    const { title, blocks } = await briefComparisonSection(comparison);
    return [{ title, blocks: [...blocks, buttons({ "Show Comparison": "asmheat.showComparison" })] }];
  });
  return overviewOf(
    basis,
    [...compared, ...(await resultSections(basis, OVERVIEW_FUNCTIONS))],
    await trustSection(basis),
  );
}

/** What can be shown at once, while code is analysed and the recording is read again for its memory accesses. */
export function overviewDraft(basis: Basis): Page {
  const waiting: Section = { title: "", blocks: [note("Examining the hot functions…")] };
  return overviewOf(basis, [hotFunctionsSection(basis, OVERVIEW_FUNCTIONS), flameSection(basis)], waiting);
}

function overviewOf({ profile, event }: Basis, results: Section[], trust: Section): Page {
  const actions = buttons({
    "Export Report": "asmheat.exportReport",
    "Compare with Baseline": "asmheat.compareWithBaseline",
    ...(profile.heatEvents.length > 1 && { "Switch Heat Event": "asmheat.switchEvent" }),
    ...(profile.recording.threads.length > 1 && { "Narrow to Process or Thread": "asmheat.narrow" }),
  });
  const sections = [
    headlineSection(profile, event),
    { title: "", blocks: [actions] },
    recordedSection(profile),
    notesSection(runOf(profile)?.notes ?? ""),
    trust,
    ...results,
  ];
  return pageOf(`Overview of ${titleOf(profile)}`, sections);
}

export async function worksheetPage(basis: Basis, options: WorksheetOptions): Promise<Page> {
  const { profile, event } = basis;
  const { limit = WORKSHEET_FUNCTIONS, notes = "" } = options;
  const results = await resultSections(basis, limit);
  const compared = await orExplained("Comparison", async () => {
    const comparison = await basis.comparison();
    return comparison ? comparisonSections(comparison) : [];
  });
  const listings: Section[] = [];
  for (const subject of options.listed ?? hotFunctions(profile, event).slice(0, WORKSHEET_LISTINGS))
    listings.push(await listingSection(basis, subject));
  return pageOf(`Profile of ${titleOf(profile)}`, [
    headlineSection(profile, event),
    recordedSection(profile),
    notesSection(`${runOf(profile)?.notes ?? ""}\n${notes}`),
    await trustSection(basis),
    ...results,
    ...compared,
    ...listings,
  ]);
}

async function resultSections(basis: Basis, limit: number): Promise<Section[]> {
  const { profile, task } = basis;
  const run = runOf(profile);
  return [
    await costliestFindings(basis),
    hotFunctionsSection(basis, limit),
    flameSection(basis),
    ...(await orExplained("Counters", () => measured(run && countersOf(run), statSections))),
    ...(await orExplained("Calls", () => measured(run && callsOf(run), callsSections))),
    ...(await orExplained("Memory tiers", () => tiersOverview(profile, task))),
    ...(await orExplained("Sharing", () => sharingOverview(profile, task))),
  ];
}

/** A result that is kept with the run, and its problems. */
function measured<R extends { problems: Problem[] }>(
  result: R | undefined,
  sectionsOf: (result: R) => Section[],
): Section[] {
  return result
    ? [...sectionsOf(result), { title: "", blocks: result.problems.map(({ message }) => warning(message)) }]
    : [];
}

async function orExplained(title: string, make: () => Section[] | Promise<Section[]>): Promise<Section[]> {
  const made = await orRefusal(make);
  return made instanceof UserError ? [{ title, blocks: [warning(made.message)] }] : made;
}

function pageOf(title: string, sections: Section[]): Page {
  return { title, sections: sections.filter(({ blocks }) => blocks.length > 0) };
}

/** A paragraph for each line. It comes in pieces, since a page cuts short any one piece of text that is very long. */
function notesSection(notes: string): Section {
  const lines = splitLines(notes).filter((line) => line.trim());
  return {
    title: "Notes",
    blocks: lines.map((line) => ({ kind: "paragraph", text: line.match(/.{1,500}/gsu) ?? [] })),
  };
}
