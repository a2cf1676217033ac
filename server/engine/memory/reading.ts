// What the passes over a profile's accesses share.

import type { Task } from "../../base/task";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { Rereader } from "../../read/perf/rereader";

export function readAccesses<T>(
  profile: Profile,
  task: Task,
  work: (reader: Rereader) => Promise<T>,
): Promise<T> {
  const { recording, origin, runtime } = profile;
  return Rereader.use({ recording, choice: origin.choice, generated: runtime?.jit }, task, work);
}

/** By the index that the recording gives them. */
export function modulesByIndex({ modules }: Profile): Map<number, ProfiledModule> {
  return new Map(modules.map((module) => [module.recorded.index, module]));
}
