// Whether a change should fail a build. A gate passes only when the runs show that nothing is worse by more than
// the threshold. Finding no regression is not enough, since noise or a crash can hide one.

import type { Figure } from "./figure";
import { type Change, relativeChange } from "./noise";

export type GateOutcome = "passed" | "regression" | "inconclusive";

/** What a gate is to judge. */
export interface Subjects {
  figures: Figure[];
  /** Why it cannot pass, whatever the figures say. A sentence or two each, with the fix. */
  obstacles: string[];
}

export interface Check {
  figure: Figure;
  outcome: GateOutcome;
  /** The most that it may have grown, in percent. Infinite if the runs set no limit. */
  atMost: number;
}

export interface Gate extends Pick<Subjects, "obstacles"> {
  /** In percent. */
  threshold: number;
  outcome: GateOutcome;
  checks: Check[];
  /** About the least regression, in percent, that would be called one. Null if noise would hide any. */
  detectable: number | null;
}

export function gateOf({ figures, obstacles }: Subjects, threshold: number): Gate {
  const checks = figures.map((figure) => checkOf(figure, threshold));
  const has = (outcome: GateOutcome): boolean => checks.some((check) => check.outcome === outcome);
  const isUnclear = has("inconclusive") || obstacles.length > 0 || checks.length === 0;
  const detectable = Math.max(threshold, ...figures.map(({ change }) => detectableIn(change)));
  return {
    threshold,
    outcome: has("regression") ? "regression" : isUnclear ? "inconclusive" : "passed",
    checks,
    obstacles,
    detectable: Number.isFinite(detectable) ? detectable : null,
  };
}

function checkOf(figure: Figure, threshold: number): Check {
  const { change } = figure;
  const atMost = relativeChange({ before: change.before, after: change.ceiling }) * 100;
  if (change.verdict === "worse" && relativeChange(change) * 100 > threshold)
    return { figure, outcome: "regression", atMost };
  // A count that is zero on both sides has no percentage, and has not grown.
  const isNil = change.verdict === "noise" && figure.unit === "" && change.before + change.after === 0;
  return isNil
    ? { figure, outcome: "passed", atMost: 0 }
    : { figure, outcome: atMost <= threshold ? "passed" : "inconclusive", atMost };
}

function detectableIn({ margin, before, after }: Change): number {
  // The margin grows with both amounts, so a regression widens it.
  const band = margin / (before + after);
  return band < 1 ? ((2 * band) / (1 - band)) * 100 : Infinity;
}
