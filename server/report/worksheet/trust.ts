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

interface Caveat {
  verdict: string;
  detail: (string | Span)[];
}

const MAX_OTHER_PROBLEMS = 12;

/** It has only the caveats that apply, and so is empty for a sound recording. */
export function trustSection({ trust, top: { profile } }: Overview): Section {
  const { event } = profile;
  const caveats = {
    Samples: samplesCaveat(trust, event),
    "Lost data": lossCaveat(trust),
    Shares: operationsCaveat(profile),
    ...(hasEnough(profile.total, event.index) && {
      Symbols: symbolsCaveat(trust, event),
      Skid: skidCaveat(trust, event),
    }),
  };
  const rows = Object.entries(caveats).flatMap(([name, caveat]) =>
    caveat
      ? { name, value: [{ text: `▲ ${caveat.verdict}.`, style: "worse" } as const, " ", ...caveat.detail] }
      : [],
  );
  const facts: Block[] = rows.length > 0 ? [{ kind: "facts", rows }] : [];
  return { title: "How far to trust it", blocks: [...facts, ...problemList(trust.problems)] };
}

function samplesCaveat({ samples }: Trust, event: ProfileEvent): Caveat | undefined {
  const count = `${countOf(event.samples, "sample")} of ${event.label}`;
  if (samples.verdict === "enough") return undefined;
  if (samples.verdict === "none") return { verdict: "None", detail: [`The recording has ${count}.`] };
  if (!("margin" in samples))
    return { verdict: "Too few", detail: [`The recording has ${count}, so no shares are shown.`] };
  const margin = `With ${count}, chance moves a function's share by up to about ±${samples.margin.toPrecision(2)} points (95% confidence).`;
  return { verdict: "Few", detail: [`${margin} Record for longer, or at a higher rate.`] };
}

function lossCaveat({ losses }: Trust): Caveat | undefined {
  return losses.length > 0
    ? { verdict: "Some", detail: losses.map(({ message }) => `${message} `) }
    : undefined;
}

function operationsCaveat(profile: ProfileInfo): Caveat | undefined {
  if (profile.event.kind !== "spe") return undefined;
  return { verdict: "Not of time", detail: [Object.values(operationCaveats(profile)).flat().join(" ")] };
}

function symbolsCaveat({ unnamed }: Trust, event: ProfileEvent): Caveat | undefined {
  if (!unnamed?.isNotable) return undefined;
  const { share, modules } = unnamed;
  return {
    verdict: "Missing",
    detail: [`${formatShare(share)} of ${event.label} is in code with no name, in ${listSome(modules, 3)}.`],
  };
}

/** Nearly all samples skid, so it is said only where that misleads about the hottest function. */
function skidCaveat({ skid }: Trust, event: ProfileEvent): Caveat | undefined {
  const detail = skid && !event.isMostlyPrecise ? skidIn(skid) : [];
  const general = `Samples of ${event.label} often fall just after the instruction that caused them. `;
  return detail.length > 0 ? { verdict: "Imprecise", detail: [general, ...detail] } : undefined;
}

function skidIn({ function: host, summary, flag }: NonNullable<Trust["skid"]>): Caveat["detail"] {
  if (!flag)
    return summary && summary.status !== "corrected"
      ? ["In ", functionSpan(host), `: ${skidExplanation(summary)}`]
      : [];
  const [at, cause] = [flag.at, flag.related[0]].map(({ address }) => addressSpan(host, address));
  return ["The samples of ", functionSpan(host), " at ", at, " likely come from ", cause, "."];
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
