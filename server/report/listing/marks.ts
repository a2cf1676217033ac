// The short marks under a listing's flagged instructions. A skid flag marks both of its ends.

import { type Finding, type InstructionRef, SKID_RULE, withoutSkid } from "../../api/analysis";
import type { ListingPreview } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { groupBy } from "../../base/collections";
import { placedAnswers } from "./answers";

/** One end of a finding. */
export interface Mark {
  finding: Finding;
  /** A hazard's place in the list of findings, from 0. */
  rank?: number;
  at: InstructionRef;
  role: "hazard" | "suspect" | "culprit";
  /** The other end of a skid flag. */
  leadsTo?: InstructionRef;
}

export function marksOf(finding: Finding, rank?: number): Mark[] {
  const { rule, at, related } = finding;
  if (rule !== SKID_RULE) return [{ finding, rank, at, role: "hazard" }];
  const culprits = related.filter(({ index }) => index !== at.index);
  return [
    { finding, at, role: "suspect", leadsTo: related.at(0) },
    ...culprits.map((culprit): Mark => ({ finding, at: culprit, role: "culprit", leadsTo: at })),
  ];
}

export function marksByInstruction(findings: Finding[]): Map<number, Mark[]> {
  const ranks = new Map(withoutSkid(findings).map((finding, rank) => [finding, rank]));
  return groupBy(
    findings.flatMap((finding) => marksOf(finding, ranks.get(finding))),
    ({ at }) => at.index,
  );
}

/** Whether it only names the limit that the answer at its instruction gives. That answer's hover has it. */
export function isAnswered({ role, finding, at }: Mark, listing: ListingPreview): boolean {
  return (
    role === "hazard" &&
    finding.limit?.isNamed === true &&
    placedAnswers(listing).some(({ index }) => index === at.index)
  );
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
