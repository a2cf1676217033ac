// The answers for code that .NET or the JVM has not optimised. No other answer about that code holds.

import { groupBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { type Charge, heaviest, shareOfAll } from "./charges";

export function isOfLowTier({ leaf }: Charge): boolean {
  const kind = leaf.routine?.managed?.kind;
  return kind === "warming" || kind === "debug";
}

export function lowTierCandidates(charges: Charge[]): Candidate[] {
  return [...groupBy(charges.filter(isOfLowTier), ({ leaf }) => leaf.routine?.managed?.kind)].map(
    ([kind, own]) => ({
      limit: { cause: "build", kind: kind === "debug" ? "unoptimised" : "warmingUp" },
      certainty: "measured",
      share: shareOfAll(own),
      place: { host: heaviest(own, ({ leaf }) => leaf)[0].leaf },
    }),
  );
}
