// Copies and compares open files. A build may give a file's name to another at any moment, so names are not used.

import { createHash } from "node:crypto";
import fs from "node:fs";
import type { InputFile } from "./inputFile";
import { fillWhole, PRIVATE } from "./wholeFile";

/** The SHA-256 of a file, as `sha256sum` prints it. */
export function digestOf(file: InputFile): string {
  const hash = createHash("sha256");
  for (const chunk of file.chunks()) hash.update(chunk);
  return hash.digest("hex");
}

export function hasSameBytes(a: InputFile, b: InputFile): boolean {
  if (a.size !== b.size) return false;
  let offset = 0;
  for (const chunk of a.chunks()) {
    if (!chunk.equals(b.read(offset, chunk.length))) return false;
    offset += chunk.length;
  }
  return true;
}

/** Whole or not at all. The copy never shares an inode with the file, but shares its blocks where that is possible. */
export function copyOpenFile(
  file: InputFile,
  destination: string,
  modifiedMs = file.stats.mtimeMs,
): Promise<void> {
  return fillWhole(destination, async (partial) => {
    if (file.isStillAtPath) {
      await fs.promises.copyFile(file.path, partial, fs.constants.COPYFILE_FICLONE);
      await fs.promises.chmod(partial, PRIVATE);
    }
    if (!file.isStillAtPath) await fs.promises.writeFile(partial, file.chunks());
    await fs.promises.utimes(partial, new Date(), modifiedMs / 1000);
  });
}
