// What a change or a fix gained, in one line.

import { type TriedFix, sideEffectOf } from "../api/buildFix";
import type { Answer } from "../api/explain";
import type { SpeedChange } from "../api/runs";
import { speedText } from "../api/runText";
import type { Verdict } from "../api/verdict";
import { verdictLine } from "./ab";
import { limitLine, rangeText } from "./briefAnswers";

export const NO_VERDICT =
  "There is no verdict: that takes this run and an earlier one of the same command, both ended with status 0.";

/** "1.8x faster (1.7-1.9). Now limited by memory at line 40 of grid.c." `answers` are the new build's. */
export function changeLine(verdict: Verdict, answers: Answer[]): string {
  return [changeText(verdict), verdict.kind === "unchanged" ? "" : limitLine(answers)]
    .filter(Boolean)
    .join(" ");
}

function changeText(verdict: Verdict): string {
  switch (verdict.kind) {
    case "timed":
      return verdictLine(verdict.result, ["the old build", "the new one"]);
    case "unchanged":
      return "The compiled code is the same as in the run before.";
    case "pairs":
      return singleText(verdict.change);
    case "single":
      return `${singleText(verdict.change)} ${verdict.reason}`;
  }
}

/** Single runs' outputs are not compared, and they differ by chance far more than pairs do. */
function singleText(change: SpeedChange | undefined): string {
  return change && change.verdict !== "noise"
    ? `It looks ${speedText(change)}, by one run of each build, whose results were not compared.`
    : "One run of each build cannot tell whether it is faster.";
}

/** The measured gain beside the promised one, and what the flags change besides speed. */
export function triedLine({ fix, result }: TriedFix): string {
  const promise = fix.promised && `The estimate was ${rangeText(fix.promised)}x.`;
  const measured = verdictLine(result, ["the build without it", "the one with it"]).replace(
    /^\p{Lu}/u,
    (first) => first.toLowerCase(),
  );
  return [`Measured with ${fix.label}: ${measured}`, promise, sideEffectOf(fix)].filter(Boolean).join(" ");
}
