// Finds the function that the user means: by a typed name, or from a place in the source.

import { demangle } from "../binary/demangle";
import type { Frame } from "../binary/dwarf/debugInfo";
import { bareNameOf, isShortNameFor, nameParts, withoutCloneSuffix } from "../binary/names";
import { implementationsOf } from "../binary/resolvers";
import type { Routine } from "../binary/symbols";
import { isSystemPath } from "../perf/modules";
import type { Problem } from "../protocol";
import { parseAddress } from "../support/address";
import { getOrCreate } from "../support/collections";
import { UserError } from "../support/errors";
import { baseName, listSome } from "../support/text";
import { hottestFirst } from "./cost";
import {
  identify,
  inlinedMessage,
  noSamplesMessage,
  notFoundMessage,
  placesText,
  shareText,
} from "./explanations";
import type { ProfiledFunction, ProfiledModule } from "./module";
import { whyNoCode } from "./annotation";
import { NO_SAMPLES, type Profile, type ProfileEvent } from "./profile";
import { findHits, type Hit, type Place, placesOf } from "./sourceCost";

export interface Choice {
  subject: ProfiledFunction;
  /** What the user should know about the choice. */
  problems: Problem[];
}

const ADDRESS = /^0x[0-9a-f]{1,16}$|^sub_[0-9a-f]{1,16}$/i;

/** The hottest function whose code can be shown. */
export function chooseHottest(profile: Profile, event: ProfileEvent): Choice {
  const clear = clearlyHottest(profile, event);
  if (clear) return { subject: clear, problems: [] };
  const functions = profile.functions(event);
  if (functions.length === 0) throw new UserError(NO_SAMPLES.message);
  const [hottest] = functions;
  if (hottest.code) return { subject: hottest, problems: [] };
  // When the hot binary is lost, showing a sliver of the loader in its place would mislead.
  const subject = functions.find(({ code }) => code);
  const isLost = hottest.module.recorded.kind === "file" && !hottest.module.binary;
  if (!subject || isLost) throw new UserError(whyNoCode(hottest));
  const message =
    `${shareText(profile, hottest.cost, event)} of ${event.label} has no code to show. ` +
    `${whyNoCode(hottest)} This is the hottest function that has.`;
  return { subject, problems: [{ code: "hottest-has-no-code", message }] };
}

/** Symbols take long to read, so they are left unread in the modules that cannot hold the hottest function. */
function clearlyHottest({ sampledModules }: Profile, { index }: ProfileEvent): ProfiledFunction | undefined {
  let hottest: ProfiledFunction | undefined;
  for (const module of hottestFirst(sampledModules, index)) {
    if (hottest && module.cost.periods[index] < hottest.cost.periods[index]) break;
    hottest = hottestFirst([...(hottest ? [hottest] : []), ...module.functions()], index)[0];
  }
  // Looking for their files is quick, and tells the user of any that are lost.
  for (const module of sampledModules) if (module.recorded.kind === "file") void module.binary;
  return hottest?.code ? hottest : undefined;
}

/** `query` is a mangled name, a demangled one, an unambiguous short one, or an address. */
export function chooseFunction(profile: Profile, query: string, event: ProfileEvent): Choice {
  const matches = hottestFirst(matchingFunctions(profile, query, event), event.index);
  const subject = matches.at(0);
  const resolved = chooseImplementation(profile, query, matches, event);
  if (resolved && resolved.subject.cost.sampleCount >= (subject?.cost.sampleCount ?? 0)) return resolved;
  if (subject && subject.cost.sampleCount > 0)
    return { subject, problems: otherCopies(profile, subject, matches, event) };

  const hits = findHits(profile, isFrameOf(query));
  const places = hottestFirst(placesOf(hits, profile.eventCount), event.index);
  if (subject) {
    const message =
      places.length > 0
        ? `This copy of ${query} got no samples. Its code ran in ${placesText(profile, places, event)}.`
        : noSamplesMessage(profile, subject.label, event);
    return { subject, problems: [{ code: "function-not-sampled", message }] };
  }
  if (places.length === 0) throw new UserError(notFoundMessage(profile, query, event));
  return {
    subject: places[0].host,
    problems: [{ code: "inlined", message: inlinedMessage(profile, query, places, event) }],
  };
}

/** For an indirect function such as `memcpy`, the implementation that ran. */
function chooseImplementation(
  profile: Profile,
  query: string,
  matches: ProfiledFunction[],
  event: ProfileEvent,
): Choice | undefined {
  const subject = hottestFirst(matches.flatMap(implementationsBehind).filter(hasSamples), event.index).at(0);
  if (!subject) return undefined;
  const message =
    `${query} picks its code for the CPU when the program starts. ` +
    `The code that ran is ${identify(profile, subject, event)}.`;
  return { subject, problems: [{ code: "indirect-function", message }] };
}

export function implementationsBehind({ code, module }: ProfiledFunction): ProfiledFunction[] {
  return code
    ? implementationsOf(code.binary, code.routine).map((routine) => module.functionOf(routine))
    : [];
}

/** A test for the frames of the function that `query` names. */
export function isFrameOf(query: string): (frame: Frame) => boolean {
  const short = nameParts(demangle(query));
  const verdicts = new Map<string, boolean>();
  // A function with no linkage, such as a template used with a lambda, has only its bare name in the debug info.
  return ({ symbol }) =>
    getOrCreate(verdicts, symbol, () =>
      isShortNameFor(/^\w+</.test(symbol) ? short.slice(-1) : short, demangle(symbol)),
    );
}

