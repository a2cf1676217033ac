// Finds a function's code where there are no samples to lead to it.

import { advance, type ElfAddress } from "../base/address";
import { UserError } from "../base/errors";
import { listSome } from "../base/text";
import type { Frame } from "../model/frame";
import { Machine } from "../read/binary/elf";
import type { CodeImage } from "../read/binary/image";
import { isNested, isOwnNameFor, isShortNameFor, withoutCloneSuffix } from "../read/binary/names";
import type { Routine } from "../read/binary/symbols";
import { MAX_FUNCTION_BYTES } from "./annotation";
import { isBody, withoutWrappers } from "./bodies";
import { identify } from "./explanations";
import { aliasProblems, type Choice, findMatches, implementationsBehind, isFrameOf } from "./lookup";
import type { ProfiledFunction } from "./module";
import type { Profile } from "./profile";

/** Some code of a source function inside a compiled one. */
interface Copy {
  host: ProfiledFunction;
  /** Where it first appears. */
  address: ElfAddress;
  bytes: number;
}

/** Looking for inlined code decodes debug info, of which a huge program has minutes' worth. */
const SEARCH_BUDGET_MS = 15_000;

/** `query` is as for `chooseFunction`. For a function that was only inlined, the choice is the one with most of its code. */
export function chooseUnrecorded(profile: Profile, query: string): Choice {
  const matches = findMatches(profile, query, profile.mainEvent);
  // A function may have been inlined though its closures were not.
  const isWhole = matches.some(({ subject, isNested }) => !isNested || isBody(subject));
  const copies = isWhole
    ? []
    : findCopies(profile, isFrameOf(query, matches.length > 0 ? isOwnNameFor : isShortNameFor));
  if (matches.length > 0 && copies.length === 0) {
    const [subject, ...others] = mainPartsFirst(matches.map((match) => match.subject));
    const implementations = implementationsBehind(subject).map(({ label }) => label);
    if (implementations.length > 0) {
      const message = `This code only picks a version of ${query} for the CPU. Analyze one of them: ${listSome(implementations, 20)}.`;
      return { subject, problems: [{ code: "indirect-function", message }] };
    }
    const list = others.map((other) => identify(profile, other, profile.mainEvent));
    const message = `More code has this name: ${listSome(list)}.`;
    const aliases = matches.filter((match) => match.subject === subject).flatMap(aliasProblems);
    return {
      subject,
      problems: [...aliases, ...(others.length > 0 ? [{ code: "other-copies", message }] : [])],
    };
  }
  if (copies.length === 0) throw new UserError(absenceMessage(profile, `"${query}"`));
  const closures = matches.map(({ subject }) => subject.label);
  const message =
    copiesMessage(query, copies) +
    (closures.length > 0 ? ` More code has this name: ${listSome(closures)}.` : "");
  return { subject: copies[0].host, problems: [{ code: "inlined", message }] };
}

/** The code with a frame that `isWanted`, largest first. With `fileNames`, units that saw none of those files are not decoded. */
export function findCopies(
  profile: Profile,
  isWanted: (frame: Frame, host: ProfiledFunction) => boolean,
  fileNames?: string[],
): Copy[] {
  const [module] = profile.modules;
  const { binary } = module;
  const deadlineMs = Date.now() + SEARCH_BUDGET_MS;
  const copies: Copy[] = [];
  if (!binary?.hasDebugInfo) return copies;
  for (const routine of binary.routines) {
    if (Date.now() > deadlineMs) {
      if (copies.length > 0) break;
      throw new UserError(
        `No symbol has this name, and ${module.name} is too large to search for inlined code. Analyze a function that calls it.`,
      );
    }
    // Such a function cannot be listed, and a damaged one may claim terabytes.
    if (routine.end - routine.start > MAX_FUNCTION_BYTES) continue;
    if (fileNames && !fileNames.some((name) => binary.mayComeFrom(routine.start, name))) continue;
    const host = module.functionOf(routine);
    const found = extentIn(binary, routine, (frame) => isWanted(frame, host), deadlineMs);
    if (found) copies.push({ host, ...found });
  }
  return copies.sort((a, b) => b.bytes - a.bytes);
}

/** First the code that does a function's work, then its clones and closures, and last what was split off as cold. */
export function mainPartsFirst(functions: ProfiledFunction[]): ProfiledFunction[] {
  const direct = new Set(withoutWrappers(functions));
  const rankOf = (subject: ProfiledFunction): number => {
    const { label } = subject;
    if (label.includes(".cold") || !direct.has(subject)) return 4;
    if (isBody(subject)) return 0;
    return isNested(label) ? 3 : withoutCloneSuffix(label) === label ? 1 : 2;
  };
  const ranks = new Map(functions.map((subject) => [subject, rankOf(subject)]));
  return functions.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
}

export function copiesMessage(name: string, copies: Copy[]): string {
  const hosts = listSome(copies.map(({ host }) => host.label));
  const shown = copies.length > 1 ? "The first has the most of it, and is shown." : "That is shown.";
  return `${name} was inlined. Its code is in ${hosts}. ${shown}`;
}

export function absenceMessage({ modules: [{ name, binary }] }: Profile, what: string): string {
  const hint = binary?.hasDebugInfo
    ? "The compiler drops a function that nothing calls. If it is in a shared library, analyze that."
    : "It may have been inlined or stripped: there is no debug info to tell, so build with -g.";
  return `${name} has no code for a function ${what}. ${hint}`;
}

/** Probes addresses, which is much quicker than disassembling. Hardly any x86 instruction that does work is one byte. */
function extentIn(
  binary: CodeImage,
  { start, end }: Routine,
  isWanted: (frame: Frame) => boolean,
  deadlineMs: number,
): Omit<Copy, "host"> | undefined {
  const step = binary.machine === Machine.aarch64 ? 4 : 2;
  let extent: Omit<Copy, "host"> | undefined;
  for (let address = start; address < end && Date.now() <= deadlineMs; address = advance(address, step)) {
    if (binary.framesAt(address).some(isWanted)) (extent ??= { address, bytes: 0 }).bytes += step;
  }
  return extent;
}
