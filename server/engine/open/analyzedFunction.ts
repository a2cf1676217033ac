// An annotated function together with its analysis: what every listing, report and diagnostic is made from.

import type { Analysis } from "../../analysis/analysis";
import type { Skid } from "../../analysis/skid/correct";
import type { ProfileEvent } from "../../api/event";
import type { HeatChoice } from "../../api/profile";
import type { UserError } from "../../base/errors";
import { Cost } from "../../model/cost";
import type { Annotation } from "../../profile/annotation";
import type { Site } from "../../profile/module";
import { analyze } from "./analyze";

export interface AnalyzedFunction extends Annotation {
  analysis: Analysis;
  /** Set if the core that was asked for does not fit, so that the recording's own was taken. */
  coreRefusal?: UserError;
}

/** `coreName` overrides the recording's core. */
export async function analyzeFunction(annotation: Annotation, coreName?: string): Promise<AnalyzedFunction> {
  const analysis = await analyze(annotation, coreName);
  const { standIn, standInCause, whyUnanalyzed } = analysis.core;
  // Where nothing names a core, a stand-in is only to be expected.
  const problems = standIn && standInCause === "noTable" ? [{ code: "core-stand-in", message: standIn }] : [];
  if (whyUnanalyzed) problems.push({ code: "not-analyzed", message: whyUnanalyzed });
  return { ...annotation, analysis, problems: [...annotation.problems, ...problems] };
}

/** Undefined where there is no recording. */
export function skidOf({ analysis }: AnalyzedFunction, event: ProfileEvent): Skid | undefined {
  return analysis.measured?.skid(event);
}

/** Whether this function's colours and ranks are those of the estimate. */
export function followsEstimate(analyzed: AnalyzedFunction, event: ProfileEvent, heat: HeatChoice): boolean {
  const skid = heat === "measured" ? undefined : skidOf(analyzed, event);
  return heat === "corrected" ? skid?.status === "corrected" : skid?.isConfident === true;
}

/**
 * The instructions that skid correction blames, each with its estimated cost in one event, so that heat can be drawn
 * from them as from measured costs. Their samples are fractions. Undefined unless the correction was made.
 */
export function blamedSites(analyzed: AnalyzedFunction, event: ProfileEvent): Site[] | undefined {
  const { profile, subject, instructions } = analyzed;
  const skid = skidOf(analyzed, event);
  if (skid?.status !== "corrected") return undefined;
  return instructions.flatMap(({ address }, index) => {
    if (skid.blame[index] === 0) return [];
    const cost = new Cost(profile.eventCount);
    cost.periods[event.index] = skid.blame[index];
    cost.samples[event.index] = cost.shareOf(subject.cost, event.index) * subject.cost.samples[event.index];
    return { address, cost };
  });
}
