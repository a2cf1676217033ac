// Keeps a folder of the cache under its cap. Other processes may be writing to it, or may have been killed doing so.

import fs from "node:fs";
import path from "node:path";
import { sumBy } from "./collections";
import { unlessUnreadable } from "./inputFile";
import { walkFiles } from "./walk";
import { removeAbandoned } from "./wholeFile";

const UNFINISHED = /\.asmheat-[^/\\]*\.partial$/;

/**
 * Removes abandoned files, and then the least recently used until the rest fits. Files used since `sinceMs` stay.
 * So do those that are `isNeeded`, which is asked only once the folder is over its cap.
 */
export async function trimFolder(
  folder: string,
  maxBytes: number,
  sinceMs: number,
  isNeeded: (file: string) => boolean = () => false,
): Promise<void> {
  const files = [...walkFiles(folder)];
  for (const home of new Set(files.filter((file) => UNFINISHED.test(file)).map((file) => path.dirname(file))))
    removeAbandoned(home);
  const entries = files.flatMap((file) => {
    const stats = UNFINISHED.test(file) ? undefined : unlessUnreadable(() => fs.lstatSync(file));
    return stats ? [{ file, stats }] : [];
  });
  let total = sumBy(entries, ({ stats }) => stats.size);
  for (const { file, stats } of entries.sort((a, b) => a.stats.atimeMs - b.stats.atimeMs)) {
    if (total <= maxBytes) return;
    if (stats.atimeMs >= sinceMs || isNeeded(file)) continue;
    await fs.promises.rm(file, { force: true });
    total -= stats.size;
    // This fails while the folder holds anything else.
    if (path.dirname(file) !== folder) unlessUnreadable(() => fs.rmdirSync(path.dirname(file)));
  }
}
