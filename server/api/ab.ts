// Two programs that were timed in pairs. The result is printed as JSON and kept with runs, so it has a schema.
// Scripts depend on it: add fields, but never rename or remove one.

import * as v from "valibot";
import { ProblemSchema } from "./results";

/** Two builds of the same code differ by this much, since they are laid out differently in memory. */
export const DEFAULT_FLOOR_PERCENT = 2;
export const DEFAULT_AB_SECONDS = 120;
/** The numbers of pairs at which they are judged. Looking after every pair would make false alarms several times as likely. */
export const LOOKS = [6, 12, 20, 40, 80, 160];
/** Each side also runs once before the pairs, to warm the caches. */
export const FEWEST_RUNS = 2 * (LOOKS[0] + 1);

const VerdictSchema = v.picklist(["faster", "slower", "same", "inconclusive"]);
export type AbVerdict = v.InferOutput<typeof VerdictSchema>;

/** B's time over A's, with its interval. */
const RatioSchema = v.object({ value: v.number(), low: v.number(), high: v.number() });
export type Ratio = v.InferOutput<typeof RatioSchema>;

/** `a` and `b` are each side's median, in seconds. */
const TimesSchema = v.object({ a: v.number(), b: v.number(), ratio: RatioSchema });
export type AbTimes = v.InferOutput<typeof TimesSchema>;

export const AbSchema = v.object({
  /** It is B's. "same" means that the interval lies within the floor. */
  verdict: VerdictSchema,
  ratio: RatioSchema,
  pairs: v.number(),
  /** In percent. */
  floor: v.number(),
  /** "unqueued" is the wall time, less the time that the program waited for a CPU. */
  clock: v.picklist(["wall", "unqueued", "cpu"]),
  time: v.object({ judged: TimesSchema, wall: TimesSchema, cpu: TimesSchema }),
  /** The time of one iteration of each. If there are any, `ratio` is their geometric mean. */
  benchmarks: v.array(v.object({ name: v.string(), verdict: VerdictSchema, ...TimesSchema.entries })),
  gate: v.nullable(
    v.object({ threshold: v.number(), outcome: v.picklist(["passed", "regression", "inconclusive"]) }),
  ),
  problems: v.array(ProblemSchema),
});
export type Ab = v.InferOutput<typeof AbSchema>;

export interface AbChoices {
  /** In percent. */
  floor?: number;
  /** In percent. The pairs then go on until they show whether B is at most this much slower. */
  threshold?: number;
  /** By default, the steadiest one that is fair to both sides. */
  clock?: "wall" | "cpu";
  /** No round of pairs is begun that would end after this. The first is always run. */
  maxSeconds?: number;
  ignoresOutput?: boolean;
}

/** "1.8x faster (1.7-1.9)". */
export function abText({ verdict, ratio }: Pick<Ab, "verdict" | "ratio">): string {
  if (verdict === "same") return `The same speed (${changeRange(ratio)})`;
  if (verdict === "inconclusive") return `Cannot tell (${changeRange(ratio)})`;
  return factorText(ratio);
}

/** The same from the ratio alone. It has enough digits to tell the ends of its interval from 1, and from each other. */
export function factorText({ value, low, high }: Ratio): string {
  const [factor, least, most] = value < 1 ? [1 / value, 1 / high, 1 / low] : [value, low, high];
  const digits = least < 1.5 || most - least < 0.1 ? 2 : least < 10 || most - least < 1 ? 1 : 0;
  const [shown, from, to] = [factor, least, most].map((each) => each.toFixed(digits));
  return `${shown}x ${value < 1 ? "faster" : "slower"} (${from}-${to})`;
}

function changeRange({ low, high }: Ratio): string {
  const percent = (ratio: number): string => `${ratio < 1 ? "" : "+"}${((ratio - 1) * 100).toFixed(1)}%`;
  return `time ${percent(low)} to ${percent(high)}`;
}
