// Opens whatever a user may name as a recording.

import type { OpenOptions, Narrowing } from "../../api/opening";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { Profile } from "../../profile/profile";
import { findRun } from "./find";
import { Run } from "./run";

/** `given` is a run, or what `findRun` takes: a perf.data, an exported file, or a run's id, name or folder. */
export async function openProfile(
  given: string | Run,
  options: OpenOptions = {},
  task: Task = {},
): Promise<Profile> {
  const source =
    typeof given === "string" ? ((await findRun(given, { needsRecording: true }, task)) ?? given) : given;
  const profile = await (typeof source === "string"
    ? Profile.read(source, options, task)
    : readRun(source, options, task));
  await profile.fetchDebugFiles(task);
  if (task.signal?.aborted) profile.close();
  task.signal?.throwIfAborted();
  return profile;
}

/** Reads the recording again: keeping every thread's counts apart would cost memory that few runs need. */
export async function openNarrowed(profile: Profile, choice: Narrowing, task: Task): Promise<Profile> {
  const { origin, run, recording } = profile;
  const narrowed = await openProfile(origin.path, { ...origin, choice }, task);
  if (run || narrowed.recording.modifiedMs === recording.modifiedMs) return narrowed;
  throw new UserError(`${recording.path} has changed since it was opened. Open it again.`, {
    kind: "reopen",
  });
}

async function readRun(run: Run, options: OpenOptions, task: Task): Promise<Profile> {
  const file = run.requireRecording();
  const notes = [...run.contents().problems, ...run.lossProblems()];
  const profile = await Profile.read(file, { ...options, notes }, task, run.binaries());
  profile.belongTo(run);
  return profile;
}

/** Undefined for a plain perf.data. */
export function runOf({ run }: Profile): Run | undefined {
  return run instanceof Run ? run : undefined;
}
