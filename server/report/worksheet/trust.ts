// How far a profile can be trusted: its samples, its losses, its symbols and its skid.

import { SKID_RULE } from "../../analysis/findings";
import type { ProfileEvent } from "../../api/event";
import { sumBy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { countOf, formatShare, listSome } from "../../base/text";
import { skidOf } from "../../engine/examination";
import { headlinesOf, withoutHeadlines } from "../../profile/headlines";
import type { Block, Section, Span } from "../page/model";
import { operationCaveats } from "../speDetail";
import { addressSpan, type Basis, functionSpan, hotFunctions, type Study } from "./basis";

interface Check {
  isGood: boolean;
  verdict: string;
  detail: (string | Span)[];
}

/** With these, a share is good to about three points. */
const ENOUGH_SAMPLES = 1000;
const NORMAL_QUANTILE_95 = 1.96;
const NOTABLE_UNNAMED_SHARE = 0.05;
const LOSSES = [
  ...[
    "lost-samples",
    "throttled",
    "truncated",
    "unfinished",
    "damaged-samples",
    "misaligned-samples",
    "size-cap",
  ],
  ...["spe-collisions", "spe-truncated", "spe-damaged"],
];
const MAX_OTHER_PROBLEMS = 12;

/** Problems come to light as binaries are read, so this is best made after the other sections. */
export async function trustSection(basis: Basis): Promise<Section> {
  const { profile, event } = basis;
  const subject = hotFunctions(profile, event).at(0);
  const hottest = subject && (await unlessRefused(() => basis.study(subject)));
  const problems = [...profile.problems, ...(hottest?.examination.problems ?? [])];
  const checks = {
    Samples: samplesCheck(basis),
    "Lost data": lossCheck(problems.filter(isLoss)),
    ...(profile.total.hasEnough(event.index) && {
      Symbols: symbolsCheck(basis),
      Skid: skidCheck(event, hottest),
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
  const others = withoutHeadlines(problems, headlinesOf(profile, event)).filter(
    (problem) => !isLoss(problem) && problem.code !== "narrowed",
  );
  return { title: "How far to trust it", blocks: [{ kind: "facts", rows }, ...problemList(others)] };
}

function isLoss({ code }: Problem): boolean {
  return LOSSES.includes(code);
}

function samplesCheck({ event, profile }: Basis): Check {
  const count = `${countOf(event.samples, "sample")} of ${event.label}`;
  if (event.samples === 0) return { isGood: false, verdict: "None", detail: [`The recording has ${count}.`] };
  if (!profile.total.hasEnough(event.index))
    return {
      isGood: false,
      verdict: "Too few",
      detail: [`The recording has ${count}, so no shares are shown.`],
    };
  // A share's standard error is largest at one half.
  const margin = (100 * NORMAL_QUANTILE_95 * 0.5) / Math.sqrt(event.samples);
  const points = margin.toPrecision(2);
  const isGood = event.samples >= ENOUGH_SAMPLES;
  const sentences = [
    `With ${count}, chance moves a function's share by up to about ±${points} points (95% confidence).`,
    ...(isGood ? [] : ["Record for longer, or at a higher rate."]),
    ...(event.kind === "spe" ? Object.values(operationCaveats(profile.recording)).flat() : []),
  ];
  return { isGood, verdict: isGood ? "Enough" : "Few", detail: [sentences.join(" ")] };
}

function lossCheck(losses: Problem[]): Check {
  if (losses.length === 0) return { isGood: true, verdict: "None reported", detail: [] };
  return { isGood: false, verdict: "Some", detail: losses.map(({ message }) => `${message} `) };
}

function symbolsCheck({ profile, event }: Basis): Check {
  const unnamed = profile
    .functions(event)
    .filter(({ name, cost }) => name === null && cost.samples[event.index] > 0);
  if (unnamed.length === 0)
    return { isGood: true, verdict: "Complete", detail: ["Every sample is in a named function."] };
  const share = sumBy(unnamed, ({ cost }) => cost.shareOf(profile.total, event.index));
  const modules = listSome([...new Set(unnamed.map(({ module }) => module.name))], 3);
  const isGood = share < NOTABLE_UNNAMED_SHARE;
  return {
    isGood,
    verdict: isGood ? "Nearly complete" : "Missing",
    detail: [`${formatShare(share)} of ${event.label} is in code with no name, in ${modules}.`],
  };
}

function skidCheck(event: ProfileEvent, hottest: Study | undefined): Check {
  if (event.isMostlyPrecise) {
    const which = event.isPrecise ? "Samples" : "Most samples";
    return {
      isGood: true,
      verdict: "Precise",
      detail: [`${which} of ${event.label} name the instruction that raised them.`],
    };
  }
  const general = `Samples of ${event.label} often fall just after the instruction that caused them. `;
  return {
    isGood: false,
    verdict: "Imprecise",
    detail: [general, ...(hottest ? skidIn(hottest, event) : [])],
  };
}

function skidIn({ examination, findings }: Study, event: ProfileEvent): Check["detail"] {
  const { subject } = examination;
  const flag = findings.find(({ rule, related }) => rule === SKID_RULE && related.length > 0);
  const skid = skidOf(examination, event);
  if (!flag)
    return skid && skid.status !== "corrected" ? ["In ", functionSpan(subject), `: ${skid.explanation}`] : [];
  const [at, cause] = [flag.at, flag.related[0]].map(({ address }) => addressSpan(subject, address));
  return [
    "The ",
    formatShare(flag.share ?? 0),
    " of ",
    functionSpan(subject),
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
