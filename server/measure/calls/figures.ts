// From the costs of calls to their spread and histogram.

import type { CallsResult, Spread } from "../../api/calls";
import { groupBy, sumBy } from "../../base/collections";
import type { Calls } from "./pairing";

type Figures = Spread &
  Pick<CallsResult, "histogram" | "bias" | "corrected" | "recursion" | "threads" | "unfinished">;

const BUCKETS = 16;
const EDGE_DIGITS = 3;
const PROBES_PER_CALL = 2;

/** Both have at least one call. `empty` are those of the empty function. */
export function figuresOf(calls: Calls, empty: Calls | undefined): Figures {
  const { costs, depths, innerHits } = calls;
  const all = spreadOf(costs);
  const bias = empty ? biasOf(empty) : null;
  const correct = ({ median, perCall }: NonNullable<typeof bias>): number[] =>
    costs.map((cost, index) => Math.max(0, cost - median - (innerHits[index] * perCall) / PROBES_PER_CALL));
  const maxDepth = depths.reduce((most, depth) => Math.max(most, depth), 0);
  const outermost = costs.filter((_, index) => depths[index] === 1);
  const threads = [...groupBy(costs.keys(), (index) => calls.threads[index])].map(([id, indexes]) => ({
    id,
    ...spreadOf(indexes.map((index) => costs[index])),
  }));
  return {
    ...all,
    histogram: histogramOf(costs, all),
    bias,
    corrected: bias && spreadOf(correct(bias)),
    recursion:
      maxDepth > 1 ? { maxDepth, outermost: outermost.length > 0 ? spreadOf(outermost) : null } : null,
    threads: threads.sort((a, b) => b.calls - a.calls || a.id - b.id),
    unfinished: calls.entered - costs.length,
  };
}

function biasOf({ costs, starts }: Calls): NonNullable<Figures["bias"]> {
  const periods = starts.slice(1).map((start, index) => start - starts[index]);
  return { ...spreadOf(costs), perCall: spreadOf(periods).median };
}

/** A percentile is the cost that at least this share of the calls do not exceed. */
export function spreadOf(costs: number[]): Spread {
  const sorted = Float64Array.from(costs).sort();
  const calls = sorted.length;
  const percentile = (percent: number): number => sorted[Math.ceil((percent * calls) / 100) - 1];
  return {
    calls,
    min: sorted[0],
    median: (sorted[(calls - 1) >> 1] + sorted[calls >> 1]) / 2,
    mean: sumBy(sorted, Number) / calls,
    p90: percentile(90),
    p99: percentile(99),
    max: sorted[calls - 1],
  };
}

/** Buckets grow by a constant factor. The slowest 1% share the last, so that one preempted call flattens nothing. */
export function histogramOf(costs: number[], { min, p99, max }: Spread): Figures["histogram"] {
  const low = Math.max(min, 1);
  const inner = Array.from({ length: BUCKETS }, (_, index) =>
    Math.ceil(Number((low * ((p99 + 1) / low) ** ((index + 1) / BUCKETS)).toPrecision(EDGE_DIGITS))),
  );
  const edges = [...new Set([min, ...inner.filter((edge) => edge > min && edge <= max), max + 1])];
  const buckets = edges.slice(1).map((to, index) => ({ from: edges[index], to, calls: 0 }));
  for (const cost of costs) buckets[buckets.findIndex(({ to }) => cost < to)].calls++;
  return buckets;
}
