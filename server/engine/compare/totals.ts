// Compares all that was measured for whole runs, and not sampled: times, counters, ratios, calls and regions.

import {
  both,
  type Figure,
  mapPair,
  type Pair,
  type Totals,
  type TotalsComparison,
} from "../../api/comparison";
import type { Problem } from "../../base/problem";
import { compareCalls } from "./calls";
import { caveatsOfResults } from "./caveats";
import { FIXED_DURATION, spoilRates } from "./completeness";
import { compareCounters, type LeftOut, leftOutProblems } from "./counters";
import type { Tolerance } from "./noise";
import { compareRatios } from "./ratios";
import { compareRegions } from "./regions";
import type { Result } from "./results";
import type { MeasuredRun } from "./sides";
import { compareTimes } from "./times";

export interface JudgedTotals extends Totals {
  /** What some run has, and cannot be compared. */
  leftOut: LeftOut[];
  /** Why a gate cannot pass on its regions. */
  regionObstacles: string[];
  /** Why some runs are not of the program's whole work. They are among the `caveats` too. */
  cuts: Problem[];
  caveats: Problem[];
}

/** Only the times take the `tolerance`'s doubt. */
export function compareTotals(sides: Pair<MeasuredRun[]>, tolerance: Tolerance): JudgedTotals {
  const { allowance } = tolerance;
  const counted = resultsIn(sides, ({ counted }) => counted, "counters");
  const called = resultsIn(sides, ({ called }) => called, "calls");
  const marked = resultsIn(sides, ({ marked }) => marked, "regions");
  const regions = marked.sides && compareRegions(marked.sides, allowance);
  const counters = counted.sides && compareCounters(counted.sides, allowance);
  const ratios = counted.sides && compareRatios(counted.sides, allowance);
  const calls = called.sides && compareCalls(called.sides, allowance);
  const leftOut = [counted, counters, ratios, called, calls, marked, regions].flatMap(
    (part) => part?.leftOut ?? [],
  );
  const ofCalls = called.all.map(({ cut }) => cut);
  const cuts = [
    ...both(sides).flatMap((runs) => runs.map(({ recorded }) => recorded?.cut)),
    ...[...counted.all, ...marked.all].map(({ cut }) => cut),
    ...ofCalls.filter((cut) => cut?.code !== FIXED_DURATION || spoilRates(ofCalls)),
  ].filter((cut) => cut !== undefined);
  return {
    times: compareTimes(sides, tolerance),
    counters: counters?.figures ?? [],
    ratios: ratios?.figures ?? [],
    calls: calls?.changes,
    regions: regions?.figures ?? [],
    leftOut,
    regionObstacles: regions?.obstacles ?? [],
    cuts,
    caveats: [
      ...cuts,
      ...caveatsOfResults(counted.all),
      ...caveatsOfResults(called.all),
      ...caveatsOfResults(marked.all),
      ...(regions?.caveats ?? []),
      ...leftOutProblems(leftOut),
    ],
  };
}

/** `deciding` are the figures that give the verdict. */
export function describeTotals(
  sides: Pair<MeasuredRun[]>,
  { times, counters, ratios, calls, regions, caveats }: JudgedTotals,
  deciding: Figure[],
): TotalsComparison {
  const labels = mapPair(sides, (runs) => runs.map(({ label }) => label));
  return { labels, totals: { times, counters, ratios, calls, regions }, deciding, caveats };
}

/** The results of one kind. There are `sides` only if both have some. */
function resultsIn<T extends Result>(
  runs: Pair<MeasuredRun[]>,
  resultOf: (run: MeasuredRun) => T | undefined,
  name: string,
): { sides?: Pair<T[]>; all: T[]; leftOut: LeftOut[] } {
  const sides = mapPair(runs, (list) => list.flatMap((run) => resultOf(run) ?? []));
  const all = both(sides).flat();
  if (both(sides).every(({ length }) => length > 0)) return { sides, all, leftOut: [] };
  return { all: [], leftOut: all.length > 0 ? [{ name, why: `only ${all[0].label} has them` }] : [] };
}
