// What the tests of skid correction share.

import assert from "node:assert/strict";
import { skidSummaryOf } from "../../server/analysis/conclusions";
import { skidExplanation, wordsOf } from "../../server/report/findings/words";
import { analysisOf } from "./check";

export const N1 = "neoverse-n1";

export async function skidOf(core, assembly, { event = "cycles", exact = false } = {}) {
  return skidIn(await analysisOf(core, assembly, { exact }), event);
}

export function skidIn(analysis, event = "cycles") {
  const { measured, code } = analysis;
  const chosen = measured.evidence.events.find(({ label }) => label === event);
  const flags = analysis
    .findings(chosen)
    .filter(({ rule }) => rule === "skid")
    .map((flag) => ({ ...flag, ...wordsOf(flag) }));
  return {
    ...measured.skid(chosen),
    explanation: skidExplanation(skidSummaryOf(analysis, chosen)),
    flags,
    links: flags.map(({ at, related }) => [at, ...related].map(({ text }) => text)),
    sampled: measured.evidence.costs.map(({ periods }) => periods[chosen.index]),
    shareOf: (start) =>
      measured.shareOf(
        code.ops.filter(({ text }) => text.startsWith(start)),
        chosen,
      ),
  };
}

export function assertWithin(value, low, high) {
  assert.ok(low <= value && value <= high, `${value} is not between ${low} and ${high}`);
}
