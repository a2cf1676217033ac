// Whether a change should fail a build. A gate passes only when the runs show that nothing is worse by more than
// the threshold. Finding no regression is not enough, since noise or a crash can hide one.

import {
  both,
  type Change,
  type Figure,
  type Gate,
  type GateOutcome,
  relativeChange,
} from "../../api/comparison";
import type { Problem } from "../../base/problem";
import { isUndercount } from "./completeness";
import { HOW_TO_TELL } from "./doubts";

/** What a gate is to judge. */
export interface Subjects {
  figures: Figure[];
  /** Why it cannot pass, whatever the figures say. A sentence or two each, with the fix. */
  obstacles: string[];
}

/** `cuts` say why some runs are not of the program's whole work. */
type RunFlaws = Record<"cuts" | "caveats", Problem[]>;
type Check = Gate["checks"][number];

export function gateOf({ figures, obstacles }: Subjects, threshold: number, flaws: RunFlaws): Gate {
  const checks = figures.map((figure) => checkOf(figure, threshold));
  const has = (outcome: GateOutcome): boolean => checks.some((check) => check.outcome === outcome);
  const isUnclear = has("inconclusive") || obstacles.length > 0 || checks.length === 0;
  const detectable = Math.max(threshold, ...figures.map(({ change }) => detectableIn(change)));
  const outcome = has("regression") ? "regression" : isUnclear ? "inconclusive" : "passed";
  return {
    threshold,
    outcome,
    checks,
    reasons: outcome === "inconclusive" ? [...obstacles, ...whyOpen(checks, flaws)] : [],
    detectable: Number.isFinite(detectable) ? detectable : null,
  };
}

function checkOf(figure: Figure, threshold: number): Check {
  const { change } = figure;
  const growth = relativeChange({ before: change.before, after: change.ceiling ?? Infinity }) * 100;
  const atMost = Number.isFinite(growth) ? growth : null;
  if (change.verdict === "worse" && relativeChange(change) * 100 > threshold)
    return { figure, outcome: "regression", atMost };
  // A count that is zero on both sides has no percentage, and has not grown.
  const isNil = change.verdict === "noise" && figure.unit === "" && change.before + change.after === 0;
  return isNil
    ? { figure, outcome: "passed", atMost: 0 }
    : { figure, outcome: growth <= threshold ? "passed" : "inconclusive", atMost };
}

/** Why some checks could not tell, and how to find out. */
function whyOpen(checks: Check[], { cuts, caveats }: RunFlaws): string[] {
  const open = checks.filter((check) => check.outcome === "inconclusive").map(({ figure }) => figure);
  if (open.length === 0) return [];
  const undercounts = caveats.filter(({ code }) => isUndercount(code) || code === "different-scopes");
  const noisy = open.filter(({ change }) => change.ceiling !== null);
  const causes = noisy.length < open.length ? [...cuts, ...undercounts] : undercounts;
  const advice = noisy.some(({ runs }) => both(runs).includes(1))
    ? `Single runs cannot measure the noise. ${HOW_TO_TELL} If you know the noise, state it with --noise.`
    : "Give more repeats, made in turns, or give the program more work. On a quiet machine, lower --noise.";
  return [...causes.map(({ message }) => message), ...(noisy.length > 0 ? [advice] : [])];
}

function detectableIn({ margin, before, after }: Change): number {
  // The margin grows with both amounts, so a regression widens it.
  const band = margin / (before + after);
  return band < 1 ? ((2 * band) / (1 - band)) * 100 : Infinity;
}
