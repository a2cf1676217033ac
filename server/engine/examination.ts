// An annotated function together with its analysis: what every listing, report and diagnostic is made from.

import type { Analysis } from "../analysis/analysis";
import type { Skid } from "../analysis/skid/correct";
import type { ProfileEvent } from "../api/event";
import { getOrCreate } from "../base/collections";
import { Cost } from "../model/cost";
import type { Annotation } from "../profile/annotation";
import type { Site } from "../profile/module";
import { analyze } from "./analyzed";

export interface Examination extends Annotation {
  analysis: Analysis;
}

/** For what can be shown before the analysis is done. */
export type Draft = Annotation & Partial<Examination>;

/** What heat follows: the measured counts, the estimate in the functions where it is confident, or the estimate everywhere. */
export type HeatChoice = "measured" | "confident" | "corrected";

const sitesBySkid = new WeakMap<Skid, Site[]>();

/** `coreName` overrides the recording's core. */
export async function examine(annotation: Annotation, coreName?: string): Promise<Examination> {
  const analysis = await analyze(annotation, coreName);
  const { standIn, standInCause, whyUnanalyzed } = analysis.core;
  // Where nothing names a core, a stand-in is only to be expected.
  const problems = standIn && standInCause === "noTable" ? [{ code: "core-stand-in", message: standIn }] : [];
  if (whyUnanalyzed) problems.push({ code: "not-analyzed", message: whyUnanalyzed });
  return { ...annotation, analysis, problems: [...annotation.problems, ...problems] };
}

/** Undefined where there is no recording, or no analysis yet. */
export function skidOf({ analysis }: Draft, event: ProfileEvent): Skid | undefined {
  return analysis?.measured?.skid(event);
}

/** Whether this function's colours and ranks are those of the estimate. */
export function followsEstimate(examination: Draft, event: ProfileEvent, heat: HeatChoice): boolean {
  const skid = heat === "measured" ? undefined : skidOf(examination, event);
  return heat === "corrected" ? skid?.status === "corrected" : skid?.isConfident === true;
}

/**
 * Each instruction with its estimated cost in one event, so that heat can be drawn from it as from measured costs.
 * Its samples are fractions. Undefined unless skid correction moved something.
 */
export function correctedSites(examination: Draft, event: ProfileEvent): Site[] | undefined {
  const skid = skidOf(examination, event);
  if (skid?.status !== "corrected") return undefined;
  return getOrCreate(sitesBySkid, skid, () => sitesOf(examination, skid, event));
}

function sitesOf({ profile, subject, instructions }: Draft, skid: Skid, event: ProfileEvent): Site[] {
  const none = new Cost(profile.eventCount);
  return instructions.map((site, index) => {
    const { address } = site;
    if (skid.blame[index] === 0) return site.cost.sampleCount === 0 ? site : { address, cost: none };
    const cost = new Cost(profile.eventCount);
    cost.periods[event.index] = skid.blame[index];
    cost.samples[event.index] = cost.shareOf(subject.cost, event.index) * subject.cost.samples[event.index];
    return { address, cost };
  });
}
