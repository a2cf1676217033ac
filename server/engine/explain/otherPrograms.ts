// A run may start programs that are not the user's, such as a compressor at the end of a pipe. What limits their code is
// of no use to the user, so each is one answer.

import { groupBy, sumBy } from "../../base/collections";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { type Candidate, LEAST_SHARE } from "./candidate";

/** The kernel keeps this much of a program's name. */
const NAME_LENGTH = 15;

/** The user's own programs are told by their debug info. With none that has it, nothing changes. */
export function withOtherPrograms(profile: Profile, candidates: Candidate[]): Candidate[] {
  const { recording, modules } = profile;
  const processes = groupBy(recording.threads, ({ processName }) => processName);
  const total = sumBy(recording.threads, ({ samples }) => samples);
  const shareOf = (module: ProfiledModule): number =>
    sumBy(processes.get(nameOf(module)) ?? [], ({ samples }) => samples) / total;
  const programs =
    processes.size > 1 && profile.total.hasEnough(profile.mainEvent.index)
      ? modules.filter((module) => shareOf(module) > 0)
      : [];
  const others = programs.filter((module) => shareOf(module) >= LEAST_SHARE && !module.binary?.hasDebugInfo);
  if (others.length === 0 || !programs.some(({ binary }) => binary?.hasDebugInfo)) return candidates;
  const answers = others.map((module): Candidate => ({
    limit: { cause: "library", family: "program", routine: module.name },
    certainty: "measured",
    share: shareOf(module),
  }));
  // Code with no debug info may be a library of the other program, whose time is already counted.
  return [
    ...candidates.filter(({ place }) => place?.host.module.binary?.hasDebugInfo && !place.isCallee),
    ...answers,
  ];
}

function nameOf({ name }: ProfiledModule): string {
  return name.slice(0, NAME_LENGTH);
}
