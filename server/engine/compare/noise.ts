// Whether a difference is more than noise: sampling error, and what changes from run to run on its own.

import { both, type Change, isSignificant, mapPair, type Pair } from "../../api/comparison";
import { DEFAULT_ALLOWANCE, FALSE_ALARM_RATE } from "../../api/constants";
import { meanOf, sumBy } from "../../base/collections";
import { statistics } from "../../base/statistics";

/** Two or three runs say so little of their spread that Welch's own figure would hide even a tenfold change. */
const MIN_DEGREES_OF_FREEDOM = 4;
/** Smaller chances are past the precision of the inverse distributions. */
const MIN_CHANCE = 1e-9;
/** The chance that a change lies above its `ceiling`. */
const MISS_RATE = 0.05;

/** What one thing cost in one run. */
export interface Reading {
  amount: number;
  samples: number;
  /** The amount that an average sample of the run stands for. 0 for what was counted in full. */
  period: number;
  /** How much more it may have cost than was seen, as when samples were lost. */
  missing?: number;
  /** The run did not do the same whole work as the others, so its cost says nothing of the code. */
  isPartial?: boolean;
}

/** What is put down to noise, beside the sampling error and the spread of the repeats. */
export interface Tolerance {
  /** How much two runs of the same work may differ: 0.15 for 15%. */
  allowance: number;
  /** A wider allowance, within which a change may be real or may be the machine's doing. */
  doubt?: number;
  /** The machine is known to be that noisy, so the `doubt` also keeps a gate from passing. */
  isOverloaded?: boolean;
  /** The least difference that the instrument can show, in the amounts' unit. */
  resolution?: number;
}

/** `weight` is this test's part of the false-alarm rate. */
export function judge(readings: Pair<Reading[]>, tolerance: Tolerance, weight = 1): Change {
  const { before, after } = mapPair(readings, (runs) => meanOf(runs.map(({ amount }) => amount)));
  const missing = mapPair(readings, (runs) => meanOf(runs.map((run) => run.missing ?? 0)));
  const samples = mapPair(readings, (runs) => sumBy(runs, (run) => run.samples));
  const quantile = 1 - Math.max(FALSE_ALARM_RATE * weight, MIN_CHANCE) / 2;
  const margin = marginOf(readings, tolerance, quantile);
  const figures = { before, after, samples, margin };
  if (both(readings).some((runs) => runs.some(({ isPartial }) => isPartial)))
    return { ...figures, ceiling: null, verdict: "unknown" };
  const widened = { ...tolerance, allowance: tolerance.doubt ?? tolerance.allowance };
  const most =
    after + missing.after + marginOf(readings, tolerance.isOverloaded ? widened : tolerance, 1 - MISS_RATE);
  const ceiling = Number.isFinite(most) ? most : null;
  const difference = Math.abs(after - before);
  if (difference <= margin) {
    const isBlurred =
      difference > slightDifference(readings, tolerance, quantile) || Math.max(...both(missing)) > margin;
    return { ...figures, ceiling, verdict: isBlurred ? "unknown" : "noise" };
  }
  const doubtful = marginOf(readings, widened, quantile);
  const isSure = difference > doubtful + (after > before ? missing.before : missing.after);
  return { ...figures, ceiling, verdict: !isSure ? "unknown" : after > before ? "worse" : "better" };
}

/** The most that is called noise. Repeats that scatter more widely than this show only that they cannot tell. */
function slightDifference(readings: Pair<Reading[]>, tolerance: Tolerance, quantile: number): number {
  const averaged = mapPair(readings, (runs) => [meanReading(runs)]);
  return marginOf(
    averaged,
    { ...tolerance, allowance: Math.max(tolerance.allowance, DEFAULT_ALLOWANCE) },
    quantile,
  );
}

function meanReading(runs: Reading[]): Reading {
  const mean = (key: "amount" | "samples" | "period"): number => meanOf(runs.map((run) => run[key]));
  return { amount: mean("amount"), samples: mean("samples"), period: mean("period") };
}

