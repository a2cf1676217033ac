// Copies into a run the source files that its listings show.

import fs from "node:fs";
import path from "node:path";
import { writeWhole } from "../../base/wholeFile";
import { listedFrames, listedFunctions } from "../../profile/listedFrames";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { SourceFile } from "../../read/locate/source/finder";
import { freshnessOf } from "../../read/locate/source/freshness";
import { copyNameOf } from "../../read/locate/source/hostCopies";
import { isSystemPath } from "../../read/perf/modules";
import { type Contents, isRunFileName, RunFile } from "./format";

/** Far above a large program's sampled files, with room for a few amalgamations. */
const MAX_BYTES = 256 * 2 ** 20;
/** A system library's debug info is slow to read, and its source is seldom here. */
const MIN_SYSTEM_SHARE = 0.01;

/** Hottest first. */
export async function keepSources(profile: Profile, folder: string): Promise<Contents["sources"]> {
  const kept = new Map<string, Contents["sources"][number]>();
  const sources = new Map<string, SourceFile>();
  let room = MAX_BYTES;
  const isWorthIt = ({ recorded, cost }: ProfiledModule): boolean =>
    !isSystemPath(recorded.path) || cost.sampleCount >= profile.total.sampleCount * MIN_SYSTEM_SHARE;
  for (const { module, frame } of listedFrames(
    listedFunctions(profile, profile.usedModules.filter(isWorthIt)),
  )) {
    const { recorded, binary } = module;
    const source = profile.sources.find(frame, recorded);
    if (!source || !binary) continue;
    const name = `${RunFile.sources}/${copyNameOf(recorded, frame.file)}`;
    const earlier = kept.get(name);
    // Two files with one build id share the copy, which then serves both or neither.
    if (
      earlier &&
      source !== sources.get(name) &&
      !source.bytes().equals(sources.get(name)?.bytes() ?? source.bytes())
    )
      earlier.isSuspect = true;
    if (earlier || !isRunFileName(name)) continue;
    sources.set(name, source);
    const bytes = source.bytes().length;
    if (bytes === 0 || bytes > room) continue;
    room -= bytes;
    const destination = path.join(folder, name);
    await fs.promises.mkdir(path.dirname(destination), { recursive: true });
    writeWhole(destination, source.bytes());
    kept.set(name, {
      name,
      bytes,
      file: frame.file,
      isSuspect: freshnessOf(source, binary, frame.file) !== "compiled",
    });
  }
  return [...kept.values()];
}
