// The ranked findings that end a listing in a terminal.

import { type Finding, withoutSkid } from "../../api/analysis";
import { hasEnough } from "../../api/counts";
import { frameToChange, type FunctionListing } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { baseName, countOf, formatShare, printable, wrap } from "../../base/text";
import { messageLines } from "../findings/words";
import type { Colors } from "../terminal";

const INDENT = "    ";

export function findingList(listing: FunctionListing, width: number, { bold, dim }: Colors): string[] {
  const findings = withoutSkid(listing.analysis.findings);
  if (findings.length === 0) return listing.answers.length > 0 ? [] : ["", "No findings."];
  const order = listing.profile.isRecorded ? "costliest first" : "deepest in loops first";
  const paragraph = (text: string): string[] =>
    wrap(printable(text), width - INDENT.length).map((line) => INDENT + line);
  return [
    "",
    bold(`${countOf(findings.length, "finding")}, ${order}`),
    ...findings.flatMap((finding, rank) => {
      const involved = finding.related.map(({ address }) => hexDigits(address)).join(", ");
      return [
        "",
        bold(printable(`[${rank + 1}] ${headline(listing, finding)}`)),
        ...messageLines(finding).flatMap(paragraph),
        ...(involved ? paragraph(`Also involved: ${involved}`).map(dim) : []),
      ];
    }),
  ];
}

/** Undefined where there is no recording, or the function has too few samples. */
export function shareOfFunction({ profile, code }: FunctionListing, { share }: Finding): string | undefined {
  const isKnown = share !== undefined && hasEnough(code.counts, profile.mainEvent.index);
  return isKnown ? `${formatShare(share)} of the function` : undefined;
}

function headline(listing: FunctionListing, finding: Finding): string {
  const { rule, at } = finding;
  const share = shareOfFunction(listing, finding);
  const frame = frameToChange(listing.code.instructions[at.index].frames);
  return [
    `${rule} at ${hexDigits(at.address)}`,
    ...(frame ? [`${baseName(frame.file)}:${frame.line}`] : []),
    ...(share ? [share] : []),
  ].join(", ");
}
