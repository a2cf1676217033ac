// Skid flags and hazards in the one shape that every front end shows.

import type { ProfileEvent } from "../api/event";
import { countOf, formatShare } from "../base/text";
import type { Op } from "./code";
import type { Hazard } from "./hazards/rule";
import type { Measurements } from "./measurements";
import type { Suspect } from "./skid/suspects";

export const SKID_RULE = "skid";
/** Found from the data addresses of a whole recording, and not in one function. */
export const SHARING_RULE = "false-sharing";

/** Its texts are plain sentences, with code in backticks. */
export interface Finding {
  rule: string;
  at: Op;
  /** For skid, the likely culprits, likeliest first. */
  related: Op[];
  summary: string;
  evidence: string;
  /** The part of the function's cost that it touches, from 0 to 1. Absent where there is no recording. */
  share?: number;
  /** Of hazards. */
  fix?: Hazard["fix"];
  rewrite?: Hazard["rewrite"];
  /** Of skid flags. */
  confidence?: Suspect["confidence"];
}

/** All that a finding has to say, a line for each part. */
export function messageLines(finding: Finding): string[] {
  return [finding.summary, finding.evidence, ...fixesOf(finding).map(({ name, text }) => `${name}: ${text}`)];
}

/** Code that was written in assembly has no other source. */
export function fixesOf({ at, fix }: Finding): { name: string; text: string }[] {
  if (!fix) return [];
  const inAssembly = { name: "In assembly", text: fix.assembly };
  return at.code.language === "assembly"
    ? [inAssembly]
    : [inAssembly, { name: "In source", text: fix.source }];
}

export function skidFinding(suspect: Suspect, measured: Measurements, event: ProfileEvent): Finding {
  const { at, culprits, summary, reason, confidence } = suspect;
  return {
    rule: SKID_RULE,
    at,
    related: culprits.map(({ op }) => op),
    summary,
    evidence: `${reason} Confidence: ${confidence}.`,
    share: measured.sampledShareOf([at], event),
    confidence,
  };
}

export function hazardFinding(rule: string, hazard: Hazard, measured: Measurements | undefined): Finding {
  const { at, summary, rewrite } = hazard;
  const related = [...new Set(hazard.related)].filter((op) => op !== at);
  const share = measured?.shareOf(new Set(hazard.touches ?? [at, ...related]));
  const cost = measured && share ? [costSentence(share, measured)] : [];
  const evidence = [hazard.evidence, ...cost].join(" ");
  return {
    rule,
    at,
    related,
    summary,
    evidence,
    share,
    rewrite,
    fix: { ...hazard.fix, assembly: assemblyFix(hazard) },
  };
}

function costSentence(share: number, measured: Measurements): string {
  const { mainEvent, total } = measured.evidence;
  const samples = countOf(total.samples[mainEvent.index], "sample");
  if (!total.hasEnough(mainEvent.index))
    return `The function has ${samples}, too few to tell what this code costs.`;
  const corrected = measured.skid(mainEvent).status === "corrected" ? ", after skid correction" : "";
  return `This code has ${formatShare(share)} of the function's ${mainEvent.label} (of ${samples}${corrected}).`;
}

function assemblyFix({ fix, rewrite, unlessReturned = [] }: Hazard): string {
  const stop = unlessReturned.length > 0 ? "." : "";
  const code = rewrite && rewrite.code.length > 0 ? [`\`${rewrite.code.join("; ")}\`${stop}`] : [];
  const caveat = `This holds unless the function returns part of its result in ${unlessReturned.join(" or ")}.`;
  return [fix.assembly, ...code, ...(unlessReturned.length > 0 ? [caveat] : [])].join(" ");
}