/**
 * Where a source function's samples are, hottest first. `hits` are those from its lines; code with no
 * debug info has none, and is matched by name.
 */
export function placesOfSource(
  profile: Profile,
  { name, fileName }: { name: string; fileName: string },
  hits: Hit[],
  event: ProfileEvent,
): Place[] {
  const short = nameParts(name);
  const byName = profile.sampledModules
    .filter(({ recorded }) => recorded.kind === "file" && !isSystemPath(recorded.path))
    .flatMap((module) => module.functionsEndingIn(short.at(-1) ?? ""))
    .filter(
      ({ label, code }) =>
        isShortNameFor(short, label) && mayBeFrom(code?.routine.symbols[0].file?.name, fileName),
    )
    .filter(({ module, sites }) =>
      sites.every(({ address }) => module.binary?.framesAt(address).length === 0),
    )
    .map((host) => ({ host, isInlined: false, cost: host.cost, sites: host.sites }));
  return hottestFirst([...placesOf(hits, profile.eventCount), ...byName], event.index);
}

/** A static function's symbol names the file that was compiled, which for a header is some other file. */
export function mayBeFrom(compiledFile: string | undefined, fileName: string): boolean {
  const areBothCompiled = [compiledFile ?? "", fileName].every((name) => /\.(c|cc|cpp|cxx)$/i.test(name));
  return !areBothCompiled || baseName(compiledFile ?? "") === fileName;
}

export function matchingFunctions(profile: Profile, query: string, event: ProfileEvent): ProfiledFunction[] {
  const unsampled = profile.modules.filter(({ cost }) => cost.sampleCount === 0);
  for (const modules of [profile.sampledModules, unsampled]) {
    const exact = ADDRESS.test(query)
      ? functionsAt(modules, query)
      : functionsNamed(modules, (symbol) => isExactName(query, symbol));
    if (exact.some(hasSamples) || (ADDRESS.test(query) && exact.length > 0)) return exact;
    const short = nameParts(query);
    const matches = functionsNamed(modules, (symbol) => isShortNameFor(short, demangle(symbol)));
    // An idle wrapper, such as Rust's `main` or what OpenMP leaves of a function, gives way to the code that ran.
    const isPlain = /^(?!_[ZR])\w+$/.test(query);
    if (exact.length > 0 && !(isPlain && matches.some(hasSamples))) return exact;
    // Template arguments or parameters in the query pick among copies and overloads.
    const spelled = /[(<]/.test(query)
      ? matches.filter(({ label }) => unspaced(label).includes(unspaced(query)))
      : [];
    if (matches.length > 0)
      return requireUnambiguous(profile, query, spelled.length > 0 ? spelled : matches, event);
  }
  return [];
}

function hasSamples({ cost }: ProfiledFunction): boolean {
  return cost.sampleCount > 0;
}

function unspaced(text: string): string {
  return text.replace(/\s/g, "");
}

function isExactName(query: string, symbol: string): boolean {
  // Demangling every symbol of a large binary is slow, and only a name with these marks can need it.
  return (
    symbol === query || bareNameOf(symbol) === query || (/[:(<]/.test(query) && demangle(symbol) === query)
  );
}

function functionsAt(modules: ProfiledModule[], query: string): ProfiledFunction[] {
  const address = parseAddress(query.replace(/^sub_/i, "0x"));
  return modules.flatMap((module) => {
    const routine = module.binary?.routineAt(address);
    return routine ? [module.functionOf(routine)] : [];
  });
}

export function functionsNamed(
  modules: ProfiledModule[],
  isWanted: (symbol: string) => boolean,
): ProfiledFunction[] {
  return modules.flatMap((module) =>
    (module.binary?.routines ?? [])
      .filter((routine) => hasName(routine, isWanted))
      .map((routine) => module.functionOf(routine)),
  );
}

function hasName(routine: Routine, isWanted: (symbol: string) => boolean): boolean {
  return routine.symbols.some(({ name }) => isWanted(name));
}

/** Clones of one function are not ambiguous, and neither is a name that only one sampled function fits. */
function requireUnambiguous(
  profile: Profile,
  query: string,
  matches: ProfiledFunction[],
  event: ProfileEvent,
): ProfiledFunction[] {
  const sampled = matches.filter(hasSamples);
  const candidates = sampled.length > 0 ? sampled : matches;
  if (new Set(candidates.map(({ label }) => withoutCloneSuffix(label))).size === 1) return candidates;
  const list = hottestFirst(candidates, event.index).map((match) => identify(profile, match, event));
  throw new UserError(
    `"${query}" fits several functions. Give one's full name or address: ${listSome(list, 10)}.`,
  );
}

function otherCopies(
  profile: Profile,
  subject: ProfiledFunction,
  matches: ProfiledFunction[],
  event: ProfileEvent,
): Problem[] {
  const name = withoutCloneSuffix(subject.label);
  const clones = subject.module
    .functions()
    .filter(({ code, label }) => code && withoutCloneSuffix(label) === name);
  const others = [...new Set([...matches, ...clones])].filter(
    (other) => other !== subject && other.cost.sampleCount > 0,
  );
  if (others.length === 0) return [];
  const list = hottestFirst(others, event.index).map((other) => identify(profile, other, event));
  return [{ code: "other-copies", message: `More code of this name has samples: ${listSome(list)}.` }];
}
