// Compares counters by Welch's test over their repeated runs, and names each one that cannot be compared.

import { both, type Figure, mapPair, type Pair } from "../../api/comparison";
import { groupBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { NANOSECONDS } from "../../base/timeUnits";
import { judgeSeries, type Series } from "./figure";
import { differ } from "./machines";
import { measureName, TIME } from "./measure";
import { type Counted, isUserOnly } from "./results";

export const WALL_COUNTER = "duration_time";
/** A difference of a few is chance, even if every repeat agrees. */
export const SMALL_COUNT = 10;
/** These count the work itself, which a busy machine hardly changes. */
const STEADY = /^(instructions|inst_retired|branches|branch-instructions|br_retired|(page|minor)-faults)\b/i;
const STEADY_ALLOWANCE = 0.02;
/** Wall and CPU time decide the verdict, so other counters must not blunt their test. */
const CLOCK_WEIGHT = 1 / 2;
const CLOCK = /^(elapsed|wall|duration|user_time|system_time)/;
/** The kernel counts these, so they mean the same on any CPU. */
const PORTABLE = /^((page|minor|major)-faults|context-switches|cpu-migrations)/;
const ABSENCES: Partial<Record<string, string>> = {
  "not-supported": "not supported",
  "not-counted": "not counted",
  unconfirmed: "perhaps not supported",
};

export interface LeftOut {
  name: string;
  /** Such as "not supported in a.json". */
  why: string;
}

type Counter = Counted["counters"][number];

/** `allowance` is for those that follow the machine's load, such as time and misses. */
export function compareCounters(
  sides: Pair<Counted[]>,
  allowance: number,
): { figures: Figure[]; leftOut: LeftOut[] } {
  const runs = both(sides).flat();
  const names = [...new Set(runs.flatMap(({ counters }) => counters.map(({ name }) => name)))];
  const found = names.map((name) => ({ name, why: whyNotCompared(name, runs) }));
  const shared = found.filter(({ why }) => why === undefined).map(({ name }) => seriesOf(name, sides));
  return {
    figures: shared.map((series) => {
      const tolerance = {
        allowance: STEADY.test(series.name) ? Math.min(allowance, STEADY_ALLOWANCE) : allowance,
        resolution: series.unit === "" ? SMALL_COUNT : 0,
      };
      return judgeSeries(series, tolerance, isClock(series.name) ? CLOCK_WEIGHT : 1 / shared.length);
    }),
    leftOut: found.flatMap(({ name, why }) => (why === undefined ? [] : { name, why })),
  };
}

/** One problem for each cause. */
export function leftOutProblems(leftOut: LeftOut[]): Problem[] {
  return [...groupBy(leftOut, ({ why }) => why)].map(([why, alike]) => ({
    code: "not-compared",
    message: `Not compared: ${alike.map(({ name }) => name).join(", ")} (${why}).`,
  }));
}

/** Without the kernel's part a count is lower, whatever the code does. */
export function differInScope(runs: Counted[]): boolean {
  return differ(runs.map((run) => run.problems && String(isUserOnly(run))));
}

/** Such as "in a.json", or "in any run". */
export function inRuns(some: Counted[], all: Counted[]): string {
  return some.length === all.length ? "in any run" : `in ${some.map(({ label }) => label).join(", ")}`;
}

function whyNotCompared(name: string, runs: Counted[]): string | undefined {
  const lacking = runs.filter((run) => valuesOf(counterIn(run, name)).length === 0);
  if (lacking.length > 0) {
    const absences = new Set(lacking.map((run) => absenceOf(counterIn(run, name))));
    return `${[...absences].join(" or ")} ${inRuns(lacking, runs)}`;
  }
  const units = runs.map((run) => counterIn(run, name)?.unit ?? "");
  if (differ(units) && !units.every((unit) => NANOSECONDS[unit])) return "counted in different units";
  const isAcross = differ(runs.map(({ architecture }) => architecture));
  return isAcross && !isClock(name) && !PORTABLE.test(name)
    ? "not alike on different architectures"
    : undefined;
}

function seriesOf(name: string, sides: Pair<Counted[]>): Series {
  const runs = both(sides).flat();
  const unit = counterIn(runs[0], name)?.unit ?? "";
  const values = mapPair(sides, (list) =>
    list.flatMap((run) => {
      const counter = counterIn(run, name);
      const scale = (NANOSECONDS[counter?.unit ?? ""] ?? 1) / (NANOSECONDS[unit] ?? 1);
      return valuesOf(counter).map((value) => value * scale);
    }),
  );
  const isPartial = runs.some(({ cut }) => cut) || (!isClock(name) && differInScope(runs));
  return { name, unit, values, isPartial };
}

function counterIn({ counters }: Counted, name: string): Counter | undefined {
  return counters.find((counter) => counter.name === name);
}

/** Empty if it was not counted: what the machine lacks is no zero. */
function valuesOf(counter: Counter | undefined): number[] {
  if (!counter || (counter.status ?? "counted") !== "counted") return [];
  // Some versions of perf print the time that passed as zero.
  if (counter.name === WALL_COUNTER && counter.mean === 0) return [];
  return counter.runs.length === 0 && typeof counter.mean === "number" ? [counter.mean] : counter.runs;
}

function absenceOf(counter: Counter | undefined): string {
  return counter ? (ABSENCES[counter.status ?? ""] ?? "no value") : "not asked for";
}

function isClock(name: string): boolean {
  return measureName(name) === TIME || CLOCK.test(name);
}
