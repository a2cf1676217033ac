// What limits each hot region of a function: the way in to this folder. docs/methods.md has the method.

import type { LimitOf, Pace } from "../../api/explain";
import { groupBy, lazy, maxBy } from "../../base/collections";
import type { Analysis } from "../analysis";
import type { Op } from "../code";
import { canShow } from "../missEvidence";
import {
  forksAmong,
  frequentMispredictions,
  manyBranches,
  misprediction,
  stallOfBranches,
  twoWayRefills,
} from "./branches";
import { busyCore } from "./busyCore";
import { chain, nestedLookup, suspectedSum } from "./chains";
import { earlyCopy, failedForwarding, piledForwarding, storedCursor } from "./forwarding";
import { bandwidth, misses, slowLoads } from "./memory";
import { missingInstruction } from "./missingInstructions";
import { hasNoStall, paceOf } from "./pace";
import { costliest, partOf, type Region, type Verdict } from "./region";
import { hasOnlyScalarChain, scalarLoop } from "./scalarLoops";
import { spreadWork } from "./spreadWork";
import { contention, inlineCopy, slowDivides } from "./stalls";

export interface LimitedRegion extends Verdict {
  ops: Op[];
  /** Its part of the function's time. */
  share: number;
  pace?: Pace;
}

/** The work that waits for a divide takes time too. So where nothing else is found, divides explain a region from this part on. */
const LEAST_DIVIDE_PART = 0.25;

/** A region with less than `leastShare` of the function's time is left out. */
export function limitsOf(analysis: Analysis, leastShare: number): LimitedRegion[] {
  const { code, measured } = analysis;
  if (!measured) return [];
  return [...groupBy(code.ops, ({ block }) => block.loop)].flatMap(([loop, ops]) => {
    const share = measured.shareOf(ops);
    if (share === 0 || share < leastShare) return [];
    const diagnosis = analysis.diagnoses().find((each) => each.loop === loop);
    const estimated = diagnosis?.estimate && diagnosis;
    const hot = ops.filter((op) => measured.shareOf([op]) > 0);
    const forks = lazy(() => forksAmong(ops, measured));
    const region = { ops, hot, forks, share, loop, diagnosis, estimated, measured };
    return { ops, share, pace: paceOf(region), ...verdictOn(region) };
  });
}

function verdictOn(region: Region): Verdict {
  const { measured, ops } = region;
  if (!measured.knowsEffects || !measured.isEnough(ops)) return cannotTell(region);
  if (measured.evidence.mainEvent.kind === "spe") return countedStall(region) ?? cannotTell(region);
  // A shared line also misses, so contention comes before the stalls that it would pass for.
  return (
    contention(region) ??
    (region.estimated?.measuredCycles ? undefined : piledForwarding(region)) ??
    (hasNoStall(region) ? slowDivides(region) : stallOf(region)) ??
    inlineCopy(region) ??
    missingInstruction(region) ??
    (hasOnlyScalarChain(region) ? scalarLoop(region) : undefined) ??
    chain(region) ??
    failedForwarding(region) ??
    scalarLoop(region) ??
    busyCore(region) ??
    stallOfBranches(region) ??
    earlyCopy(region) ??
    manyBranches(region) ??
    slowDivides(region, LEAST_DIVIDE_PART) ??
    twoWayRefills(region) ??
    storedCursor(region) ??
    slowLoads(region) ??
    spreadWork(region) ??
    suspectedSum(region) ??
    nestedLookup(region) ??
    cannotTell(region)
  );
}

/** With SPE alone there is latency and no time, so only what its records show directly is an answer. */
function countedStall(region: Region): Verdict | undefined {
  return contention(region) ?? misses(region) ?? slowDivides(region) ?? frequentMispredictions(region);
}

function stallOf(region: Region): Verdict | undefined {
  const stalls = [misses, slowDivides, misprediction].flatMap((find) => find(region) ?? []);
  const largest = maxBy(stalls, ({ limit }) => ("part" in limit ? (limit.part ?? 0) : 0));
  return (
    (largest?.certainty === "unsure" ? twoWayRefills(region) : undefined) ?? largest ?? bandwidth(region)
  );
}

function whyUnknown({ measured, ops }: Region): LimitOf<"unknown">["reason"] {
  if (!measured.isEnough(ops)) return "fewSamples";
  if (measured.evidence.mainEvent.kind === "spe") return "noTime";
  return canShow(measured, "cacheMiss") || !measured.knowsEffects ? "spread" : "noMissEvents";
}

function cannotTell(region: Region): Verdict {
  const { hot } = region;
  const reason = whyUnknown(region);
  const parts = {
    loads: partOf(
      region,
      hot.filter(({ loads, transfer }) => loads && !transfer),
    ),
    branches: partOf(
      region,
      hot.filter(({ transfer }) => transfer === "branch"),
    ),
  };
  return {
    limit: { cause: "unknown", reason, parts: reason === "fewSamples" ? undefined : parts },
    certainty: "unsure",
    at: costliest(region, hot),
  };
}
