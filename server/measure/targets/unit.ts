// What the build systems have in common. A unit is one program that a project can build: its own, or one that holds tests.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Launch } from "../../api/measuring";
import type { BuildFlags, ProjectTarget } from "../../api/targets";
import { unlessUnreadable } from "../../base/inputFile";
import { removeFolder } from "../../base/partialFolder";
import type { Task } from "../../base/task";
import type { RunOptions } from "../capture/process";
import { ownBuildsFolder } from "../project";
import type { Case } from "./cases";

export interface Unit extends Omit<ProjectTarget, "source"> {
  /** It tells the unit from a namesake. */
  qualifier: string;
  /** What the program is called in the user's own builds. */
  fileName: string;
  /** What runs the whole of it. */
  args: string[];
  cases: (Case & { file: string })[];
  /** Whether this source file is compiled into it, or into a library of the project's that it links. */
  holds(file: string): boolean;
  build(request: BuildRequest): Promise<Launch>;
}

export interface BuildRequest extends Pick<RunOptions, "onOutput"> {
  /** As `uname -m` names it. It is set only if the program is to run on another kind of machine than this. */
  architecture?: string;
  flags?: BuildFlags;
  task: Task;
}

/** A build that has not been used for this long is removed. */
const MAX_IDLE_MS = 30 * 86_400_000;
const HASH_LENGTH = 10;

/** A folder of our own for one way of building a project. It stays, so that the next build only compiles what changed. */
export async function buildFolderFor(project: string, ...way: unknown[]): Promise<string> {
  const hash = createHash("sha256")
    .update(JSON.stringify([project, ...way]))
    .digest("hex")
    .slice(0, HASH_LENGTH);
  const folder = path.join(ownBuildsFolder(), `${path.basename(project).replace(/[^\w-]/g, "")}-${hash}`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.utimesSync(folder, new Date(), new Date());
  for (const other of fs.readdirSync(ownBuildsFolder()).map((name) => path.join(ownBuildsFolder(), name))) {
    const usedMs = unlessUnreadable(() => fs.statSync(other).mtimeMs) ?? Infinity;
    if (Date.now() - usedMs > MAX_IDLE_MS) await removeFolder(other);
  }
  return folder;
}

/** The start of the names of Debian's cross tools, if they are on the PATH. */
export function crossToolsFor(architecture: string): string | undefined {
  const prefix = `${architecture}-linux-gnu-`;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.some((folder) => fs.existsSync(path.join(folder, `${prefix}gcc`))) ? prefix : undefined;
}

/** `start` and all that can be reached from it. */
export function reachableFrom<T>(start: T, next: (item: T) => T[]): T[] {
  const reached = new Set([start]);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return [...reached];
}
