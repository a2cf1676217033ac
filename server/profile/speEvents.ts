// The figures within SPE records, as events that can colour the heat like any recorded one.
//
// Counts and sums add up, so each has a column in every `Cost`, after the recorded events. A rate or a mean does
// not: it shares the column of its count or sum, which ranks code, and works out its own figure from the tally.

import type { ProfileEvent } from "../api/event";
import {
  DATA_SOURCES,
  type Fraction,
  LATENCIES,
  type Latency,
  type Miss,
  MISSES,
  type Ratio,
} from "../api/spe";
import type { Cost } from "../model/cost";
import type { SpeTally } from "../model/speTally";

interface Column {
  name: string;
  /** The records behind it, and what they weigh. */
  measure(tally: SpeTally): Fraction;
  ratio?: Ratio;
  /** Not worth offering where no record has it. */
  isOptional?: boolean;
}

const MISS_NAMES: Record<Miss, string> = {
  l1Miss: "l1-miss",
  llcMiss: "llc-miss",
  tlbMiss: "tlb-miss",
  mispredict: "mispredict",
};

const COLUMNS: Column[] = [
  ...MISSES.map(missColumn),
  ...LATENCIES.map(latencyColumn),
  ...DATA_SOURCES.filter((source) => source !== "unnamed").map((source) => ({
    name: `from-${source.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`,
    measure: (tally: SpeTally) => counted(tally.loadsFrom(source)),
    isOptional: true,
  })),
];

export const SPE_COLUMN_COUNT = COLUMNS.length;

/** Gives a sampled address its tally, and fills its last columns from it. */
export function attachTally(cost: Cost, tally: SpeTally): void {
  const first = cost.samples.length - SPE_COLUMN_COUNT;
  cost.spe = tally;
  COLUMNS.forEach((column, index) => {
    const { amount, records } = column.measure(tally);
    cost.samples[first + index] = records;
    cost.periods[first + index] = amount;
  });
}

/** `total` is the cost of a whole recording that has SPE. */
export function describeSpeEvents(total: Cost): ProfileEvent[] {
  const first = total.samples.length - SPE_COLUMN_COUNT;
  return COLUMNS.flatMap(({ name, ratio, isOptional }, column) => {
    const index = first + column;
    const samples = total.samples[index];
    const event: ProfileEvent = {
      index,
      name,
      shortName: name,
      label: name === MISS_NAMES.l1Miss ? "misses" : name,
      kind: "spe",
      samples,
      isPrecise: true,
      isMostlyPrecise: true,
    };
    if (isOptional && samples === 0) return [];
    return ratio ? [event, { ...event, name: ratio.name, ratio }] : [event];
  });
}

function missColumn(kind: Miss): Column {
  const name = MISS_NAMES[kind];
  return {
    name,
    measure: (tally) => counted(tally.misses(kind).amount),
    ratio: { name: `${name}-rate`, unit: "rate", of: kind },
  };
}

function latencyColumn(kind: Latency): Column {
  const measure = (tally: SpeTally): Fraction => tally.latency(kind);
  const [name, meanName] =
    kind === "total" ? ["latency", "mean-latency"] : [`${kind}-latency`, `mean-${kind}`];
  return { name, measure, ratio: { name: meanName, unit: "cycles", of: kind } };
}

function counted(records: number): Fraction {
  return { amount: records, records };
}
