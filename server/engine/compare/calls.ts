// Compares what one call of a function costs, from the results of `calls`.

import { both, type CallChanges, mapPair, type Pair } from "../../api/comparison";
import { meanOf } from "../../base/collections";
import { compactName } from "../../read/binary/compactName";
import { spoilRates } from "./completeness";
import type { LeftOut } from "./counters";
import { judgeSeries } from "./figure";
import { differ } from "./machines";
import { stableName } from "./names";
import type { Called } from "./results";

type Spread = NonNullable<Called["corrected"]>;

const DEVIATIONS = 3;
/** `error` is about how far the figure moves by chance within one run. A percentile needs ten calls beyond it. */
const STATISTICS: { name: keyof Spread; title: string; minCalls: number; error(spread: Spread): number }[] = [
  {
    name: "median",
    title: "median call",
    minCalls: 1,
    error: ({ p90, median, calls }) => (DEVIATIONS * (p90 - median)) / Math.sqrt(calls),
  },
  // One call that was preempted can move the mean of many.
  {
    name: "mean",
    title: "mean call",
    minCalls: 1,
    error: ({ p90, max, median, calls }) =>
      (DEVIATIONS * (p90 - median)) / Math.sqrt(calls) + (max - median) / calls,
  },
  {
    name: "p90",
    title: "90th percentile",
    minCalls: 100,
    error: ({ p99, median, calls }) => (DEVIATIONS * (p99 - median)) / Math.sqrt(calls),
  },
  { name: "p99", title: "99th percentile", minCalls: 1000, error: ({ p99, p90 }) => (p99 - p90) / 2 },
];

/** `leftOut` says why there are no `changes`. */
export function compareCalls(
  sides: Pair<Called[]>,
  allowance: number,
): { changes?: CallChanges; leftOut: LeftOut[] } {
  const runs = both(sides).flat();
  const why = whyNotCompared(runs);
  if (why) return { leftOut: [{ name: "calls", why }] };
  const isCorrected = runs.every(({ corrected }) => corrected);
  const spreads = mapPair(sides, (list) => list.map((run): Spread => (isCorrected && run.corrected) || run));
  const valuesOf = (name: keyof Spread): Pair<number[]> =>
    mapPair(spreads, (list) => list.map((spread) => spread[name]));
  const cuts = runs.map(({ cut }) => cut);
  const unit = runs[0].unit;
  // The probes' cost varies as any other does, and that stays in what is left after taking it off.
  const ofBias = allowance * Math.max(...runs.map(({ bias }) => bias?.median ?? 0));
  const known = STATISTICS.filter(({ minCalls }) => runs.every(({ calls }) => calls >= minCalls));
  const costs = known.map((statistic) => {
    const { name, title } = statistic;
    const errors = both(spreads).map(
      (list) => meanOf(list.map((spread) => statistic.error(spread))) / Math.sqrt(list.length),
    );
    const series = { name, title, unit, values: valuesOf(name), isPartial: spoilRates(cuts) };
    return judgeSeries(series, { allowance, resolution: Math.hypot(ofBias, ...errors) }, 1 / known.length);
  });
  const isCounted = runs.every(
    ({ cut, problems = [] }) => !cut && !problems.some(({ code }) => code === "lost-events"),
  );
  const count = judgeSeries(
    {
      name: "calls",
      title: "number of calls",
      unit: "",
      values: valuesOf("calls"),
      isPartial: !isCounted,
      direction: "neither",
    },
    { allowance: 0 },
    1,
  );
  const name = sides.after[0].function;
  return {
    changes: { function: name, title: compactName(name), isCorrected, figures: [...costs, count] },
    leftOut: [],
  };
}

/** A C++ function is still the same one after a change to its parameters, and users leave those out. */
export function isSameFunction(a: string, b: string): boolean {
  return !differ([a, b].map((name) => stableName(name).replace(/\([^()]*\)( const)?$/, "")));
}

function whyNotCompared(runs: Called[]): string | undefined {
  const names = [...new Set(runs.map((run) => run.function))];
  if (!names.every((name) => isSameFunction(name, names[0])))
    return `of different functions: ${names.join(", ")}`;
  if (differ(runs.map(({ unit }) => unit)))
    return "some in cycles and some in time: measure all with the same --clock";
  const isAcross = differ(runs.map(({ architecture }) => architecture));
  return isAcross && runs[0].unit === "cycles"
    ? "cycles are not alike on different architectures: use --clock time"
    : undefined;
}
