// Compares what the user names, each side with its repeats, and judges whether the change should fail a build.

import { both, type Diff, mapPair, type Pair } from "../api/comparison";
import { DEFAULT_ALLOWANCE } from "../api/constants";
import type { SearchPaths } from "../api/opening";
import { UserError } from "../base/errors";
import type { Task } from "../base/task";
import { isSameFunction } from "./compare/calls";
import { Comparison, type ComparisonOptions } from "./compare/comparison";
import { leftOutProblems } from "./compare/counters";
import { functionTitle } from "./compare/functions";
import { gateOf } from "./compare/gate";
import { isSampled } from "./compare/measure";
import { openSide } from "./compare/operands";
import { ProfileComparison } from "./compare/profileComparison";
import type { MeasuredRun, Sides } from "./compare/sides";
import {
  isTotal,
  subjectsOfCalls,
  subjectsOfFunction,
  subjectsOfRecordings,
  subjectsOfTotals,
} from "./compare/subjects";
import { compareTotals, describeTotals, type JudgedTotals } from "./compare/totals";
import { Sources } from "./sources/sources";

interface DiffOptions extends ComparisonOptions, SearchPaths {
  /** Compares only this function, with its inlined copies. */
  function?: string;
  /** In percent. With one, the result has a gate. */
  threshold?: number;
}

/** Each name is a recording, a kept or exported run, or the JSON of `stat`, `calls` or `caliper`. */
export async function diff(names: Pair<string[]>, options: DiffOptions, task: Task = {}): Promise<Diff> {
  const opened = {
    before: await openSide(names.before, options, task),
    after: await openSide(names.after, options, task),
  };
  const sides = mapPair(opened, (runs) => runs.filter((run) => "profile" in run));
  const profiles = both(sides).flatMap((runs) => runs.map(({ profile }) => profile));
  const areRecorded = profiles.length === both(opened).flat().length;
  // A program that only sleeps has no samples, but still has times.
  const needsSamples =
    profiles.every(({ total }) => total.sampleCount > 0) ||
    profiles.some(({ outcome }) => outcome.time.wall === null) ||
    options.function !== undefined;
  return areRecorded && needsSamples ? diffProfiles(sides, options) : diffTotals(opened, options);
}

export async function diffProfiles(sides: Sides, options: DiffOptions): Promise<Diff> {
  const { event, function: query, threshold } = options;
  const namesTotal =
    event !== undefined &&
    query === undefined &&
    !isSampled(sides, event) &&
    isTotal(compareTotals(sides, { allowance: DEFAULT_ALLOWANCE }), event);
  const comparison = await Comparison.of(sides, { ...options, event: namesTotal ? undefined : event });
  const focus = query === undefined ? undefined : comparison.focus(query);
  const subjects = focus
    ? subjectsOfFunction(comparison, focus, functionTitle(focus))
    : subjectsOfRecordings(comparison, event);
  const flaws = { cuts: comparison.totals.cuts, caveats: comparison.caveats };
  return {
    gate: threshold === undefined ? undefined : gateOf(subjects, threshold, flaws),
    report: await new ProfileComparison(comparison, new Sources(sides.after[0].open)).report({ focus }),
  };
}

function diffTotals(
  sides: Pair<MeasuredRun[]>,
  { event, function: query, threshold, allowance }: DiffOptions,
): Diff {
  const totals = compareTotals(sides, { allowance: allowance ?? DEFAULT_ALLOWANCE });
  requireShared(sides, totals);
  if (query !== undefined && !(totals.calls && isSameFunction(totals.calls.function, query)))
    throw new UserError(
      `These runs have no samples or calls of "${query}". For one function, compare two recordings, or two results of "calls".`,
    );
  const subjects =
    query !== undefined && event === undefined
      ? subjectsOfCalls(totals)
      : subjectsOfTotals(sides, totals, event);
  return {
    gate: threshold === undefined ? undefined : gateOf(subjects, threshold, totals),
    totals: describeTotals(sides, totals, subjects.figures),
  };
}

function requireShared(
  sides: Pair<MeasuredRun[]>,
  { times, counters, ratios, calls, regions, leftOut }: JudgedTotals,
): void {
  if ((times.wall ?? calls) || counters.length + ratios.length + regions.length > 0) return;
  const labels = both(sides).map(([{ label }]) => label);
  const causes = leftOutProblems(leftOut).map(({ message }) => ` ${message}`);
  throw new UserError(
    `${labels.join(" and ")} measure nothing alike.${causes.join("")} ` +
      'Compare two recordings, two results of "stat" with the same events, two of "calls" on one function, or two of "caliper".',
  );
}
