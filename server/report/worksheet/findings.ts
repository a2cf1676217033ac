// Findings as the blocks of a page.

import { type CostliestFindings, HOT_SHARE, type PlacedFinding } from "../../api/overview";
import { formatShare } from "../../base/text";
import { fixesOf, wordsOf } from "../findings/words";
import { addressSpan, functionSpan, muted, note, prose, sourceSpan } from "../page/content";
import type { Block, Facts, Section } from "../page/model";

/** Below answers, it need not say that it has nothing to add. */
export function costliestSection(costliest: CostliestFindings, followsAnswers: boolean): Section {
  const { event, findings, refusals } = costliest;
  const blocks = [
    ...findings.flatMap((placed, rank) =>
      findingBlocks(placed, `${rank + 1}.`, `${formatShare(placed.share)} of the program's ${event}`),
    ),
    ...(followsAnswers && findings.length === 0 ? [] : [note(closingNote(costliest))]),
    ...refusals.map((each) => note([functionSpan(each.function), `: ${each.refusal}`])),
  ];
  return { title: followsAnswers ? "Other findings" : "Costliest findings", blocks };
}

function closingNote({ hotFunctions, findings, event }: CostliestFindings): string {
  const threshold = `${formatShare(HOT_SHARE, 0)} of ${event} or more`;
  if (hotFunctions === 0) return `No function whose code is at hand has ${threshold}, so none was examined.`;
  if (findings.length === 0)
    return `No rule found anything that matters in the functions that have ${threshold}, standard libraries aside.`;
  return "A share is the estimated cost of the code that a finding touches. It is not what the fix would save.";
}

export function findingBlocks(placed: PlacedFinding, number: string, cost: string): Block[] {
  const { function: host, finding, line } = placed;
  const { summary, evidence } = wordsOf(finding);
  const address = addressSpan(host, finding.at.address);
  const rows: Facts["rows"] = [
    {
      name: "Where",
      value: [
        { ...functionSpan(host), link: address.link },
        " at ",
        address,
        ...(line ? [", ", sourceSpan(line)] : []),
      ],
    },
    { name: "Touches", value: [{ text: cost, style: "strong" }, muted(` · ${finding.rule}`)] },
    { name: "Evidence", value: prose(evidence) },
    ...adviceRows(placed),
  ];
  return [
    { kind: "subheading", text: [`${number} `, ...prose(summary)] },
    { kind: "facts", rows },
  ];
}

function adviceRows({ finding, contendedLine }: PlacedFinding): Facts["rows"] {
  if (!contendedLine)
    return fixesOf(finding)
      .reverse()
      .map(({ name, text }) => ({ name, value: prose(text) }));
  const cause =
    `Most of its misses come from other cores' writes: ${contendedLine.kind} sharing of line ` +
    `${contendedLine.rank + 1} under "Contended cache lines". Prefetching will not help.`;
  return [{ name: "Cause", value: cause }];
}
