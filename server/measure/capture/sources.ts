// Keeps the text that a binary was compiled from, so that an edit, a checkout or a touch later casts no doubt on it.
// For code that was built on a host, that is the host's text, whatever this machine has at the same path.

import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { splitLines } from "../../base/text";
import { writeWhole } from "../../base/wholeFile";
import { type ListedFrame, listedFrames, listedFunctions } from "../../profile/listedFrames";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { MAX_SOURCE_BYTES } from "../../read/locate/source/finder";
import { freshnessOf } from "../../read/locate/source/freshness";
import { hostCopyPath } from "../../read/locate/source/hostCopies";
import { isSystemPath } from "../../read/perf/modules";
import type { Host } from "./host/host";
import { download } from "./host/transfer";

/** Hottest first; a large program's thousands of barely sampled files are not worth the wait. */
const MAX_FILES = 300;

/** Two machines' clocks cannot be compared, so the host compares, and a copy's date only tells the answer. */
const AS_BUILT = new Date(0);
const EDITED_SINCE = new Date("2100-01-01");

/** A frame of one source file, and the path of that file's copy. */
export type ListedSource = ListedFrame & { to: string };

/** Copies the sources of modules that were built on this machine. */
export function copyLocalSources(profile: Profile, sources: ListedSource[]): void {
  for (const { to, module, frame } of sources) {
    const source = profile.sources.findLocal(frame, module.recorded);
    if (!source || !module.binary) continue;
    const isCompiled = freshnessOf(source, module.binary, frame.file) === "compiled";
    const earlier = isAsBuilt(to) ? fs.readFileSync(to) : undefined;
    // The same binary cannot come from text whose lines have moved: it was only copied or touched after the edit.
    const hasMoved = (text: Buffer): boolean => splitLines(text.toString()).length !== source.lines().length;
    if (earlier && (!isCompiled || earlier.equals(source.bytes()) || hasMoved(earlier))) continue;
    fs.mkdirSync(path.dirname(to), { recursive: true, mode: 0o700 });
    writeWhole(to, source.bytes());
    fs.utimesSync(to, new Date(), isCompiled ? AS_BUILT : EDITED_SINCE);
  }
}

/**
 * `cwd` is where paths that the compiler left relative are looked for. `program` is the file to compare dates with,
 * and `root` is its container's.
 */
export async function fetchSources(
  host: Host,
  sources: (ListedSource & { program?: string; root?: string })[],
  cwd: string,
  task: Task,
): Promise<void> {
  const onHost = (file: string): string =>
    path.posix.isAbsolute(file) ? file : path.posix.join(cwd.replace(/^~\/?/, ""), file);
  const wanted = sources
    .filter(({ to }) => !isAsBuilt(to))
    .map(({ to, program, frame, root = "" }) => ({
      from: root + onHost(frame.file),
      to,
      compareWith: program,
    }));
  for (const { to } of wanted) fs.mkdirSync(path.dirname(to), { recursive: true, mode: 0o700 });
  for (const { to, isNewer, compareWith } of await download(host, wanted, task, MAX_SOURCE_BYTES))
    fs.utimesSync(to, new Date(), isNewer || compareWith === undefined ? EDITED_SINCE : AS_BUILT);
}

/** Call it once the modules are pinned, which decides where their sources are kept. */
export function listSources(profile: Profile, modules: ProfiledModule[]): ListedSource[] {
  const own = modules.filter(({ recorded }) => !isSystemPath(recorded.path));
  const files = new Map<string, ListedSource>();
  for (const { module, frame } of listedFrames(listedFunctions(profile, own))) {
    const key = `${module.recorded.index}\0${frame.file}`;
    if (!files.has(key)) files.set(key, { module, frame, to: hostCopyPath(module.recorded, frame.file) });
    if (files.size === MAX_FILES) break;
  }
  return [...files.values()];
}

function isAsBuilt(copy: string): boolean {
  return unlessUnreadable(() => fs.statSync(copy).mtimeMs) === AS_BUILT.getTime();
}
