// The ratio of two sides' times, from pairs of runs, and what it shows.

import type { AbVerdict, Ratio } from "../../api/ab";
import { meanOf } from "../../base/collections";
import { statistics } from "../../base/statistics";

/** Each look's chance of a false alarm, before the floor lowers it. All six together stay under 5%. */
const ALPHA = 0.005;
/** This part is left out at each end, since other work on the machine spoils a few runs by far more than the rest. */
const TRIMMED = 0.2;

/** The trimmed mean of the pairs' log ratios, with Tukey and McLaughlin's interval. It needs at least four pairs. */
export function ratioOf(a: number[], b: number[]): Ratio {
  const logs = a.map((time, index) => Math.log(b[index] / time)).sort((x, y) => x - y);
  const cut = Math.floor(TRIMMED * logs.length);
  const kept = logs.slice(cut, logs.length - cut);
  const winsorised = logs.map((log) => Math.min(Math.max(log, kept[0]), kept[kept.length - 1]));
  const squares = statistics().variance(winsorised, true) * (logs.length - 1);
  const error = Math.sqrt(squares / (kept.length * (kept.length - 1)));
  const [mean, margin] = [meanOf(kept), error * statistics().studentt.inv(1 - ALPHA / 2, kept.length - 1)];
  return { value: Math.exp(mean), low: Math.exp(mean - margin), high: Math.exp(mean + margin) };
}

/** `floor` is in percent. */
export function verdictOf({ value, low, high }: Ratio, floor: number): AbVerdict {
  const most = 1 + floor / 100;
  if (low > 1 && value > most) return "slower";
  if (high < 1 && value < 1 / most) return "faster";
  return low >= 1 / most && high <= most ? "same" : "inconclusive";
}
