// Finds the function that the user means: by a typed name, or from a place in the source.

import type { ProfileEvent } from "../api/event";
import { contains, parseAddress } from "../base/address";
import { getOrCreate, maxBy } from "../base/collections";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import { baseName, listSome } from "../base/text";
import { hottestFirst } from "../model/cost";
import type { Frame } from "../model/frame";
import { demangle } from "../read/binary/demangle";
import { isShortNameFor, nameParts, ownerOf } from "../read/binary/names";
import { implementationsOf } from "../read/binary/resolvers";
import type { Routine } from "../read/binary/symbols";
import { isSystemPath } from "../read/perf/modules";
import { sharedCodeProblem } from "./aliases";
import { whyNoCode } from "./annotation";
import {
  identify,
  inlinedMessage,
  noSamplesMessage,
  notFoundMessage,
  placesText,
  shareText,
} from "./explanations";
import { type Match, NameQuery } from "./matching";
import type { ProfiledFunction, ProfiledModule } from "./module";
import { NO_SAMPLES, type Profile } from "./profile";
import { findHits, type Hit, type Place, placesOf } from "./sourceCost";

export interface Choice {
  subject: ProfiledFunction;
  /** What the user should know about the choice. */
  problems: Problem[];
}

const ADDRESS = /^0x[0-9a-f]{1,16}$|^sub_[0-9a-f]{1,16}$/i;
/** A function that is named in full gives way to a part of it with this many times its cost. */
const OUTWEIGHING = 20;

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
  const matches = findMatches(profile, query, event);
  const weightOf = ({ subject, isExact }: Match): number =>
    (subject.cost.periods[event.index] + Math.sign(subject.cost.sampleCount)) * (isExact ? OUTWEIGHING : 1);
  const best = maxBy(matches, weightOf);
  const functions = matches.map(({ subject }) => subject);
  const resolved = chooseImplementation(profile, query, functions, event);
  if (resolved && resolved.subject.cost.sampleCount >= (best?.subject.cost.sampleCount ?? 0)) return resolved;
  const chosen = (match: Match): Choice => ({
    subject: match.subject,
    problems: [...aliasProblems(match), ...otherCopies(profile, match.subject, functions, event)],
  });
  if (best && hasSamples(best.subject) && !best.isNested) return chosen(best);

  // A function may have been inlined though its closures were not.
  const places = hottestFirst(placesOf(findHits(profile, isFrameOf(query)), profile.eventCount), event.index);
  const inlinedCost = places.at(0)?.cost.periods[event.index] ?? 0;
  if (best && hasSamples(best.subject) && best.subject.cost.periods[event.index] >= inlinedCost)
    return chosen(best);
  const idle = matches.find((match) => !match.isNested && !hasSamples(match.subject));
  const unsampled = idle ?? (places.length === 0 ? best : undefined);
  if (unsampled) {
    const message =
      places.length > 0
        ? `This copy of ${query} got no samples. Its code ran in ${placesText(profile, places, event)}.`
        : noSamplesMessage(profile, unsampled.subject.label, event);
    return {
      subject: unsampled.subject,
      problems: [{ code: "function-not-sampled", message }, ...chosen(unsampled).problems],
    };
  }
  if (places.length === 0) throw new UserError(notFoundMessage(profile, query, event));
  return {
    subject: places[0].host,
    problems: [{ code: "inlined", message: inlinedMessage(profile, query, places, event) }],
  };
}

