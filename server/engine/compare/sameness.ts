// What is known to be the same in several runs: the command, and the code.

import path from "node:path";
import { both } from "../../api/comparison";
import { withoutSecrets } from "../../base/secrets";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { differ, machineGap } from "./machines";
import type { ComparedRun, Sides } from "./sides";

/** A library with less of the samples may be missing from another run by chance. */
const NOTABLE_SHARE = 0.02;

/** The same code, command and machine. The input may still have changed. */
export function isSameWork(sides: Sides): boolean {
  const [first, ...others] = both(sides).flat();
  return (
    [first, ...others].every((run) => argumentsOf(run) !== undefined) &&
    isSameLaunch(sides) &&
    others.every(({ profile }) => isSameProgram(first.profile, profile))
  );
}

/** Nothing but the code is known to differ. */
export function isSameLaunch(sides: Sides): boolean {
  const runs = both(sides).flat();
  return (
    !machineGap(sides) &&
    !differ(runs.map(({ profile }) => profile.recording.setup?.hostName)) &&
    !differ(runs.map(argumentsOf)) &&
    !differ(runs.map(({ launch }) => launch?.environment ?? "")) &&
    !differ(runs.map(({ launch }) => launch?.cwd))
  );
}

/** The command without its program, which a rebuild may rename, and without secrets, which an export lacks. */
export function argumentsOf({ profile }: ComparedRun): string | undefined {
  const { command, isAttached } = profile.recording.setup ?? {};
  return command && !isAttached ? JSON.stringify(withoutSecrets(command).slice(1)) : undefined;
}

/** False if one is known to have run code that the other had not loaded. */
export function isSameProgram(a: Profile, b: Profile): boolean {
  return isRunBy(a, b) && isRunBy(b, a);
}

/** Only the bytes tell: a fixed `--build-id`, or a tool that rewrites a binary, gives other code the same id. */
export function hasSameBytes(a: ProfiledModule, b: ProfiledModule): boolean {
  return a.codeId() !== undefined && a.codeId() === b.codeId();
}

/** Where a file is gone, only its id is left to go by. */
function mayBeSameBuild(a: ProfiledModule, b: ProfiledModule): boolean {
  return a.binary && b.binary ? hasSameBytes(a, b) : a.recorded.buildId === b.recorded.buildId;
}

function isRunBy(profile: Profile, other: Profile): boolean {
  const files = other.modules.filter(({ recorded }) => recorded.kind === "file");
  // A program that only drives a library has few samples of its own, but decides the work.
  const program = profile.modules.find(({ recorded }) => isProgramOf(profile, recorded.path));
  const notable = profile.modules.filter(
    (module) =>
      module === program || module.cost.shareOf(profile.total, profile.mainEvent.index) >= NOTABLE_SHARE,
  );
  return notable.every((module) => {
    const { kind } = module.recorded;
    // What a JIT compiler made cannot be told to be the same.
    if (kind !== "file") return kind === "kernel" || kind === "special";
    return files.toSorted(byLikeness(module)).some((candidate) => mayBeSameBuild(module, candidate));
  });
}

/** Comparing reads both files whole, so the likeliest match is tried first. */
function byLikeness({ recorded }: ProfiledModule): (a: ProfiledModule, b: ProfiledModule) => number {
  const isAlike = (other: ProfiledModule): boolean => other.recorded.buildId === recorded.buildId;
  return (a, b) => Number(isAlike(b)) - Number(isAlike(a));
}

function isProgramOf({ recording }: Profile, file: string): boolean {
  return path.posix.basename(file) === path.posix.basename(recording.setup?.command?.at(0) ?? "");
}
