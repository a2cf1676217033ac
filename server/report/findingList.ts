// The ranked findings that end a listing in a terminal.

import { type Finding, messageLines, SKID_RULE } from "../analysis/findings";
import { hexDigits } from "../base/address";
import { baseName, countOf, formatShare, printable, wrap } from "../base/text";
import type { Examination } from "../engine/examination";
import { lineToChange } from "../profile/sourceCost";
import type { Colors } from "./terminal";

const INDENT = "    ";

export function findingList(
  examination: Examination,
  findings: Finding[],
  width: number,
  { bold, dim }: Colors,
): string[] {
  if (findings.length === 0) return ["", "No findings."];
  const order = examination.profile.isRecorded ? "costliest first" : "deepest in loops first";
  return [
    "",
    bold(`${countOf(findings.length, "finding")}, ${order}`),
    ...findings.flatMap((finding, rank) => {
      const involved = finding.related.map(({ address }) => hexDigits(address)).join(", ");
      const paragraph = (text: string): string[] =>
        wrap(printable(text), width - INDENT.length).map((line) => INDENT + line);
      return [
        "",
        bold(printable(`[${rank + 1}] ${headline(examination, finding)}`)),
        ...messageLines(finding).flatMap(paragraph),
        ...(involved ? paragraph(`Also involved: ${involved}`).map(dim) : []),
      ];
    }),
  ];
}

/** Undefined where there is no recording, or the function has too few samples. */
export function shareOfFunction(
  { profile, subject }: Examination,
  { rule, share }: Finding,
): string | undefined {
  const isKnown =
    share !== undefined && (rule === SKID_RULE || subject.cost.hasEnough(profile.mainEvent.index));
  return isKnown ? `${formatShare(share)} of the function` : undefined;
}

function headline(examination: Examination, finding: Finding): string {
  const { rule, at } = finding;
  const share = shareOfFunction(examination, finding);
  const { frames } = examination.instructions[at.index];
  const frame = frames.length > 0 && lineToChange(frames);
  return [
    `${rule} at ${hexDigits(at.address)}`,
    ...(frame ? [`${baseName(frame.file)}:${frame.line}`] : []),
    ...(share ? [share] : []),
  ].join(", ");
}
