// Whether the build of a new run is faster than that of the run before it.

import type { Ab, AbChoices } from "../../api/ab";
import type { Launch } from "../../api/measuring";
import type { Prospect } from "../../api/verdict";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { listSome } from "../../base/text";
import type { Side } from "../../measure/ab/experiment";
import type { Contender } from "../../measure/capture/contenders";
import type { Host } from "../../measure/capture/host/host";
import { runPairs } from "../../measure/capture/pairs";
import { keepResult } from "../../measure/runs/measurements";
import { openProfile } from "../../measure/runs/openProfile";
import type { Run } from "../../measure/runs/run";
import type { RunStore } from "../../measure/runs/store";
import type { Profile } from "../../profile/profile";
import { changeOfTimes, isWhole, runBefore } from "../compare/speed";
import { changedAmong, contenderFrom, ownBinariesOf, unreachableAmong } from "./keptBuilds";

/** A copy that takes under this part of its run's CPU time is not doing that run's work. Sampling alone adds far less. */
const LEAST_CPU_SHARE = 1 / 3;
/** The kernel gives a recorded run's CPU time in ticks of 10 ms. */
const LEAST_TELLING_SECONDS = 0.1;

const GENERATED_CODE =
  'Its code is compiled as it runs, so no old build is kept to run again. Keep a copy, and time both with "asmheat ab".';
const SAME_CODE =
  "The code that was sampled is the same, so the cause is its input, the machine, or code with no samples.";

/** Two runs of the same work, one after the other. */
export class Change {
  private constructor(
    private readonly store: RunStore,
    readonly prospect: Prospect,
    private readonly sides?: { runs: Record<Side, Run>; contenders: Record<Side, Contender> },
  ) {}

  /** `launch` is what the run with this id recorded. The code of an imported run came from elsewhere, and is never run. */
  static async upTo(
    store: RunStore,
    { id, launch, against }: { id: string; launch: Launch; against?: string },
    task: Task,
  ): Promise<Change> {
    const after = store.get(id);
    const earlier = against === undefined ? store.list().runs : [store.resolve(against)];
    const before = runBefore(
      after,
      earlier.filter(({ manifest }) => !manifest.isImported),
    );
    if (!before && against !== undefined)
      throw new UserError(
        `${earlier[0].reference} is no finished recording of this command, so there is no verdict.`,
      );
    if (!before || !isWhole(after) || after.manifest.isImported) return new Change(store, { kind: "none" });
    const profiles = [await openProfile(before, {}, task), await openProfile(after, {}, task)];
    try {
      const [old, fresh] = profiles.map(ownBinariesOf);
      const changed = changedAmong(old, fresh);
      const change = changeOfTimes(before, after);
      const reason = profiles.some(ranGeneratedCode)
        ? GENERATED_CODE
        : whyNotRunnable(before, unreachableAmong(old, changed, launch), fresh.length > 0 && old.length > 0);
      if (reason) return new Change(store, { kind: "single", reason, change });
      if (changed.length === 0)
        return new Change(
          store,
          change && change.verdict !== "noise"
            ? { kind: "single", reason: SAME_CODE, change }
            : { kind: "unchanged" },
        );
      const seconds =
        (before.manifest.outcome?.time.wall ?? Infinity) + (after.manifest.outcome?.time.wall ?? Infinity);
      const a = contenderFrom("The kept copy of the old build", old, changed, launch);
      const b = contenderFrom("The kept copy of the new build", fresh, changed, launch);
      return new Change(
        store,
        { kind: "pairs", seconds, change },
        { runs: { a: before, b: after }, contenders: { a, b } },
      );
    } finally {
      for (const profile of profiles) profile.close();
    }
  }

  /** Runs both builds many times. The result is kept with the new run, without the words of the program's that it quotes. */
  async time(host: Host, choices: AbChoices, task: Task): Promise<Ab> {
    if (!this.sides) throw new UserError("There is no earlier build to time this one against.");
    const { runs, contenders } = this.sides;
    const result = await runPairs(host, contenders, choices, task);
    for (const side of ["a", "b"] as const)
      requireSameWork(runs[side], result.time.cpu[side], contenders[side]);
    await keepResult(this.store, runs.b, "pairs", { ...result, problems: [] });
    return result;
  }
}

function ranGeneratedCode({ sampledModules }: Profile): boolean {
  return sampledModules.some(({ recorded }) => recorded.kind === "jit");
}

function whyNotRunnable(before: Run, unreachable: string[], hasOwnCode: boolean): string | undefined {
  if (before.lossProblems().length > 0) return "The run before has lost some of its kept files.";
  if (!hasOwnCode) return "No compiled code of the project's ran, so there is no old build to run again.";
  return unreachable.length > 0
    ? `${listSome(unreachable)} is loaded or started by its path, so its old build cannot be run from a copy.`
    : undefined;
}

function requireSameWork(
  { manifest: { outcome, launch } }: Run,
  seconds: number,
  { label }: Contender,
): void {
  const recorded = (outcome?.time.user ?? 0) + (outcome?.time.system ?? 0);
  if (launch?.isTimed || recorded < LEAST_TELLING_SECONDS || seconds >= LEAST_CPU_SHARE * recorded) return;
  throw new UserError(
    `${label} did far less work than its profiled run, so there is no verdict. ` +
      "The program may look for files beside itself, or keep results from one run to the next.",
  );
}
