// From source to cost: which samples came from a file, a line, or a function that may have been inlined.

import { getOrCreate, groupBy } from "../base/collections";
import { baseName } from "../base/text";
import { Cost } from "../model/cost";
import type { Frame } from "../model/frame";
import { type SourceFile, DEPENDENCY_SOURCE, TOOLCHAIN_SOURCE } from "../read/locate/source/finder";
import type { ProfiledFunction, Site } from "./module";
import type { Profile } from "./profile";

/** A sampled address, with the source that it came from. */
export interface Hit extends Site {
  host: ProfiledFunction;
  frames: Frame[];
  /** The indexes of the frames that were asked for, innermost first. */
  matches: number[];
}

export interface LineCost {
  /** Everything that this line is responsible for. */
  cost: Cost;
  /** The part that lies in calls inlined at this line, by the called function's symbol. */
  callees: Map<string, Cost>;
  /** The same total, by the compiled function that holds the code. */
  hosts: Map<ProfiledFunction, Cost>;
}

/** The samples of one source function inside one compiled function. */
export interface Place {
  host: ProfiledFunction;
  isInlined: boolean;
  cost: Cost;
  sites: Site[];
}

/** The headers of cross compilers, and of toolchains outside /usr. */
const OTHER_TOOLCHAIN_SOURCE =
  /^\/usr\/[^/]+\/include\/|\/include\/c\+\+\/|\/lib(64)?\/(gcc|clang|rustlib)\/|\/sysroot\/|\/libc\/usr\/include\//;

const isToolchainFile = (file: string): boolean =>
  TOOLCHAIN_SOURCE.test(file) || OTHER_TOOLCHAIN_SOURCE.test(file);

/** Sites to take in place of the measured ones, by function. */
export type Estimates = Map<ProfiledFunction, Site[]>;

/** The sampled addresses with a frame that `isWanted`. With `fileNames`, units that saw none of those files are not decoded. */
export function findHits(
  profile: Profile,
  isWanted: (frame: Frame, host: ProfiledFunction) => boolean,
  fileNames?: string[],
  estimates?: Estimates,
): Hit[] {
  return profile.functions().flatMap((host) => {
    const { binary } = host.module;
    if (!binary?.hasDebugInfo) return [];
    return (estimates?.get(host) ?? host.sites).flatMap((site) => {
      if (fileNames && !fileNames.some((name) => binary.mayComeFrom(site.address, name))) return [];
      const frames = binary.framesAt(site.address);
      const matches = frames.flatMap((frame, index) => (isWanted(frame, host) ? [index] : []));
      return matches.length > 0 ? [{ ...site, host, frames, matches }] : [];
    });
  });
}

/** `realPath` has no symbolic links in it. Through a link, the compiler may have known it by other `fileNames`. */
export function hitsInFile(
  profile: Profile,
  realPath: string,
  fileNames: string[],
  estimates?: Estimates,
): Hit[] {
  return findHits(profile, isFrameIn(profile, realPath, fileNames), fileNames, estimates);
}

export function isFrameIn(
  profile: Profile,
  realPath: string,
  fileNames: string[],
): (frame: Frame, host: ProfiledFunction) => boolean {
  return (frame, host) => {
    const file = fileNames.includes(baseName(frame.file)) ? sourceOf(profile, host, frame) : undefined;
    // The copy that a run keeps has heat too.
    return file?.path === realPath || file?.textPath === realPath;
  };
}

export function sourceOf(profile: Profile, host: ProfiledFunction, frame: Frame): SourceFile | undefined {
  return profile.sources.find(frame, host.module.recorded);
}

/** The frames with a line that the user can change: not those of system headers or standard libraries. */
export function ownFrames(frames: Frame[]): Frame[] {
  return frames.filter(({ file, line }) => line > 0 && !isToolchainFile(file));
}

/** Those, or else the frames in a package that was fetched with its source. */
export function ownOrDependencyFrames(frames: Frame[]): Frame[] {
  const own = ownFrames(frames);
  return own.length > 0 ? own : frames.filter(({ file, line }) => line > 0 && isDependencyFile(file));
}

/** Rust's standard library has dependencies of its own, which were fetched where it was built. */
export function isDependencyFile(file: string): boolean {
  return DEPENDENCY_SOURCE.test(file) && !/\/(hashbrown|compiler_builtins)-\d/.test(file);
}

/** Sorts hits by what their frames belong to. A hit with frames in several owners counts once in each. */
export function splitHits<K>(hits: Hit[], ownerOf: (frame: Frame) => K | undefined): Map<K, Hit[]> {
  const byOwner = new Map<K, Hit[]>();
  for (const hit of hits) {
    for (const [owner, matches] of groupBy(hit.matches, (index) => ownerOf(hit.frames[index]))) {
      if (owner !== undefined) getOrCreate(byOwner, owner, () => []).push({ ...hit, matches });
    }
  }
  return byOwner;
}

/** A sample counts on every line of its inline chain, but only once on each. */
export function costByLine(hits: Hit[], eventCount: number): Map<number, LineCost> {
  const newCost = (): Cost => new Cost(eventCount);
  const lines = new Map<number, LineCost>();
  for (const [line, onLine] of splitHits(hits, ({ line }) => line || undefined)) {
    const entry: LineCost = { cost: Cost.sum(eventCount, onLine), callees: new Map(), hosts: new Map() };
    for (const {
      frames,
      matches: [index],
      cost,
      host,
    } of onLine) {
      getOrCreate(entry.hosts, host, newCost).add(cost);
      if (index > 0) getOrCreate(entry.callees, frames[index - 1].symbol, newCost).add(cost);
    }
    lines.set(line, entry);
  }
  return lines;
}

export function placesOf(hits: Hit[], eventCount: number): Place[] {
  return [...groupBy(hits, ({ host }) => host)].map(([host, sites]) => ({
    host,
    isInlined: sites.every(({ frames, matches }) => !matches.includes(frames.length - 1)),
    cost: Cost.sum(eventCount, sites),
    sites,
  }));
}
