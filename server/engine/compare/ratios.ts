// Compares the ratios of counters, such as IPC and miss rates, and the shares of top-down.

import { both, type Figure, mapPair, type Pair } from "../../api/comparison";
import { spoilRates } from "./completeness";
import { differInScope, inRuns, type LeftOut, SMALL_COUNT } from "./counters";
import { type Direction, judgeSeries } from "./figure";
import { differ } from "./machines";
import type { Counted } from "./results";

interface Ratio {
  name: string;
  unit: string;
  direction: Direction;
  runs: number[];
  /** What a few more events on top would add. */
  resolution: number;
}

const WASTE = /miss|refill|mis_pred|misp_|tlb_walk|stall/i;
/** A share of top-down comes from one figure a run, and is noise within this many points. */
const TOP_DOWN_POINTS = 1;

export function compareRatios(
  sides: Pair<Counted[]>,
  allowance: number,
): { figures: Figure[]; leftOut: LeftOut[] } {
  const runs = both(sides).flat();
  const ratios = new Map(
    runs.map((run) => [run, new Map(ratiosOf(run).map((ratio) => [ratio.name, ratio]))]),
  );
  const all = new Map([...ratios.values()].flatMap((byName) => [...byName]));
  const isAcross = differ(runs.map(({ architecture }) => architecture));
  const isPartial = spoilRates(runs.map(({ cut }) => cut)) || differInScope(runs);
  const figures: Figure[] = [];
  const leftOut: LeftOut[] = [];
  for (const [name, { unit, direction, resolution }] of all) {
    const lacking = runs.filter((run) => !ratios.get(run)?.has(name));
    const values = mapPair(sides, (list) => list.flatMap((run) => ratios.get(run)?.get(name)?.runs ?? []));
    if (lacking.length > 0) leftOut.push({ name, why: `no value ${inRuns(lacking, runs)}` });
    else if (isAcross && direction !== "neither")
      leftOut.push({ name, why: "not alike on different architectures" });
    else
      figures.push(
        judgeSeries({ name, unit, values, isPartial, direction }, { allowance, resolution }, 1 / all.size),
      );
  }
  return { figures, leftOut };
}

function ratiosOf({ counters, ratios, topDown }: Counted): Ratio[] {
  const ofCounters = ratios.map(({ name, numerator, denominator, unit, value, runs }): Ratio => {
    const top = counters.find((counter) => counter.name === numerator);
    const isShared =
      unit === "%" || unit === "MPKI" || ratios.filter((other) => other.name === name).length > 1;
    return {
      name: isShared ? `${numerator} per ${denominator}` : name,
      unit,
      direction: name === "IPC" ? "more" : WASTE.test(numerator) ? "less" : "neither",
      runs: runs.length > 0 ? runs : [value],
      resolution: top?.unit === "" && top.mean ? (value * SMALL_COUNT) / top.mean : 0,
    };
  });
  // The shares add up to a whole, so one grows whenever another shrinks.
  const shares = (topDown?.metrics ?? []).flatMap(({ name, percent }): Ratio[] =>
    percent === null
      ? []
      : [
          {
            name,
            unit: "%",
            direction: "neither",
            runs: [Math.max(0, percent)],
            resolution: TOP_DOWN_POINTS,
          },
        ],
  );
  return [...ofCounters, ...shares];
}
