// What limits each hot region of a function: the way in to this folder. docs/explain.md has the method.

import { groupBy, maxBy } from "../../base/collections";
import type { Analysis } from "../analysis";
import type { Op } from "../code";
import { canShow } from "../missEvidence";
import { busyCore, chain, scalarCode } from "./core";
import { bandwidth, misses } from "./memory";
import { costliest, type Region, type Verdict } from "./region";
import { contention, slowDivides, misprediction } from "./stalls";

export interface LimitedRegion extends Verdict {
  ops: Op[];
  /** Its part of the function's time. */
  share: number;
}

/** A region with less than `leastShare` of the function's time is left out. */
export function limitsOf(analysis: Analysis, threads: number, leastShare: number): LimitedRegion[] {
  const { code, measured } = analysis;
  if (!measured) return [];
  return [...groupBy(code.ops, ({ block }) => block.loop)].flatMap(([loop, ops]) => {
    const share = measured.shareOf(ops);
    if (share === 0 || share < leastShare) return [];
    const diagnosis = analysis.diagnoses().find((each) => each.loop === loop);
    const estimated = diagnosis?.estimate && diagnosis;
    return { ops, share, ...verdictOn({ ops, loop, estimated, measured, threads }) };
  });
}

function verdictOn(region: Region): Verdict {
  const { measured, ops } = region;
  if (!measured.knowsEffects || !measured.isEnough(ops)) return cannotTell(region);
  // A shared line also misses, so contention comes before the stalls that it would pass for.
  const stalls = [misses, slowDivides, misprediction].flatMap((find) => find(region) ?? []);
  return (
    contention(region) ??
    maxBy(stalls, ({ limit }) => ("part" in limit ? limit.part : 0)) ??
    bandwidth(region) ??
    chain(region) ??
    scalarCode(region) ??
    busyCore(region) ??
    cannotTell(region)
  );
}

function cannotTell(region: Region): Verdict {
  const { measured, ops } = region;
  const hasEvents = canShow(measured, "cacheMiss") || !measured.knowsEffects;
  const reason = !measured.isEnough(ops) ? "fewSamples" : hasEvents ? "spread" : "noMissEvents";
  return { limit: { cause: "unknown", reason }, certainty: "unsure", at: costliest(region, ops) };
}