/** Says so if the code also goes by other names, unless its module already has. */
export function aliasProblems({ subject, name }: Match): Problem[] {
  const isUnasked = name === subject.label && isSystemPath(subject.module.recorded.path);
  const problem = isUnasked ? undefined : sharedCodeProblem(subject, name);
  return problem && !subject.module.problems.some(({ message }) => message === problem.message)
    ? [problem]
    : [];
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

/** A test for the frames of the function that `query` names, and by default those of its closures too. */
export function isFrameOf(query: string, isNameFor = isShortNameFor): (frame: Frame) => boolean {
  const short = nameParts(demangle(query));
  const verdicts = new Map<string, boolean>();
  // A function with no linkage, such as a template used with a lambda, has only its bare name in the debug info.
  return ({ symbol }) =>
    getOrCreate(verdicts, symbol, () =>
      isNameFor(/^\w+</.test(symbol) ? short.slice(-1) : short, demangle(symbol)),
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
  const byLines = placesOf(hits, profile.eventCount);
  const hosts = profile.sampledModules
    .filter(
      ({ recorded }) => recorded.kind === "jit" || (recorded.kind === "file" && !isSystemPath(recorded.path)),
    )
    .flatMap((module) => module.functions())
    .filter(({ module, routine }) => module.recorded.kind === "file" || routine?.managed);
  const byName = new NameQuery(name)
    .matchesAmong(hosts)
    .filter(({ subject: host, name: symbolName }) => {
      const symbols = host.code?.routine.symbols ?? [];
      const symbol = symbols.find(({ name }) => demangle(name) === symbolName);
      if (!symbol || !mayBeFrom(symbol.file?.name, fileName)) return false;
      // Folded functions have the lines of only one of them.
      if (sharedCodeProblem(host)) return !byLines.some((place) => place.host === host);
      return host.sites.every(({ address }) => host.module.binary?.framesAt(address).length === 0);
    })
    .map(({ subject: host }) => ({ host, isInlined: false, cost: host.cost, sites: host.sites }));
  return hottestFirst([...byLines, ...byName], event.index);
}

/** A static function's symbol names the file that was compiled, which for a header is some other file. */
export function mayBeFrom(compiledFile: string | undefined, fileName: string): boolean {
  const areBothCompiled = [compiledFile ?? "", fileName].every((name) => /\.(c|cc|cpp|cxx)$/i.test(name));
  return !areBothCompiled || baseName(compiledFile ?? "") === fileName;
}

/** All the code of the function that `query` names: its clones, instances and closures. */
export function matchingFunctions(profile: Profile, query: string, event: ProfileEvent): ProfiledFunction[] {
  return findMatches(profile, query, event).map(({ subject }) => subject);
}

export function findMatches(profile: Profile, query: string, event: ProfileEvent): Match[] {
  const unsampled = profile.modules.filter(({ cost }) => cost.sampleCount === 0);
  const named = new NameQuery(query);
  for (const modules of [profile.sampledModules, unsampled]) {
    const atAddress = ADDRESS.test(query) ? functionsAt(modules, query) : [];
    if (atAddress.length > 0)
      return atAddress.map((subject) => ({ subject, name: subject.label, isExact: true, isNested: false }));
    const matches = named.matchesIn(modules, profile.isRecorded);
    const meanings = named.meanings(matches, ({ subject }) => hasSamples(subject));
    if (meanings.length > 1) throw ambiguity(profile, query, meanings.flat(), event);
    if (meanings.length > 0) return meanings[0];
  }
  return [];
}

/** The members of `functions` that `query` names, or its closures if none is the function itself. Empty if it is ambiguous. */
export function namedAmong(functions: ProfiledFunction[], query: string): ProfiledFunction[] {
  const named = new NameQuery(query);
  const meanings = named.meanings(named.matchesAmong(functions), () => true);
  const matches = meanings.length === 1 ? meanings[0] : [];
  const own = matches.filter(({ isNested }) => !isNested);
  return (own.length > 0 ? own : matches).map(({ subject }) => subject);
}

function hasSamples({ cost }: ProfiledFunction): boolean {
  return cost.sampleCount > 0;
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

function ambiguity(profile: Profile, query: string, matches: Match[], event: ProfileEvent): UserError {
  const functions = matches.map(({ subject }) => subject);
  const candidates = functions.some(hasSamples) ? functions.filter(hasSamples) : functions;
  const list = hottestFirst(candidates, event.index).map((match) => identify(profile, match, event));
  return new UserError(
    `"${query}" fits several functions. Give one's full name or address: ${listSome(list, 10)}.`,
  );
}

/** The function's other parts, and the entry points within it, whose samples are under their own names. */
function otherCopies(
  profile: Profile,
  subject: ProfiledFunction,
  matches: ProfiledFunction[],
  event: ProfileEvent,
): Problem[] {
  const owner = ownerOf(subject.label);
  const word = /\w*/.exec(nameParts(owner).at(-1) ?? "")?.[0] ?? "";
  const isPart = ({ code, label }: ProfiledFunction): boolean =>
    code !== undefined &&
    ((subject.routine !== undefined && contains(subject.routine, code.routine.start)) ||
      (label.includes(word) && ownerOf(label) === owner));
  const others = [...new Set([...matches, ...subject.module.functions().filter(isPart)])].filter(
    (other) => other !== subject && hasSamples(other),
  );
  if (others.length === 0) return [];
  const list = hottestFirst(others, event.index).map((other) => identify(profile, other, event));
  return [{ code: "other-copies", message: `More code of this name has samples: ${listSome(list)}.` }];
}
