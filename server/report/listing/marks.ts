// The short marks under a listing's flagged instructions. A skid flag marks both of its ends.

import { type Finding, type InstructionRef, SKID_RULE } from "../../api/analysis";
import { hexDigits } from "../../base/address";
import { groupBy } from "../../base/collections";

/** One end of a finding. */
export interface Mark {
  finding: Finding;
  /** The finding's place among those given, from 0. */
  rank: number;
  at: InstructionRef;
  role: "hazard" | "suspect" | "culprit";
  /** The other end of a skid flag. */
  leadsTo?: InstructionRef;
}

export function marksOf(finding: Finding, rank = 0): Mark[] {
  const { rule, at, related } = finding;
  if (rule !== SKID_RULE) return [{ finding, rank, at, role: "hazard" }];
  const culprits = related.filter(({ index }) => index !== at.index);
  return [
    { finding, rank, at, role: "suspect", leadsTo: related.at(0) },
    ...culprits.map((culprit): Mark => ({ finding, rank, at: culprit, role: "culprit", leadsTo: at })),
  ];
}

export function marksByInstruction(findings: Finding[]): Map<number, Mark[]> {
  return groupBy(findings.flatMap(marksOf), ({ at }) => at.index);
}

export function markText({ finding, role, at, leadsTo }: Mark): string {
  if (role === "hazard") return finding.rule;
  const place = leadsTo ? hexDigits(leadsTo.address) : "a caller";
  if (role === "suspect") return `skid from ${place} (${finding.confidence} confidence)`;
  return `${likelihoodOf(finding, at).toLowerCase()} cause of the samples at ${place}`;
}

export function likelihoodOf({ related }: Finding, culprit: InstructionRef): string {
  return related[0].index === culprit.index ? "Likely" : "Possible";
}
