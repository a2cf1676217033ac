// The programs in a folder that a user might want to profile.

import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "../base/inputFile";
import { walkFiles } from "../base/walk";
import { ElfFile } from "../read/binary/elf";

/** Hidden folders, and those that hold only other people's programs or a build system's own. */
const SKIPPED_FOLDER = /^(\..*|node_modules|CMakeFiles|incremental|site-packages)$/;
const CARGO_BUILD_SCRIPT = /[/\\]build[-_]script[-_][^/\\]*$/;
/** The picker also offers Browse, so a huge tree need not be searched to its end. */
const SEARCH_BUDGET_MS = 3000;
const EXECUTABLE_BITS = 0o111;

/** The programs below a folder, newest first. */
export function findPrograms(folder: string): string[] {
  const deadlineMs = Date.now() + SEARCH_BUDGET_MS;
  const programs: { file: string; modifiedMs: number }[] = [];
  for (const file of walkFiles(folder, (name) => !SKIPPED_FOLDER.test(name))) {
    if (Date.now() > deadlineMs) break;
    const stats = unlessUnreadable(() => fs.statSync(file));
    if (!stats || !mayRun(file, stats) || CARGO_BUILD_SCRIPT.test(file)) continue;
    const elf = ElfFile.tryOpen(file);
    if (elf?.isProgram) programs.push({ file, modifiedMs: stats.mtimeMs });
    elf?.close();
  }
  return programs.sort((a, b) => b.modifiedMs - a.modifiedMs).map(({ file }) => file);
}

/** Windows has no executable bit, so there a cross-built program is known by its lack of an extension. */
function mayRun(file: string, { mode }: fs.Stats): boolean {
  return process.platform === "win32"
    ? /^(|\.elf|\.out)$/.test(path.extname(file))
    : (mode & EXECUTABLE_BITS) !== 0;
}
