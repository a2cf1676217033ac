// A comparison as sections of a page, for the terminal, the editor and reports.

import { baseName, listSome } from "../../base/text";
import type { CodeChanges, Comparison } from "../../engine/compare/comparison";
import type { FindingChanges, PlacedFinding } from "../../engine/compare/findings";
import type { Focus } from "../../engine/compare/focus";
import type { FunctionChange } from "../../engine/compare/functions";
import { measureTitle, unitOf } from "../../engine/compare/measure";
import { isSignificant } from "../../engine/compare/noise";
import { both } from "../../engine/compare/sides";
import { note, prose, warning } from "../page/content";
import type { Block, Section, Span, Text } from "../page/model";
import { basisSection, doubts } from "./basis";
import { headline } from "./headline";
import { listingBlocks } from "./listings";
import { resultSections } from "./results";
import { functionTable, functionTitle, lineTable, nameSpan, totalsTable } from "./tables";

export const DEFAULT_ROWS = 15;
const BRIEF_ROWS = 5;

export interface SectionOptions {
  /** The most rows in each table. */
  limit?: number;
  /** Narrows the page to one function. */
  focus?: Focus;
  /** Without a `focus`, adds the listings of the function that changed most. */
  hasListings?: boolean;
}

/** Everything. Sections with nothing to say are left out. */
export async function comparisonSections(
  comparison: Comparison,
  { limit = DEFAULT_ROWS, focus, hasListings = true }: SectionOptions = {},
): Promise<Section[]> {
  const code = await comparison.code();
  const { rows: lines, isEstimate, problems } = await comparison.linesIn(focus);
  const listed = focus ?? (hasListings ? mostChanged(comparison, code) : undefined);
  const sections: Section[] = [
    { title: "Comparison", blocks: summaryBlocks(comparison, code, focus) },
    {
      title: "Change by function",
      blocks: functionTable(comparison, focus ? [focus] : comparison.functions, code, limit),
    },
    {
      title: `Change by source line${isEstimate ? ", estimated after skid correction" : ""}`,
      blocks: [
        ...lineTable(comparison, lines, focus?.change ?? comparison.total, limit),
        ...problems.map(({ message }) => warning(message)),
      ],
    },
    ...resultSections(comparison.totals),
    { title: "Findings that came and went", blocks: findingBlocks(findingsIn(code.findings, focus)) },
    {
      title: listed ? `${functionTitle(listed)}, before and after` : "",
      blocks: listed ? await listingBlocks(comparison, listed) : [],
    },
    basisSection(comparison),
  ];
  return sections.filter(({ blocks }) => blocks.length > 0);
}

/** The verdict and the functions that changed most, for an overview. */
export async function briefComparisonSection(comparison: Comparison): Promise<Section> {
  const code = await comparison.code();
  return {
    title: `Compared with ${comparison.sides.before[0].label}`,
    blocks: [
      headline(comparison),
      ...comparison.caveats.map(({ message }) => warning(message)),
      ...doubts(comparison, code),
      ...functionTable(comparison, comparison.functions, code, BRIEF_ROWS),
    ],
  };
}

export function findingsIn(findings: FindingChanges, focus: Focus | undefined): FindingChanges {
  if (!focus) return findings;
  const parts = both(focus.parts).flat();
  const within = (list: PlacedFinding[]): PlacedFinding[] =>
    list.filter(({ subject }) => parts.includes(subject));
  return { came: within(findings.came), went: within(findings.went), stayed: within(findings.stayed) };
}

function summaryBlocks(comparison: Comparison, code: CodeChanges, focus: Focus | undefined): Block[] {
  const others = comparison
    .otherEvents()
    .map(({ measure, change }) => ({ title: measureTitle(measure), unit: unitOf(measure), change }));
  return [
    headline(comparison, focus),
    ...comparison.caveats.map(({ message }) => warning(message)),
    ...totalsTable(comparison.totals.times, [comparison.sampled, ...others]),
    ...doubts(comparison, code, focus),
  ];
}

function mostChanged({ functions }: Comparison, { isSameCode }: CodeChanges): FunctionChange | undefined {
  const changed = functions.filter((row) => row.name !== null && isSignificant(row.change));
  return changed.find((row) => isSameCode.get(row) === false) ?? changed.at(0);
}

function findingBlocks({ came, went, stayed }: FindingChanges): Block[] {
  const items = [
    ...went.map((each) => findingText({ text: "Gone ", style: "better" }, each, false)),
    ...came.map((each) => findingText({ text: "New ", style: "worse" }, each, true)),
  ];
  if (items.length === 0) return [];
  const rules = [...new Set(stayed.map(({ finding }) => finding.rule))];
  const rest = stayed.length > 0 ? [note(`Still there: ${listSome(rules)}.`)] : [];
  return [{ kind: "list", items }, ...rest];
}

function findingText(lead: Span, { finding, row, subject, place }: PlacedFinding, isCurrent: boolean): Text {
  const link = isCurrent ? { subject, address: finding.at.address } : undefined;
  return [
    lead,
    { text: finding.rule, style: "strong", link },
    " in ",
    nameSpan(row),
    place ? `, ${isCurrent ? "at" : "was at"} ${baseName(place.name)}:${place.line}. ` : ". ",
    ...prose(finding.summary),
  ];
}
