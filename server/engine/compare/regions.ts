// Compares the regions that a caliper measured. A region is known by its name and size, since edits move its line.

import { BIAS_ERROR, costsNothing } from "../../api/caliper";
import { both, type Figure, mapPair, type Pair } from "../../api/comparison";
import { groupBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { formatCount, listSome } from "../../base/text";
import type { LeftOut } from "./counters";
import { judgeSeries } from "./figure";
import { differ } from "./machines";
import type { Marked } from "./results";

type Region = Marked["regions"][number];

interface RegionChanges {
  figures: Figure[];
  leftOut: LeftOut[];
  /** Why a gate cannot pass: a region of the baseline that had a cost cannot be judged. */
  obstacles: string[];
  caveats: Problem[];
}

export function compareRegions(sides: Pair<Marked[]>, allowance: number): RegionChanges {
  const byKey = mapPair(sides, (runs) => runs.map(({ regions }) => groupedByKey(regions)));
  const all = groupedByKey(both(sides).flatMap((runs) => runs.flatMap(({ regions }) => regions)));
  const names = [...all.values()].map(([{ name }]) => name);
  const isPartial = both(sides).some((runs) => runs.some(({ cut }) => cut));
  const figures: Figure[] = [];
  const leftOut: LeftOut[] = [];
  const obstacles: string[] = [];
  const brief: string[] = [];
  for (const [key, regions] of all) {
    const [{ name: own, items, unit }] = regions;
    const name = names.indexOf(own) === names.lastIndexOf(own) ? own : `${own} of ${formatCount(items)}`;
    const found = mapPair(byKey, (runs) => runs.map((run) => run.get(key) ?? []));
    const why = whyNotCompared(found);
    if (why) {
      leftOut.push({ name, why });
      if (!found.before.flat().every(costsNothing))
        obstacles.push(
          `${name} cannot be compared (${why}). Measure again, or name one region with --event.`,
        );
      continue;
    }
    if (regions.every(({ median, bias }) => median < bias)) brief.push(name);
    const values = mapPair(found, (runs) => runs.map(([{ median }]) => median));
    // A run whose batches differ widely was disturbed, and its median may have been too.
    const resolution = Math.max(...regions.map(({ min, median, bias }) => median - min + BIAS_ERROR * bias));
    figures.push(judgeSeries({ name, unit, values, isPartial }, { allowance, resolution }, 1 / all.size));
  }
  const message = `The caliper's bias is larger than ${listSome(brief)}, so no repeats can show a small change there. Give one pass more work.`;
  return {
    figures,
    leftOut,
    obstacles,
    caveats: brief.length > 0 ? [{ code: "caliper-brief", message }] : [],
  };
}

function groupedByKey(regions: Region[]): Map<string, Region[]> {
  return groupBy(regions, ({ items, name }) => `${items} ${name}`);
}

/** `found` has what each run holds under one name and size. */
function whyNotCompared(found: Pair<Region[][]>): string | undefined {
  const runs = both(found).flat();
  if (runs.some(({ length }) => length === 0)) return "not every run has it, with that many items";
  if (differ(runs.flat().map(({ unit }) => unit))) return "some in cycles and some by the timer";
  if (found.after.flat().some(costsNothing))
    return "it now costs nothing, so it may have been optimised away";
  return runs.some(({ length }) => length > 1) ? "several regions have that name" : undefined;
}
