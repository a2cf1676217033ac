// The short marks under a listing's flagged instructions. A skid flag marks both of its ends.

import type { Op } from "../analysis/code";
import { type Finding, SKID_RULE } from "../analysis/findings";
import { hexDigits } from "../base/address";
import { groupBy } from "../base/collections";

/** One end of a finding. */
export interface Mark {
  finding: Finding;
  /** The finding's place among those given, from 0. */
  rank: number;
  op: Op;
  role: "hazard" | "suspect" | "culprit";
  /** The other end of a skid flag. */
  leadsTo?: Op;
}

export function marksOf(findings: Finding[]): Mark[] {
  return findings.flatMap((finding, rank): Mark[] => {
    const { rule, at, related } = finding;
    if (rule !== SKID_RULE) return [{ finding, rank, op: at, role: "hazard" }];
    const culprits = related.filter((op) => op !== at);
    return [
      { finding, rank, op: at, role: "suspect", leadsTo: related.at(0) },
      ...culprits.map((op): Mark => ({ finding, rank, op, role: "culprit", leadsTo: at })),
    ];
  });
}

export function marksByInstruction(findings: Finding[]): Map<number, Mark[]> {
  return groupBy(marksOf(findings), ({ op }) => op.index);
}

export function markText(mark: Mark): string {
  const { finding, role, leadsTo } = mark;
  if (role === "hazard") return finding.rule;
  const place = leadsTo ? hexDigits(leadsTo.address) : "a caller";
  if (role === "suspect") return `skid from ${place} (${finding.confidence} confidence)`;
  return `${likelihoodOf(finding, mark.op).toLowerCase()} cause of the samples at ${place}`;
}

export function likelihoodOf({ related }: Finding, culprit: Op): string {
  return related[0] === culprit ? "Likely" : "Possible";
}
