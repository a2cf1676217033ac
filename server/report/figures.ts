// What an event shows for a piece of code: a share of some whole, or for SPE's ratios a rate or a mean.

import { type Counts, ENOUGH_SAMPLES, formatPart, hasEnough } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { fractionOf, quotientOf } from "../api/spe";
import { sumBy } from "../base/collections";
import { formatShare } from "../base/text";
import { heatScale } from "./heat";
import { count, quotient } from "./page/amounts";
import type { Amount } from "./page/model";

/** A function that gives the heat level of each of `items`' counts. Among a handful of samples, none is hot. */
export function heatBy(event: ProfileEvent, items: { counts: Counts }[]): (counts: Counts) => number {
  const levelOf = heatScale(items.map(({ counts }) => weightOf(event, counts)));
  // An estimate's samples are fractions.
  const samples = Math.round(sumBy(items, ({ counts }) => counts.samples[event.index]));
  const highest = samples < ENOUGH_SAMPLES ? 1 : Infinity;
  return (counts) => Math.min(levelOf(weightOf(event, counts)), highest);
}

export function formatFigure(event: ProfileEvent, counts: Counts, whole: Counts, decimals?: number): string {
  if (!event.ratio) return formatPart(counts, whole, event.index, decimals);
  const value = weightOf(event, counts);
  return event.ratio.unit === "rate" ? formatShare(value, decimals) : `${formatCycles(value)}cy`;
}

/** A function that gives `formatFigure`'s figures as numbers. Too few samples have none. `scope` says what the counts take in. */
export function figureAmounts(
  event: ProfileEvent,
  whole: Counts,
  scope = "",
): (counts: Counts) => Amount | undefined {
  const { ratio, label, index } = event;
  const total = count(whole.periods[index], `${label}, period in all`);
  return ({ periods, spe }) => {
    if (!ratio)
      return hasEnough(whole, index)
        ? quotient(count(periods[index], `${label}, period ${scope}`.trim()), total)
        : undefined;
    if (!spe) return undefined;
    const { amount, records } = fractionOf(ratio, spe);
    const [sum, over] = [count(amount, `${ratio.name}, sum`), count(records, `${ratio.name}, records`)];
    return quotient(sum, over, ratio.unit === "rate" ? "share" : "decimal");
  };
}

/** An estimate starts with "~" where it reads otherwise than what was measured. It is no wider, to fit a gutter. */
export function markEstimate(figure: string, measured: string): string {
  return figure === measured ? figure : `~${figure.replace(/^100\.0+/, "100").replace(/^<0\.0?1/, "0")}`;
}

/** What `formatFigure`'s figures are called. */
export function figureName({ ratio, label, isSynthetic }: ProfileEvent): string {
  return ratio ? `${isSynthetic ? "synthetic " : ""}${ratio.name}` : label;
}

export function formatCycles(mean: number): string {
  return mean.toFixed(mean < 100 ? 1 : 0);
}

/** The events, and then `extra` unless it is one of them. */
export function withEvent(events: ProfileEvent[], extra: ProfileEvent): ProfileEvent[] {
  return events.some(({ name }) => name === extra.name) ? events : [...events, extra];
}

function weightOf({ ratio, index }: ProfileEvent, { periods, spe }: Counts): number {
  if (!ratio) return periods[index];
  return spe ? quotientOf(fractionOf(ratio, spe)) : 0;
}