function marginOf(
  readings: Pair<Reading[]>,
  { allowance, resolution = 0 }: Tolerance,
  quantile: number,
): number {
  const amounts = mapPair(readings, (runs) => runs.map(({ amount }) => amount));
  const sampling = statistics().normal.inv(quantile, 0, 1) * samplingError(readings);
  const assumed = Math.hypot(sampling, allowedDifference(amounts, allowance));
  const spread = spreadOf(amounts);
  const measured = spread
    ? statistics().studentt.inv(quantile, Math.max(spread.freedom, MIN_DEGREES_OF_FREEDOM)) * spread.error
    : 0;
  return Math.max(assumed, measured, resolution);
}

/**
 * Shares the false-alarm rate among rows by their size (weighted Bonferroni), so that thousands of cold rows
 * neither raise alarms nor blunt the test of a hot one. The largest difference comes first.
 */
export function judgeAll<T extends { readings: Pair<Reading[]>; tolerance: Tolerance }>(
  rows: T[],
): (T & { change: Change })[] {
  const sizeOf = ({ readings }: T): number => sumBy(both(readings).flat(), ({ samples }) => samples);
  const total = sumBy(rows, sizeOf);
  return rows
    .filter((row) => sizeOf(row) > 0)
    .map((row) => ({ ...row, change: judge(row.readings, row.tolerance, sizeOf(row) / total) }))
    .sort((a, b) => byImportance(a.change, b.change));
}

/** What stands out from the noise, and then the larger difference. */
function byImportance(a: Change, b: Change): number {
  return (
    Number(isSignificant(b)) - Number(isSignificant(a)) ||
    Math.abs(b.after - b.before) - Math.abs(a.after - a.before)
  );
}

/** Welch's two-sided p-value. Undefined unless both sides have repeats. */
export function welchP(values: Pair<number[]>): number | undefined {
  if (both(values).some(({ length }) => length < 2)) return undefined;
  const difference = Math.abs(meanOf(values.after) - meanOf(values.before));
  const spread = spreadOf(values);
  if (!spread) return difference === 0 ? 1 : 0;
  return 2 * statistics().studentt.cdf(-difference / spread.error, spread.freedom);
}

/** The standard error of the difference, were both sides the same: samples arrive as a Poisson process. */
function samplingError(readings: Pair<Reading[]>): number {
  const sides = both(readings).map((runs) => {
    const amount = sumBy(runs, (run) => run.amount);
    const samples = sumBy(runs, (run) => run.samples);
    const period = Math.max(meanOf(runs.map((run) => run.period)), samples > 0 ? amount / samples : 0);
    return { amount: amount / runs.length, step: period / runs.length };
  });
  if (sides.some(({ step }) => step === 0)) return 0;
  // At very different rates, each of these two estimates is too low in one direction.
  const pooled = sumBy(sides, ({ amount, step }) => amount / step) / sumBy(sides, ({ step }) => 1 / step);
  const level = Math.max(pooled, meanOf(sides.map(({ amount }) => amount)));
  return Math.sqrt(level * sumBy(sides, ({ step }) => step));
}

/** The difference at which one side is `allowance` above the other. Repeats average some of it out. */
function allowedDifference({ before, after }: Pair<number[]>, allowance: number): number {
  const shrunk = allowance * Math.sqrt((1 / before.length + 1 / after.length) / 2);
  return ((meanOf(before) + meanOf(after)) * shrunk) / (2 + shrunk);
}

/** Welch's standard error and degrees of freedom. A lone run is taken to vary as the other side's repeats do. */
function spreadOf(values: Pair<number[]>): { error: number; freedom: number } | undefined {
  const repeated = both(values).filter(({ length }) => length > 1);
  const variances = repeated.map((runs) => statistics().variance(runs, true) / runs.length);
  const variance = sumBy(variances, (part) => part);
  if (variance === 0) return undefined;
  const lone = both(values).find(({ length }) => length === 1);
  if (lone) {
    const [runs] = repeated;
    const ofLone = variance * runs.length * (lone[0] / meanOf(runs)) ** 2;
    return { error: Math.sqrt(variance + ofLone), freedom: runs.length - 1 };
  }
  const spread = sumBy(repeated.keys(), (side) => variances[side] ** 2 / (repeated[side].length - 1));
  return { error: Math.sqrt(variance), freedom: variance ** 2 / spread };
}
