import fs from "node:fs";
import path from "node:path";
import { unlessUnreadable } from "./inputFile";
import { decodeName } from "./rawNames";

/** Lists the files below a folder, nearest first. Links to files are listed; links to folders are not followed. */
export function* walkFiles(
  root: string,
  enters: (folderName: string) => boolean = () => true,
): Generator<string> {
  const folders = [root];
  for (const folder of folders) {
    const options = { withFileTypes: true, encoding: "latin1" } as const;
    for (const entry of unlessUnreadable(() => fs.readdirSync(folder, options)) ?? []) {
      const name = decodeName(Buffer.from(entry.name, "latin1"));
      const entryPath = path.join(folder, name);
      if (!entry.isDirectory()) yield entryPath;
      else if (enters(name)) folders.push(entryPath);
    }
  }
}
