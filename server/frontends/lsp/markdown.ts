// The pieces that hovers are made of.

import { cite } from "../../analysis/cite";
import { formatPart } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import { formatCount, printable, truncate } from "../../base/text";
import type { Cost } from "../../model/cost";
import type { Profile } from "../../profile/profile";
import { likelihoodOf, type Mark } from "../../report/marks";
import { histogramRows, operationCaveats, speDetails } from "../../report/speDetail";

const MAX_NAME_LENGTH = 120;

/** Text from a binary or recording, made to show as it is. */
export function escape(text: string): string {
  return literal(truncate(text, MAX_NAME_LENGTH));
}

function literal(text: string): string {
  return printable(text).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** A finding's sentences. Only their code spans are markup, and nothing inside those is. */
function prose(text: string): string {
  const parts = text.split(/(?<!`)`([^`]+)`(?!`)/);
  return parts.map((part, index) => (index % 2 === 0 ? literal(part) : `\`${printable(part)}\``)).join("");
}

export function estimateLine(event: ProfileEvent, cost: Cost, whole: Cost, wholeTitle: string): string {
  const share = escape(formatPart(cost, whole, event.index, 2));
  return `After skid correction, an estimated **${share}** of the ${wholeTitle}'s ${escape(event.label)}.`;
}

/** One end of a skid flag, which names the other. */
export function skidSection({ finding, op, role, leadsTo }: Mark): string {
  const link =
    role === "culprit"
      ? `${likelihoodOf(finding, op)} cause of the samples on ${cite(finding.at)}.`
      : `These samples likely come from ${leadsTo ? cite(leadsTo) : "a caller"}.`;
  return `**Skid:** ${prose(`${link} ${finding.evidence}`)}`;
}

/** A row for each event: the samples behind a cost, and its share of each of `wholes`. */
export function costTable(
  profile: Profile,
  cost: Cost,
  wholes: { title: string; cost: Cost }[],
  events = profile.events,
): string {
  const head = ["event", "samples", ...wholes.map(({ title }) => `of ${title}`)];
  const body = events.map(({ label, index }) => [
    escape(label),
    formatCount(cost.samples[index]),
    ...wholes.map((whole) => escape(formatPart(cost, whole.cost, index, 2))),
  ]);
  const alignment = head.map((_, column) => (column === 0 ? ":--" : "--:"));
  // The editor puts no space between a table's columns.
  const spaced = head.map((title, column) => (column === 0 ? title : `&emsp;${title}`));
  return [spaced, alignment, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** What the SPE records behind a cost say: misses, latencies and data sources. Empty if it has none. */
export function speSection({ recording }: Profile, { spe }: Cost): string {
  if (!spe) return "";
  const details = speDetails(spe).map(({ title, text }) => `- **${title}:** ${text}`);
  const bars = histogramRows(spe);
  return [
    details.join("\n"),
    ...(bars.length > 0
      ? ["Records by total latency, in cycles:", ["```text", ...bars, "```"].join("\n")]
      : []),
    Object.values(operationCaveats(recording)).flat().join(" "),
  ].join("\n\n");
}
