// A figure that was measured for a whole run, such as a time or a counter, before and after.

import { type Change, type Figure, mapPair, type Pair } from "../../api/comparison";
import { judge, type Tolerance, welchP } from "./noise";

/** Which way is better. */
export type Direction = "less" | "more" | "neither";

export interface Series extends Pick<Figure, "name" | "unit"> {
  title?: string;
  /** One value for each run. */
  values: Pair<number[]>;
  /** The runs did not all do the same whole work. */
  isPartial: boolean;
  /** How much more each side may have cost, in the conditions of the other. */
  missing?: Pair<number>;
  direction?: Direction;
}

/** `weight` is this figure's part of the false-alarm rate. */
export function judgeSeries(series: Series, tolerance: Tolerance, weight: number): Figure {
  const { name, title = name, unit, values, isPartial, missing, direction = "less" } = series;
  const readings = mapPair(values, (runs, side) =>
    runs.map((amount) => ({ amount, samples: 0, period: 0, isPartial, missing: missing?.[side] })),
  );
  const change = facing(judge(readings, tolerance, weight), direction);
  return { name, title, unit, runs: mapPair(values, ({ length }) => length), p: welchP(values), change };
}

function facing(change: Change, direction: Direction): Change {
  const { verdict } = change;
  if (direction === "less" || (verdict !== "better" && verdict !== "worse")) return change;
  if (direction === "neither") return { ...change, verdict: "changed" };
  return { ...change, verdict: verdict === "better" ? "worse" : "better" };
}
