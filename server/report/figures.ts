// What an event shows for a piece of code: a share of some whole, or for SPE's ratios a rate or a mean.

import { ENOUGH_SAMPLES, formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { fractionOf, quotientOf } from "../api/spe";
import { sumBy } from "../base/collections";
import { formatShare } from "../base/text";
import type { Cost } from "../model/cost";
import { heatScale } from "./heat";

/** A function that gives the heat level of each of `items`' costs. Among a handful of samples, none is hot. */
export function heatBy(event: ProfileEvent, items: { cost: Cost }[]): (cost: Cost) => number {
  const levelOf = heatScale(items.map(({ cost }) => weightOf(event, cost)));
  // An estimate's samples are fractions.
  const samples = Math.round(sumBy(items, ({ cost }) => cost.samples[event.index]));
  const highest = samples < ENOUGH_SAMPLES ? 1 : Infinity;
  return (cost) => Math.min(levelOf(weightOf(event, cost)), highest);
}

export function formatFigure(event: ProfileEvent, cost: Cost, whole: Cost, decimals?: number): string {
  if (!event.ratio) return formatPart(cost, whole, event.index, decimals);
  const value = weightOf(event, cost);
  return event.ratio.unit === "rate" ? formatShare(value, decimals) : `${formatCycles(value)}cy`;
}

/** What `formatFigure`'s figures are called. */
export function figureName({ ratio, label }: ProfileEvent): string {
  return ratio?.name ?? label;
}

export function formatCycles(mean: number): string {
  return mean.toFixed(mean < 100 ? 1 : 0);
}

function weightOf({ ratio, index }: ProfileEvent, cost: Cost): number {
  if (!ratio) return cost.periods[index];
  return cost.spe ? quotientOf(fractionOf(ratio, cost.spe.counts())) : 0;
}
