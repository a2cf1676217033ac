// How each kept run compares with the one before it. It goes by the pairs that timed the two builds, or else by the runs' own
// times, so that no recording is read.

import { DEFAULT_ALLOWANCE } from "../../api/constants";
import type { SpeedChange } from "../../api/runs";
import { groupBy } from "../../base/collections";
import { pairsOf } from "../../measure/runs/measurements";
import type { Run } from "../../measure/runs/run";
import type { MeasuredRun } from "./sides";
import { compareTimes, ownWallOf, wasOverloaded } from "./times";

const BY_PAIRS = { faster: "better", slower: "worse", same: "noise" } as const;

/** By id, for runs that are given newest first. A run has none if the two cannot tell. */
export function speedChanges(runs: Run[]): Record<string, SpeedChange | undefined> {
  const series = groupBy(runs.filter(isWhole), workOf);
  return Object.fromEntries(
    [...series.values()].flatMap((same) =>
      same.map((run, index) => [run.id, changeOf(same.at(index + 1), run)]),
    ),
  );
}

/** The newest earlier run of the same work, from those of the store. */
export function runBefore(run: Run, all: Run[]): Run | undefined {
  const isEarlier = ({ manifest }: Run): boolean => manifest.time < run.manifest.time;
  return all.find(
    (other) => isEarlier(other) && isWhole(other) && other.hasRecording && workOf(other) === workOf(run),
  );
}

function workOf({ manifest: { project, host, command, launch } }: Run): string {
  return JSON.stringify([project, host, command, launch?.environment, launch?.cwd]);
}

/** A run that crashed or was stopped did less work, and is no faster for it. */
export function isWhole({ manifest: { outcome } }: Run): boolean {
  return outcome?.ending?.kind === "exited" && outcome.ending.status === 0;
}

function changeOf(before: Run | undefined, after: Run): SpeedChange | undefined {
  const pairs = pairsOf(after);
  if (!pairs) return before && changeOfTimes(before, after);
  const { verdict, ratio } = pairs;
  return verdict === "inconclusive"
    ? undefined
    : { verdict: BY_PAIRS[verdict], factor: Math.max(ratio.value, 1 / ratio.value) };
}

export function changeOfTimes(before: Run, after: Run): SpeedChange | undefined {
  if (before.manifest.launch?.isTimed || after.manifest.launch?.isTimed) return undefined;
  const sideOf = ({ id, manifest: { outcome } }: Run): MeasuredRun[] => [
    { label: id, recorded: outcome ? { outcome } : undefined },
  ];
  const sides = { before: sideOf(before), after: sideOf(after) };
  if (wasOverloaded(sides)) return undefined;
  const change = ownWallOf(compareTimes(sides, { allowance: DEFAULT_ALLOWANCE }))?.change;
  if (!change || change.verdict === "unknown" || change.verdict === "changed") return undefined;
  const factor = Math.max(change.before / change.after, change.after / change.before);
  return Number.isFinite(factor) ? { verdict: change.verdict, factor } : undefined;
}
