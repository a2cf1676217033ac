// Folders that come and go by one rename, to or from a `.partial` name. A writer that is killed leaves only that.

import fs from "node:fs";
import path from "node:path";
import { sumBy } from "./collections";
import { unlessUnreadable } from "./inputFile";
import { walkFiles } from "./walk";
import { partialPathIn } from "./wholeFile";

/** Nobody sees it half gone. Another process may be removing it too. */
export async function removeFolder(folder: string): Promise<void> {
  const doomed = partialPathIn(path.dirname(folder));
  await fs.promises.rename(folder, doomed).catch((error: unknown) => {
    if (fs.existsSync(folder)) throw error;
  });
  await fs.promises.rm(doomed, { recursive: true, force: true });
}

export function folderBytes(folder: string): number {
  return sumBy(walkFiles(folder), (file) => unlessUnreadable(() => fs.statSync(file).size) ?? 0);
}
