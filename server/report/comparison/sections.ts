// A comparison as sections of a page, for the terminal, the editor and reports.

import type { ComparedFinding, ComparisonReport } from "../../api/comparison";
import { baseName, listSome } from "../../base/text";
import { wordsOf } from "../findings/words";
import { note, prose, warning } from "../page/content";
import type { Block, Section, Span, Text } from "../page/model";
import { basisSection } from "./basis";
import { headline } from "./headline";
import { listingBlocks } from "./listings";
import { resultSections } from "./results";
import { functionTable, lineTable, nameSpan, totalsTable } from "./tables";

export const DEFAULT_ROWS = 15;
const BRIEF_ROWS = 5;

/** `limit` is the most rows in each table. Sections with nothing to say are left out. */
export function comparisonSections(report: ComparisonReport, limit = DEFAULT_ROWS): Section[] {
  const { focus, functions, sampled, lines, totals, listings } = report;
  const sections: Section[] = [
    {
      title: "Comparison",
      blocks: summaryBlocks(report, totalsTable(totals.times, [sampled, ...report.otherEvents])),
    },
    { title: "Change by function", blocks: functionTable(focus ? [focus] : functions, sampled.unit, limit) },
    {
      title: `Change by source line${lines.isEstimate ? ", estimated after skid correction" : ""}`,
      blocks: [
        ...lineTable(lines.changes, sampled.unit, limit),
        ...lines.problems.map(({ message }) => warning(message)),
      ],
    },
    ...resultSections(totals),
    { title: "Findings that came and went", blocks: findingBlocks(report.findings) },
    ...(listings
      ? [{ title: `${listings.function.title}, before and after`, blocks: listingBlocks(listings, report) }]
      : []),
    basisSection(report),
  ];
  return sections.filter(({ blocks }) => blocks.length > 0);
}

/** The verdict and the functions that changed most, for an overview. */
export function briefComparisonSection(report: ComparisonReport): Section {
  return {
    title: `Compared with ${report.labels.before[0]}`,
    blocks: [
      ...summaryBlocks(report, []),
      ...functionTable(report.functions, report.sampled.unit, BRIEF_ROWS),
    ],
  };
}

function summaryBlocks(report: ComparisonReport, table: Block[]): Block[] {
  return [
    headline(report, report.focus),
    ...report.caveats.map(({ message }) => warning(message)),
    ...table,
    ...report.doubts.map(note),
  ];
}

function findingBlocks({ came, went, stayed }: ComparisonReport["findings"]): Block[] {
  const items = [
    ...went.map((each) => findingText({ text: "Gone ", style: "better" }, each)),
    ...came.map((each) => findingText({ text: "New ", style: "worse" }, each)),
  ];
  if (items.length === 0) return [];
  const rules = [...new Set(stayed.map(({ finding }) => finding.rule))];
  const rest = stayed.length > 0 ? [note(`Still there: ${listSome(rules)}.`)] : [];
  return [{ kind: "list", items }, ...rest];
}

function findingText(lead: Span, { finding, function: row, host, line }: ComparedFinding): Text {
  return [
    lead,
    { text: finding.rule, style: "strong", link: host && { function: host, address: finding.at.address } },
    " in ",
    nameSpan(row),
    line ? `, ${host ? "at" : "was at"} ${baseName(line.file)}:${line.line}. ` : ". ",
    ...prose(wordsOf(finding).summary),
  ];
}
