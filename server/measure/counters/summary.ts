// From the rows of each run to counters, ratios and top-down.

import type { Counter, CounterRatio, StatResult, TopDown } from "../../api/counters";
import { meanOf, sumBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { formatShare, listSome } from "../../base/text";
import { type CountedEvent, isNeverZero, needsKernel } from "./events";
import type { RatioRule } from "./ratios";
import { plainEvent, type EventSelection } from "./selection";
import { type Reading, readingOf, type StatLine } from "./statLines";
import { CYCLES, type Per } from "./topDown";
import { verdictOf } from "./verdict";

/** The events that perf was given at once, and the rows of each run with them. */
export interface Pass {
  events: CountedEvent[];
  runs: StatLine[][];
}

interface Pmu {
  /** The codes that an Arm PMU says it has. */
  armEvents: number[];
  hasSpe: boolean;
}

type Summary = Pick<StatResult, "counters" | "ratios" | "topDown" | "problems">;

/** An event's value in each run of a pass, or undefined where it has none. */
type Series = (number | undefined)[];

export function summarize(selection: EventSelection, passes: Pass[], pmu: Pmu): Summary {
  const tally = new Tally(passes);
  const counters = new Map(selection.events.map((event) => [event, tally.counterOf(event, pmu)]));
  const isCounted = (event: CountedEvent | undefined): event is CountedEvent =>
    event !== undefined && counters.get(event)?.status === "counted";
  const possible = selection.ratios.filter(
    (rule) => isCounted(rule.numerator) && isCounted(rule.denominator),
  );
  const per: Per = (name, wholeName = CYCLES) => {
    const [part, whole] = [plainEvent(selection.events, name), plainEvent(selection.events, wholeName)];
    // V3 has every event of its formulas, so one that is zero, beside a whole that is not, is a true zero.
    const isKnown =
      part &&
      (isCounted(part) || (counters.get(part)?.status === "unconfirmed" && wholeName.startsWith("STALL")));
    return isKnown && isCounted(whole) ? ratioOfSums(tally.pairs(part, whole)) : NaN;
  };
  const apart = possible.filter((rule) => !tally.passWith(rule.numerator, rule.denominator));
  return {
    counters: [...counters.values()],
    ratios: possible.flatMap((rule) => ratioOf(rule, tally.pairs(rule.numerator, rule.denominator))),
    topDown: topDownOf(selection, per, pmu),
    problems: problemsOf(
      [...counters.values()],
      apart,
      selection.events.some((event) => tally.isUserOnly(event)),
    ),
  };
}

class Tally {
  constructor(private readonly passes: Pass[]) {}

  passWith(...wanted: CountedEvent[]): Pass | undefined {
    return this.passes.find(({ events }) => wanted.every((event) => events.includes(event)));
  }

  isUserOnly(event: CountedEvent): boolean {
    return this.readings(event, this.passWith(event)).some((reading) => reading?.isUserOnly);
  }

  /** An event that is in several passes is reported from the first, so that every counter has as many runs. */
  counterOf(event: CountedEvent, { armEvents }: Pmu): Counter {
    const pass = this.passWith(event);
    const readings = this.readings(event, pass).filter((reading) => reading !== undefined);
    const counted = readings.filter(({ value }) => typeof value === "number");
    const runs = this.series(event, pass).filter((value) => value !== undefined);
    const none = {
      name: event.name,
      mean: null,
      rsd: null,
      min: null,
      runs: [],
      unit: readings.at(0)?.unit ?? "",
      coverage: null,
    };
    if (runs.length === 0) {
      const wasTried = pass?.runs.length === 0 || readings.some(({ value }) => value === "not-counted");
      return { ...none, status: wasTried ? "not-counted" : "not-supported" };
    }
    if (needsKernel(event) && (this.isUserOnly(event) || /^[^k]*u[^k]*$/.test(event.modifiers)))
      return { ...none, status: "not-counted" };
    // Arm's driver takes any raw code, and one that the core lacks, or a hypervisor filters, just stays at zero.
    const isUndeclared = event.armCode !== undefined && !armEvents.includes(event.armCode);
    if ((isUndeclared || isNeverZero(event)) && runs.every((value) => value === 0))
      return { ...none, status: "unconfirmed" };
    const coverage = Math.min(...counted.map((reading) => reading.coverage));
    return {
      ...none,
      status: "counted",
      mean: meanOf(runs),
      rsd: rsdOf(runs),
      min: Math.min(...runs),
      runs,
      coverage,
    };
  }

  /** The two values of each run that has both. */
  pairs(part: CountedEvent, whole: CountedEvent): [number, number][] {
    const pass = this.passWith(part, whole);
    const wholes = this.series(whole, pass);
    return this.series(part, pass).flatMap((value, run) => {
      const other = wholes[run];
      return value === undefined || other === undefined ? [] : [[value, other]];
    });
  }

  private series(event: CountedEvent, pass: Pass | undefined): Series {
    return this.readings(event, pass).map((reading) =>
      typeof reading?.value === "number" ? reading.value : undefined,
    );
  }

  private readings({ spec = "" }: CountedEvent, pass: Pass | undefined): (Reading | undefined)[] {
    return pass?.runs.map((rows) => readingOf(spec, rows)) ?? [];
  }
}

/** The sample standard deviation, in percent of the mean. */
function rsdOf(values: number[]): number | null {
  if (values.length < 2) return null;
  const mean = meanOf(values);
  const variance = sumBy(values, (value) => (value - mean) ** 2) / (values.length - 1);
  return variance === 0 ? 0 : (100 * Math.sqrt(variance)) / mean;
}

function ratioOfSums(pairs: [number, number][]): number {
  return sumBy(pairs, ([part]) => part) / sumBy(pairs, ([, whole]) => whole);
}

function ratioOf(
  { name, unit, scale, numerator, denominator }: RatioRule,
  pairs: [number, number][],
): CounterRatio[] {
  const value = scale * ratioOfSums(pairs);
  if (!Number.isFinite(value)) return [];
  const runs = pairs.map(([part, whole]) => (scale * part) / whole).filter(Number.isFinite);
  return [
    { name, numerator: numerator.name, denominator: denominator.name, unit, value, rsd: rsdOf(runs), runs },
  ];
}

function topDownOf({ topDown }: EventSelection, per: Per, { hasSpe }: Pmu): TopDown | null {
  if (!topDown) return null;
  const metrics = topDown.formulas.map((formula) => {
    const { name, title, depth, of } = formula;
    const percent = 100 * formula.share(per);
    return { name, title, depth, of, percent: Number.isFinite(percent) ? percent : null };
  });
  return { core: topDown.core, metrics, verdict: verdictOf(metrics, per, hasSpe) };
}

function problemsOf(counters: Counter[], apart: RatioRule[], isUserOnly: boolean): Problem[] {
  const problems: Problem[] = [];
  const note = (code: string, items: string[], say: (list: string) => string): void => {
    if (items.length > 0) problems.push({ code, message: say(listSome(items)) });
  };
  note(
    "multiplexed",
    counters.flatMap(({ name, coverage }) =>
      coverage !== null && coverage < 1 ? [`${name} (${formatShare(coverage)})`] : [],
    ),
    (list) =>
      `These were multiplexed: counted for only part of a run, and scaled up as estimates: ${list}. ` +
      "Stop other users of the counters, or ask for smaller groups (--counters).",
  );
  note(
    "unconfirmed",
    counters.filter(({ status }) => status === "unconfirmed").map(({ name }) => name),
    (list) =>
      `These read zero, as an event that the PMU lacks also does, so they may not be supported: ${list}.`,
  );
  note(
    "ratio-apart",
    apart.map(({ numerator, denominator }) => `${numerator.name} over ${denominator.name}`),
    (list) =>
      `There are too few counters to count both sides of these ratios at once, so they are left out: ${list}.`,
  );
  if (isUserOnly) {
    const message =
      "Only user space was counted, so context switches and migrations cannot be. " +
      "For the kernel's share too, use sudo (--sudo, or a target's \"sudo\").";
    problems.push({ code: "user-space-only", message });
  }
  return problems;
}
