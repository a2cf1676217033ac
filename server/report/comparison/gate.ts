// What a gate found, in words. Where it cannot tell, they say why, and how to find out.

import type { Problem } from "../../base/problem";
import { isUndercount } from "../../engine/compare/completeness";
import type { Check, Gate } from "../../engine/compare/gate";
import { both } from "../../engine/compare/sides";
import type { Totals } from "../../engine/compare/totals";
import { HOW_TO_TELL } from "./basis";
import { percentText } from "./figures";

export function gateText({ outcome, checks, threshold }: Gate): string {
  const listed = checks.filter((check) => check.outcome === outcome);
  const list = listed.map(checkText).join(", ");
  if (outcome === "regression") return `${list}: beyond noise and over the threshold of ${threshold}%.`;
  if (outcome === "passed") return `${list}: within the threshold of ${threshold}%.`;
  return `${list}${list ? ": " : ""}these runs do not rule out a regression of over ${threshold}%.`;
}

/** Empty unless the gate is inconclusive. */
export function gateReasons(
  { outcome, checks, obstacles }: Gate,
  { cuts }: Totals,
  caveats: Problem[],
): string[] {
  if (outcome !== "inconclusive") return [];
  const open = checks.filter((check) => check.outcome === "inconclusive").map(({ figure }) => figure);
  const undercounts = caveats.filter(({ code }) => isUndercount(code) || code === "different-scopes");
  const isUnbounded = open.some(({ change }) => change.ceiling === Infinity);
  const causes = open.length === 0 ? [] : isUnbounded ? [...cuts, ...undercounts] : undercounts;
  const noisy = open.filter(({ change }) => change.ceiling < Infinity);
  const isSingle = noisy.some(({ runs }) => both(runs).includes(1));
  const advice = isSingle
    ? `Single runs cannot measure the noise. ${HOW_TO_TELL} If you know the noise, state it with --noise.`
    : "Give more repeats, made in turns, or give the program more work. On a quiet machine, lower --noise.";
  return [...obstacles, ...causes.map(({ message }) => message), ...(noisy.length > 0 ? [advice] : [])];
}

function checkText({ figure: { title, change }, outcome, atMost }: Check): string {
  const isBounded = outcome !== "regression" && Number.isFinite(atMost);
  const bound = isBounded ? ` (at most ${percentText({ before: 100, after: 100 + atMost })})` : "";
  return `${title} ${percentText(change)}${bound}`;
}
