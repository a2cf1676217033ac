// Fetches the sources of code that was built on a host. One that exists only there can then be shown, and
// one that also exists here can be held against the text that was compiled.

import fs from "node:fs";
import path from "node:path";
import { isSystemPath } from "../perf/modules";
import type { ProfiledModule } from "../profile/module";
import { MAX_SOURCE_BYTES } from "../source/finder";
import { hostCopyPath } from "../source/hostCopies";
import type { Task } from "../support/task";
import type { Host } from "./host/host";
import { download } from "./host/transfer";

/** Hottest first; a large program's thousands of barely sampled files are not worth the wait. */
const MAX_FILES = 300;
const MAX_FUNCTIONS = 500;

/** `cwd` is where paths that the compiler left relative are looked for. */
export async function fetchSources(
  host: Host,
  modules: ProfiledModule[],
  cwd: string,
  task: Task,
): Promise<void> {
  const wanted = modules
    .filter(({ recorded }) => !isSystemPath(recorded.path))
    .flatMap((module) =>
      sampledFiles(module).map((file) => ({ file, to: hostCopyPath(module.recorded, file) })),
    )
    .slice(0, MAX_FILES)
    .filter(({ to }) => !fs.existsSync(to))
    .map(({ file, to }) => ({
      from: path.posix.isAbsolute(file) ? file : path.posix.join(cwd.replace(/^~\/?/, ""), file),
      to,
    }));
  for (const { to } of wanted) fs.mkdirSync(path.dirname(to), { recursive: true, mode: 0o700 });
  // A copy's own age says nothing about the build's, so it must never count as newer.
  for (const { to } of await download(host, wanted, task, MAX_SOURCE_BYTES)) fs.utimesSync(to, 0, 0);
}

function sampledFiles(module: ProfiledModule): string[] {
  const functions = module.functions().toSorted((a, b) => b.cost.sampleCount - a.cost.sampleCount);
  const sites = functions.slice(0, MAX_FUNCTIONS).flatMap(({ sites }) => sites);
  const frames = sites.flatMap(({ address }) => module.binary?.framesAt(address) ?? []);
  return [...new Set(frames.map(({ file }) => file))].filter(Boolean);
}
