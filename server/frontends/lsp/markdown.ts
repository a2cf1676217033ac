// The pieces that hovers are made of.

import { type Counts, formatPart } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import type { Answer } from "../../api/explain";
import type { ProfileInfo } from "../../api/profile";
import type { CallCosts, Stacks } from "../../api/stacks";
import { countOf, formatCount, formatShare, listSome, printable, truncate } from "../../base/text";
import { answerFacts, whereText } from "../../report/briefAnswers";
import { answerWords } from "../../report/explain/words";
import { cite, fixesOf, wordsOf } from "../../report/findings/words";
import { likelihoodOf, type Mark } from "../../report/listing/marks";
import { histogramRows, operationCaveats, speDetails } from "../../report/speDetail";
import { briefLabel, estimateNote } from "../../report/stacks";

/** From this part of stacks cut short on, a figure is called a lower bound. */
export const DOUBTFUL_CUT_SHARE = 0.05;
const MAX_NAME_LENGTH = 120;

/** Text from a binary or recording, made to show as it is. */
export function escape(text: string): string {
  return literal(truncate(text, MAX_NAME_LENGTH));
}

export function literal(text: string): string {
  return printable(text).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** A finding's sentences. Only their code spans are markup, and nothing inside those is. */
function prose(text: string): string {
  const parts = text.split(/(?<!`)`([^`]+)`(?!`)/);
  return parts.map((part, index) => (index % 2 === 0 ? literal(part) : `\`${printable(part)}\``)).join("");
}

export function estimateLine(share: string, event: ProfileEvent): string {
  return `After skid correction, an estimated **${escape(share)}** of the program's ${escape(event.label)}. As measured:`;
}

/** Why, the fix and the gain. With `hasEvidence`, also how much of the run has this cause, and what that rests on. */
export function answerSection(answer: Answer, hasEvidence = false): string {
  const evidence = [
    { name: "Cost", text: `${whereText(answer)}.` },
    { name: "Evidence", text: answerWords(answer).evidence.join(" ") },
  ];
  return namedLines([...answerFacts(answer), ...(hasEvidence ? evidence : [])]);
}

export function markSection(mark: Mark): string {
  if (mark.role !== "hazard") return skidSection(mark);
  const { summary, evidence } = wordsOf(mark.finding);
  const claim = `**${literal(mark.finding.rule)}:** ${prose(summary)}`;
  return [claim, namedLines([...fixesOf(mark.finding), { name: "Evidence", text: evidence }])].join("\n\n");
}

function namedLines(lines: { name: string; text: string }[]): string {
  return lines.map(({ name, text }) => `- **${name}:** ${prose(text)}`).join("\n");
}

/** One end of a skid flag, which names the other. */
export function skidSection({ finding, at, role, leadsTo }: Mark): string {
  const link =
    role === "culprit"
      ? `${likelihoodOf(finding, at)} cause of the samples on ${cite(finding.at)}.`
      : `These samples likely come from ${leadsTo ? cite(leadsTo) : "a caller"}.`;
  return `**Skid:** ${prose(`${link} ${wordsOf(finding).evidence}`)}`;
}

/** A row for each event: the samples behind a cost, and its share of each of `wholes`. */
export function costTable(
  events: ProfileEvent[],
  counts: Counts,
  wholes: { title: string; counts: Counts }[],
): string {
  const head = ["event", "samples", ...wholes.map(({ title }) => `of ${title}`)];
  const body = events.map(({ label, index }) => [
    escape(label),
    formatCount(counts.samples[index]),
    ...wholes.map((whole) => escape(formatPart(counts, whole.counts, index, 2))),
  ]);
  const alignment = head.map((_, column) => (column === 0 ? ":--" : "--:"));
  // The editor puts no space between a table's columns.
  const spaced = head.map((title, column) => (column === 0 ? title : `&emsp;${title}`));
  return [spaced, alignment, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** What the SPE records behind a cost say: misses, latencies and data sources. Empty if it has none. */
export function speSection(profile: ProfileInfo, { spe }: Counts): string {
  if (!spe) return "";
  const details = speDetails(spe).map(({ title, text }) => `- **${title}:** ${text}`);
  const bars = histogramRows(spe);
  return [
    details.join("\n"),
    ...(bars.length > 0
      ? ["Records by total latency, in cycles:", ["```text", ...bars, "```"].join("\n")]
      : []),
    Object.values(operationCaveats(profile)).flat().join(" "),
  ].join("\n\n");
}

export function callsSection(
  profile: ProfileInfo,
  stacks: Stacks,
  { counts, callees }: CallCosts,
  title: string,
): string {
  const { index } = profile.event;
  const names = callees
    .filter((callee) => callee.counts.samples[index] > 0)
    .map(
      (callee) =>
        `**${escape(briefLabel(callee.function))}** (${countOf(callee.counts.samples[index], "sample")})`,
    );
  const isCut = stacks.cutShare >= DOUBTFUL_CUT_SHARE;
  return [
    `${title}, with all that they call:`,
    costTable(profile.eventsWithStacks, counts, [{ title: "program", counts: profile.total }]),
    names.length > 0 ? `In ${listSome(names)}.` : "",
    estimateNote(stacks.estimate) ?? "",
    isCut
      ? `It may be more: call stacks end early for ${escape(formatShare(stacks.cutShare))} of the program.`
      : "",
  ].join("\n\n");
}
