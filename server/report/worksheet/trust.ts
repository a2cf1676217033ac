// How far a profile can be trusted, in words.

import { hasEnough } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import type { Overview, Trust } from "../../api/overview";
import type { ProfileInfo } from "../../api/profile";
import type { Problem } from "../../base/problem";
import { countOf, formatShare, listSome } from "../../base/text";
import { skidExplanation } from "../findings/words";
import { addressSpan, functionSpan } from "../page/content";
import type { Block, Section, Span } from "../page/model";
import { operationCaveats } from "../speDetail";

interface Check {
  isGood: boolean;
  verdict: string;
  detail: (string | Span)[];
}

const MAX_OTHER_PROBLEMS = 12;

export function trustSection({ trust, top: { profile } }: Overview): Section {
  const { event } = profile;
  const checks = {
    Samples: samplesCheck(trust, profile),
    "Lost data": lossCheck(trust),
    ...(hasEnough(profile.total, event.index) && {
      Symbols: symbolsCheck(trust, event),
      Skid: skidCheck(trust, event),
    }),
  };
  const rows = Object.entries(checks).map(([name, { isGood, verdict, detail }]) => ({
    name,
    value: [
      { text: `${isGood ? "✓" : "▲"} ${verdict}.`, style: isGood ? "better" : "worse" } as const,
      " ",
      ...detail,
    ],
  }));
  return { title: "How far to trust it", blocks: [{ kind: "facts", rows }, ...problemList(trust.problems)] };
}

function samplesCheck({ samples }: Trust, profile: ProfileInfo): Check {
  const { event } = profile;
  const count = `${countOf(event.samples, "sample")} of ${event.label}`;
  if (samples.verdict === "none")
    return { isGood: false, verdict: "None", detail: [`The recording has ${count}.`] };
  if (!("margin" in samples))
    return {
      isGood: false,
      verdict: "Too few",
      detail: [`The recording has ${count}, so no shares are shown.`],
    };
  const isGood = samples.verdict === "enough";
  const sentences = [
    `With ${count}, chance moves a function's share by up to about ±${samples.margin.toPrecision(2)} points (95% confidence).`,
    ...(isGood ? [] : ["Record for longer, or at a higher rate."]),
    ...(event.kind === "spe" ? Object.values(operationCaveats(profile)).flat() : []),
  ];
  return { isGood, verdict: isGood ? "Enough" : "Few", detail: [sentences.join(" ")] };
}

function lossCheck({ losses }: Trust): Check {
  if (losses.length === 0) return { isGood: true, verdict: "None reported", detail: [] };
  return { isGood: false, verdict: "Some", detail: losses.map(({ message }) => `${message} `) };
}

function symbolsCheck({ unnamed }: Trust, event: ProfileEvent): Check {
  if (!unnamed)
    return { isGood: true, verdict: "Complete", detail: ["Every sample is in a named function."] };
  const { share, modules, isNotable } = unnamed;
  return {
    isGood: !isNotable,
    verdict: isNotable ? "Missing" : "Nearly complete",
    detail: [`${formatShare(share)} of ${event.label} is in code with no name, in ${listSome(modules, 3)}.`],
  };
}

function skidCheck({ skid }: Trust, event: ProfileEvent): Check {
  if (event.isMostlyPrecise) {
    const which = event.isPrecise ? "Samples" : "Most samples";
    return {
      isGood: true,
      verdict: "Precise",
      detail: [`${which} of ${event.label} name the instruction that raised them.`],
    };
  }
  const general = `Samples of ${event.label} often fall just after the instruction that caused them. `;
  return { isGood: false, verdict: "Imprecise", detail: [general, ...(skid ? skidIn(skid) : [])] };
}

function skidIn({ function: host, summary, flag }: NonNullable<Trust["skid"]>): Check["detail"] {
  if (!flag)
    return summary && summary.status !== "corrected"
      ? ["In ", functionSpan(host), `: ${skidExplanation(summary)}`]
      : [];
  const [at, cause] = [flag.at, flag.related[0]].map(({ address }) => addressSpan(host, address));
  return [
    `The ${formatShare(flag.share ?? 0)} of `,
    functionSpan(host),
    " at ",
    at,
    " likely comes from ",
    cause,
    ".",
  ];
}

function problemList(problems: Problem[]): Block[] {
  const messages = [...new Set(problems.map(({ message }) => message))];
  const rest = messages.length - MAX_OTHER_PROBLEMS;
  const items = [
    ...messages.slice(0, MAX_OTHER_PROBLEMS),
    ...(rest > 0 ? [`${countOf(rest, "more problem")}. "asmheat top --json" lists them.`] : []),
  ];
  return items.length > 0 ? [{ kind: "list", items }] : [];
}
