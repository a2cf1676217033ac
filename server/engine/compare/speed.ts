// How each kept run compares with the one before it. It goes by their times alone, so that no recording is read.

import { DEFAULT_ALLOWANCE } from "../../api/constants";
import type { RunSummary, SpeedChange } from "../../api/runs";
import { groupBy } from "../../base/collections";
import type { MeasuredRun } from "./sides";
import { compareTimes, ownWallOf, wasOverloaded } from "./times";

/** By id, for runs that are given newest first. A run has none if the two cannot tell. */
export function speedChanges(runs: RunSummary[]): Record<string, SpeedChange | undefined> {
  const series = groupBy(runs.filter(isWhole), ({ project, host, command }) =>
    JSON.stringify([project, host, command]),
  );
  return Object.fromEntries(
    [...series.values()].flatMap((same) =>
      same.slice(0, -1).map((run, index) => [run.id, changeOf(same[index + 1], run)]),
    ),
  );
}

/** A run that crashed or was stopped did less work, and is no faster for it. */
function isWhole({ outcome }: RunSummary): boolean {
  return outcome?.ending?.kind === "exited" && outcome.ending.status === 0;
}

function changeOf(before: RunSummary, after: RunSummary): SpeedChange | undefined {
  const sideOf = ({ id, outcome }: RunSummary): MeasuredRun[] => [
    { label: id, recorded: outcome ? { outcome } : undefined },
  ];
  const sides = { before: sideOf(before), after: sideOf(after) };
  if (wasOverloaded(sides)) return undefined;
  const change = ownWallOf(compareTimes(sides, { allowance: DEFAULT_ALLOWANCE }))?.change;
  if (!change || change.verdict === "unknown" || change.verdict === "changed") return undefined;
  const factor = Math.max(change.before / change.after, change.after / change.before);
  return Number.isFinite(factor) ? { verdict: change.verdict, factor } : undefined;
}
