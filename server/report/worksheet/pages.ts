// The overview and the worksheet: the same sections, the one to click through and the other to hand on.

import { buildFixOf } from "../../api/buildFix";
import type { ComparisonReport } from "../../api/comparison";
import { TRY_FIX_COMMAND } from "../../api/constants";
import type { Answer } from "../../api/explain";
import { isRefusal, type OrRefusal, type Overview, type QuickOverview } from "../../api/overview";
import type { Problem } from "../../base/problem";
import { splitLines } from "../../base/text";
import { caliperSections } from "../caliper";
import { callsSections } from "../calls";
import { briefComparisonSection, comparisonSections } from "../comparison/sections";
import { statSections } from "../counters";
import { openingSection } from "../explain/sections";
import { sharingSections } from "../memory/sharing";
import { tiersSections } from "../memory/tiers";
import { buttons, note, warning } from "../page/content";
import type { Page, Section } from "../page/model";
import { timelineSection, waitsSection } from "../timeline";
import { costliestSection } from "./findings";
import { hotFunctionsSection } from "./functions";
import { hotLoopSection, listingSection } from "./listings";
import { headlineSection, recordedSection } from "./recorded";
import { flameSection } from "./stacks";
import { trustSection } from "./trust";

export const OVERVIEW_FUNCTIONS = 8;
const SHARED_LINES_SHOWN = 3;

export function overviewPage(overview: Overview, comparison?: OrRefusal<ComparisonReport>): Page {
  const compared = sectionsOf("Comparison", comparison, (report) => {
    const { title, blocks } = briefComparisonSection(report);
    return [{ title, blocks: [...blocks, buttons({ "Show Comparison": "asmheat.showComparison" })] }];
  });
  return pageOf(`Overview of ${overview.recorded.title}`, [
    headlineSection(overview),
    openingSection(overview.answers),
    hotFunctionsSection(overview.top, false),
    hotLoopSection(overview),
    ...timeSections(overview, true),
    actionsSection(overview, overview.answers),
    ...compared,
    ...laterSections(overview, ""),
  ]);
}

/** What can be shown at once, while code is analysed and the recording is read again for its memory accesses. */
export function quickOverviewPage(overview: QuickOverview): Page {
  return pageOf(`Overview of ${overview.recorded.title}`, [
    headlineSection(overview),
    { title: "", blocks: [note("Examining the hot functions…")] },
    hotFunctionsSection(overview.top, false),
    actionsSection(overview),
    flameSection(overview),
    recordedSection(overview),
  ]);
}

/** `notes` follow those of the run. */
export function worksheetPage(
  overview: Overview,
  comparison?: OrRefusal<ComparisonReport>,
  notes = "",
): Page {
  return pageOf(`Profile of ${overview.recorded.title}`, [
    headlineSection(overview),
    openingSection(overview.answers),
    hotFunctionsSection(overview.top, true),
    hotLoopSection(overview),
    ...timeSections(overview, false),
    ...laterSections(overview, notes),
    ...sectionsOf("Comparison", comparison, (report) => comparisonSections(report)),
    ...overview.listings.map(listingSection),
  ]);
}

function timeSections({ timeline, waiting }: Overview, isLive: boolean): Section[] {
  return [
    ...sectionsOf("Timeline", timeline, (found) => [timelineSection(found, isLive)]),
    waitsSection(waiting),
  ];
}

function actionsSection({ top }: QuickOverview, answers: Answer[] = []): Section {
  const actions = buttons({
    ...(answers.some((answer) => buildFixOf(answer)) && { "Try This Fix": TRY_FIX_COMMAND }),
    "Export Report": "asmheat.exportReport",
    "Compare with Baseline": "asmheat.compareWithBaseline",
    ...(top.profile.heatEvents.length > 1 && { "Switch Heat Event": "asmheat.switchEvent" }),
    ...(top.threads.length > 1 && { "Narrow to Process or Thread": "asmheat.narrow" }),
  });
  return { title: "", blocks: [actions] };
}

/** What follows the answer, the hot functions and the hot loop. */
function laterSections(overview: Overview, notes: string): Section[] {
  const { answers, findings, recorded, counters, calls, caliper, tiers, sharing } = overview;
  return [
    notesSection(`${recorded.run?.notes ?? ""}\n${notes}`),
    trustSection(overview),
    ...(findings ? [costliestSection(findings, answers.length > 0)] : []),
    flameSection(overview),
    ...sectionsOf("Counters", counters, (result) => [
      ...statSections(result),
      problemSection(result.problems),
    ]),
    ...sectionsOf("Calls", calls, (result) => [...callsSections(result), problemSection(result.problems)]),
    ...sectionsOf("Regions", caliper, (result) => [
      ...caliperSections(result),
      problemSection(result.problems),
    ]),
    ...sectionsOf("Memory tiers", tiers, (found) => (found.loads > 0 ? tiersSections([found]) : [])),
    ...sectionsOf("Sharing", sharing, (found) =>
      found.lines.length > 0 ? sharingSections(found, SHARED_LINES_SHOWN, found.problems) : [],
    ),
    recordedSection(overview),
  ];
}

/** A part that was refused says why, under `title`. */
function sectionsOf<T extends object>(
  title: string,
  part: OrRefusal<T> | undefined,
  render: (part: T) => Section[],
): Section[] {
  if (!part) return [];
  return isRefusal(part) ? [{ title, blocks: [warning(part.refusal)] }] : render(part);
}

function problemSection(problems: Problem[]): Section {
  return { title: "", blocks: problems.map(({ message }) => warning(message)) };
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
