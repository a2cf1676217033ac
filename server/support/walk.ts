import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "./inputFile";

/** Lists the files below a folder, nearest first. Links to files are listed; links to folders are not followed. */
export function* walkFiles(
  root: string,
  enters: (folderName: string) => boolean = () => true,
): Generator<string> {
  const folders = [root];
  for (const folder of folders) {
    for (const entry of unlessUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? []) {
      const entryPath = path.join(folder, entry.name);
      if (!entry.isDirectory()) yield entryPath;
      else if (enters(entry.name)) folders.push(entryPath);
    }
  }
}
