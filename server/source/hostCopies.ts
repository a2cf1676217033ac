// Where the sources fetched from a host are kept: by build, since another build may have other text.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import path from "node:path";
import { cacheFolder, keyOf } from "../binary/store";
import type { RecordedModule } from "../perf/modules";
import { baseName } from "../support/text";
import { trimFolder } from "../support/trim";

/** The version of the layout. package.json makes the editor open what is below it read-only. */
const LAYOUT = "host-sources-v1";
const MAX_BYTES = 2 ** 28;

export function hostCopyPath(module: RecordedModule, recordedFile: string): string {
  return path.join(cacheFolder(), LAYOUT, copyNameOf(module, recordedFile));
}

export function hasHostCopies(): boolean {
  return existsSync(path.join(cacheFolder(), LAYOUT));
}

/** Only the file's name is kept of its path, which comes from a binary and could lead anywhere. Runs use it too. */
export function copyNameOf(module: RecordedModule, recordedFile: string): string {
  const folder = createHash("sha256")
    .update(`${keyOf(module)}\0${recordedFile}`)
    .digest("hex")
    .slice(0, 24);
  return `${folder}/${baseName(recordedFile).replace(/^\.*$|[:*?"<>|\0]/g, "_")}`;
}

/** Copies used since `sinceMs` stay. */
export function trimHostCopies(sinceMs: number): Promise<void> {
  return trimFolder(path.join(cacheFolder(), LAYOUT), MAX_BYTES, sinceMs);
}
