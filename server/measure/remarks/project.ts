// The project whose build may be replayed. A binary names its own source files, so those are never enough to start a build.

import fs from "node:fs";
import path from "node:path";
import { realPath } from "../../base/inputFile";

/** The top of the checkout that holds `folder`, or else that folder. */
export function projectOf(folder: string): string {
  const start = realPath(folder);
  return nearestWith(".git", start) ?? start;
}

/** The nearest folder that has such a file, from `folder` up. */
export function nearestWith(name: string, folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, name))) return folder;
  return folder === path.dirname(folder) ? undefined : nearestWith(name, path.dirname(folder));
}

export function isInside(project: string, file: string): boolean {
  return path.relative(project, file).split(path.sep)[0] !== "..";
}
