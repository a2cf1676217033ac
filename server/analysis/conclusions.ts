// The conclusions about a function, as the plain values that leave the analysis.

import type { FunctionAnalysis, LoopDiagnosis, LoopEstimate, SkidSummary } from "../api/analysis";
import type { ProfileEvent } from "../api/event";
import type { Analysis } from "./analysis";
import type { Diagnosis, EstimatedLoop } from "./diagnosis";
import { refOf } from "./ref";
import { relevantFindings } from "./relevance";

/** `event` chooses the skid flags, and `disabled` holds the ids of rules that are turned off. */
export function conclusionsOf(
  analysis: Analysis,
  event: ProfileEvent | undefined,
  disabled: readonly string[] = [],
): FunctionAnalysis {
  const { model, standIn, whyUnanalyzed } = analysis.core;
  return {
    core: { id: model.id, name: model.name, standIn, isAnalyzed: !whyUnanalyzed },
    skid: event && skidSummaryOf(analysis, event),
    loops: analysis.diagnoses().map(plainDiagnosis),
    findings: relevantFindings(analysis, analysis.findings(event, disabled)),
  };
}

/** Undefined where there is no recording. It runs no rule. */
export function skidSummaryOf({ measured }: Analysis, event: ProfileEvent): SkidSummary | undefined {
  if (!measured) return undefined;
  const { status, isConfident, samples, unknown, entryShare } = measured.skid(event);
  return { status, isConfident, event: event.label, samples, unknown, entryShare };
}

function plainDiagnosis(diagnosis: Diagnosis): LoopDiagnosis {
  const { loop, share, trips, measuredCycles, causes } = diagnosis;
  const { first, last, depth, isInnermost } = loop;
  const estimate = diagnosis.estimate && estimateOf(diagnosis);
  return {
    first: refOf(first),
    last: refOf(last),
    depth,
    isInnermost,
    share,
    trips,
    measuredCycles,
    estimate,
    causes,
  };
}

function estimateOf({
  estimate: { cycles, bound, chain, busiest },
  choice,
  path,
}: EstimatedLoop): LoopEstimate {
  return {
    cycles,
    bound,
    chain: { instructions: chain.ops.map(refOf), cycles: chain.cycles },
    busiest: { name: busiest.name, cycles: busiest.cycles },
    path: choice,
    hasLoads: path.some(({ loads }) => loads),
    hasCalls: path.some(({ transfer }) => transfer === "call"),
  };
}
