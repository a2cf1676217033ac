// The project whose build may be run. A binary names its own source files, so those are never enough to start a build.

import fs from "node:fs";
import path from "node:path";
import { cacheFolder } from "../base/cacheFolder";
import { realPath, unlessUnreadable } from "../base/inputFile";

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

/** Presets put a build as deep as `out/build/release`. */
const MAX_BUILD_DEPTH = 3;
const PASSED_OVER = /^(\.git|node_modules|CMakeFiles)$/;

/** The folders of a project that may hold a build, its own first. */
export function buildFoldersIn(folder: string, depth = MAX_BUILD_DEPTH): string[] {
  const entries = depth > 0 ? unlessUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) : [];
  const inner = entries?.filter((entry) => entry.isDirectory() && !PASSED_OVER.test(entry.name)) ?? [];
  return [folder, ...inner.flatMap(({ name }) => buildFoldersIn(path.join(folder, name), depth - 1))];
}

/** Our own builds of projects are below it, away from the user's outputs. */
export function ownBuildsFolder(): string {
  return path.join(cacheFolder(), "builds");
}

/** Undefined if it cannot be read. */
export function textOf(file: string): string | undefined {
  return unlessUnreadable(() => new TextDecoder().decode(fs.readFileSync(file)));
}
