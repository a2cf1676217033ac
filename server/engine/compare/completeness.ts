// Whether a run holds the program's whole work. One that crashed, failed or was stopped is cheap without being
// better. So is one that was watched for a set time, since faster code then does more work at the same cost.

import type { Ending } from "../../api/outcome";
import type { Problem } from "../../base/problem";
import { runOf } from "../../measure/runs/openProfile";
import { runsForFixedTime } from "../../profile/harness";
import type { Profile } from "../../profile/profile";

const INCOMPLETE_RUN = "incomplete-run";
export const FIXED_DURATION = "fixed-duration";
const FAILURES = ["program-crashed", "program-failed"];
const LOST_ENDS = ["truncated", "unfinished", "size-cap"];
const LOST = "lost-samples";
const UNDERCOUNTS = [LOST, "throttled", "damaged-samples", "narrowed"];
/** Any figure of such a recording may be wrong. */
const DAMAGES = ["damaged-header", "damaged-times"];
const STOPS = {
  user: "It was stopped before the program ended.",
  "size-cap": "It was stopped at its size cap.",
  "lost-link": "It was stopped when the connection to its host was lost.",
};

/** Why a recording is not of the whole work. Undefined if it is, as far as anything tells. */
export function cutOfRecording(label: string, profile: Profile): Problem | undefined {
  const { problems, outcome, recording } = profile;
  const run = runOf(profile);
  const problem = problems.find(({ code }) => [...FAILURES, ...LOST_ENDS, ...DAMAGES].includes(code));
  if (problem) return incomplete(label, problem.message);
  const isTimed = run?.manifest.launch?.isTimed === true || recording.setup?.isAttached === true;
  const cut = outcome.ending ? cutOfEnding(label, outcome.ending) : isTimed ? timed(label) : undefined;
  return cut ?? (runsForFixedTime(profile) ? ofHarness(label) : undefined);
}

/** The same, for a result of `stat` or `calls`. */
export function cutOfResult(label: string, problems: Problem[], isTimed: boolean): Problem | undefined {
  const failure = problems.find(({ code }) => FAILURES.includes(code));
  if (failure) return incomplete(label, failure.message);
  return isTimed || problems.some(({ code }) => LOST_ENDS.includes(code)) ? timed(label) : undefined;
}

/**
 * A rate, such as the cost of one call, needs no fixed amount of work. Runs that were all watched for a while
 * can be compared in it, but not such a run with a whole one, which has phases that it lacks.
 */
export function spoilRates(cuts: (Problem | undefined)[]): boolean {
  return !cuts.every((cut) => cut === undefined) && !cuts.every((cut) => cut?.code === FIXED_DURATION);
}

export function isUndercount(code: string): boolean {
  return UNDERCOUNTS.includes(code);
}

/** The samples that a run may lack, over those that it has. Infinite if nothing sets a limit. */
export function missingShare(profile: Profile): number {
  const causes = profile.problems.map(({ code }) => code).filter(isUndercount);
  if (causes.length === 0) return 0;
  const { recording, total } = profile;
  if (causes.every((code) => code === LOST) && recording.lostSamples)
    return recording.lostSamples / total.sampleCount;
  // Nothing counts the other losses, but the run's CPU time says how many samples there should be.
  const { user, system } = profile.outcome.time;
  const sampled = sampledSeconds(profile);
  if (user === null || system === null || !sampled) return Infinity;
  const excludesKernel = recording.setup?.events.at(profile.mainEvent.index)?.excludesKernel;
  return Math.max(0, (excludesKernel ? user : user + system) / sampled - 1);
}

/** The CPU time that the samples stand for. Undefined unless they were taken at a steady rate. */
function sampledSeconds({ mainEvent, recording, total }: Profile): number | undefined {
  const { index, kind, parts, samples } = mainEvent;
  const frequency = recording.setup?.events.at(parts?.[0] ?? index)?.frequency;
  if (kind === "timer" && !frequency) return total.periods[index] / 1e9;
  return frequency && (kind === "timer" || kind === "cycles") ? samples / frequency : undefined;
}

function cutOfEnding(label: string, ending: Ending): Problem | undefined {
  switch (ending.kind) {
    case "exited":
      return ending.status === 0
        ? undefined
        : incomplete(label, `The program exited with status ${ending.status}.`);
    case "killed":
      return incomplete(label, `The program crashed or was killed (${ending.signal}).`);
    case "stopped":
      return ending.by === "duration" ? timed(label) : incomplete(label, STOPS[ending.by]);
    case "attached":
      return timed(label);
  }
}

function incomplete(label: string, cause: string): Problem {
  return { code: INCOMPLETE_RUN, message: `${label} may hold only part of the work. ${cause}` };
}

function timed(label: string): Problem {
  const message =
    `${label} was measured for a while, and not for a set amount of work, so its costs do not tell whether the code is faster. ` +
    "Give the program a fixed amount of work, and let it finish.";
  return { code: FIXED_DURATION, message };
}

function ofHarness(label: string): Problem {
  const message =
    `${label} is of a benchmark, which runs for a fixed time, so its costs do not tell whether the code is faster. ` +
    'Run Again, "asmheat record --verdict" and "asmheat ab" compare benchmarks by their time for an iteration.';
  return { code: FIXED_DURATION, message };
}
