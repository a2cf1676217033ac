// Which compiled functions to probe for the one that the user means.

import { formatAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { baseName, listSome } from "../../base/text";
import type { Frame } from "../../model/frame";
import { sharedCodeProblem } from "../../profile/aliases";
import { isResumed, mayBeAsyncBody, withoutWrappers } from "../../profile/bodies";
import { findMatches, functionsNamed, implementationsBehind, isFrameOf } from "../../profile/lookup";
import { type Match, NameQuery } from "../../profile/matching";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { findCopies } from "../../profile/unrecorded";
import { isOwnNameFor, withoutCloneSuffix } from "../../read/binary/names";

export interface FunctionQuery {
  /** As for `chooseFunction`. */
  name: string;
  /** For a place in the source: tells its function from overloads and namesakes. */
  place?: { fileNames: string[]; spans(line: number): boolean };
}

/** These are reached from within the function, and are no calls of their own. */
const PIECE = /\.(cold|part|_omp_fn|omp_outlined)/;
const COLD = ".cold";
const NO_INLINING = "Mark it __attribute__((noinline)), #[inline(never)] or //go:noinline";

/** Empty if this binary has no code under that name. */
export function copiesOf(profile: Profile, { name, place }: FunctionQuery): ProfiledFunction[] {
  const found = place ? calledAmong(matchesAt(profile, name, place)) : copiesNamed(profile, name);
  const implementations = found.flatMap(implementationsBehind).map(({ label }) => label);
  if (implementations.length > 0)
    throw new UserError(
      `${name} only picks a version for the CPU when the program starts. Measure one of them: ${listSome(implementations, 20)}.`,
    );
  const whole = found.filter(({ label }) => !PIECE.test(label));
  const callable = whole.length > 0 ? whole : found.filter(({ label }) => !label.includes(COLD));
  return withoutWrappers(callable);
}

/** A closure's calls are not its function's. But a call of a coroutine only sets it up, so its body is measured. */
function calledAmong(matches: Match[]): ProfiledFunction[] {
  const all = matches.map(({ subject }) => subject);
  const own = matches.filter(({ isNested }) => !isNested).map(({ subject }) => subject);
  return [all.filter(isResumed), own].find(({ length }) => length > 0) ?? all.filter(mayBeAsyncBody);
}

function matchesAt(profile: Profile, name: string, place: NonNullable<FunctionQuery["place"]>): Match[] {
  const inFile = new NameQuery(name).matchesIn(profile.modules, false).filter(({ subject }) => {
    // Folded functions have the lines of only one of them.
    const frame = sharedCodeProblem(subject) ? undefined : entryFrame(subject);
    return frame === undefined || place.fileNames.includes(baseName(frame.file));
  });
  // The file may have been edited since the build, so lines only choose among several.
  const onLines = inFile.filter(({ subject }) => place.spans(entryFrame(subject)?.line ?? 0));
  return onLines.length > 0 ? onLines : inFile;
}

/** A call to `f` may have been compiled as one to `f.constprop.0`. */
function copiesNamed(profile: Profile, name: string): ProfiledFunction[] {
  const matches = calledAmong(findMatches(profile, name, profile.mainEvent));
  if (matches.length === 0 || /^0x/i.test(name)) return matches;
  const symbols = new Set(matches.flatMap(({ routine }) => routine?.symbols.map(({ name }) => name) ?? []));
  const isClone = (symbol: string): boolean =>
    !symbols.has(symbol) && symbols.has(withoutCloneSuffix(symbol));
  return [...new Set([...matches, ...functionsNamed(profile.modules, isClone)])];
}

function entryFrame({ code }: ProfiledFunction): Frame | undefined {
  return code?.binary.framesAt(code.routine.start).at(-1);
}

/** The functions that it was inlined into, as far as debug info tells. */
export function inliners(
  profile: Profile,
  { name, place }: FunctionQuery,
  copies: ProfiledFunction[],
): string[] {
  const own = new Set(copies.map(({ label }) => withoutCloneSuffix(label)));
  const isNamed = isFrameOf(name, isOwnNameFor);
  const files = place?.fileNames ?? copies.flatMap((copy) => entryFrame(copy)?.file ?? []).map(baseName);
  const isInlined = (frame: Frame, host: ProfiledFunction): boolean =>
    !own.has(withoutCloneSuffix(host.label)) && isNamed(frame);
  try {
    return findCopies(profile, isInlined, files.length > 0 ? files : undefined).map(({ host }) => host.label);
  } catch (error) {
    if (error instanceof UserError) return []; // Too large to search.
    throw error;
  }
}

export function inlinedAdvice(hosts: string[]): string {
  return `It was inlined into ${listSome(hosts)}, where there is no call to probe. ${NO_INLINING}, or measure its caller.`;
}

export function copyProblems(name: string, copies: ProfiledFunction[], hosts: string[]): Problem[] {
  const problems: Problem[] = [];
  if (hosts.length > 0)
    problems.push({
      code: "inlined",
      message: `Some calls to ${name} are not counted. ${inlinedAdvice(hosts)}`,
    });
  if (copies.some(isResumed))
    problems.push({
      code: "resumptions",
      message: `${name} is the body of a coroutine. Each call here is one stretch of it, from being resumed or polled until it waits or ends.`,
    });
  problems.push(...copies.flatMap((copy) => sharedCodeProblem(copy) ?? []));
  if (copies.length > 1) {
    const list = listSome(
      copies.map(({ label, routine }) => `${label} at ${formatAddress(routine?.start ?? 0)}`),
    );
    problems.push({
      code: "other-copies",
      message: `These were measured together: ${list}. For one alone, give its address.`,
    });
  }
  return problems;
}
