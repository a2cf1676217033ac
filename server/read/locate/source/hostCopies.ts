// Where the text that was compiled is kept, be it from this machine, a host or debuginfod. It goes by the content of
// the file that holds the lines, since another build may have other text and the same build id.

import { createHash } from "node:crypto";
import path from "node:path";
import { cacheFolder } from "../../../base/cacheFolder";
import { RAW_BYTES } from "../../../base/rawNames";
import { baseName } from "../../../base/text";
import type { RecordedModule } from "../../perf/modules";
import { trimUnclaimed } from "../binaries/claims";
import { BinaryStore, keyOf } from "../binaries/store";

/** The version of the layout. package.json makes the editor open what is below it read-only. */
const LAYOUT = "host-sources-v1";
const MAX_BYTES = 2 ** 28;

export function hostCopyPath(module: RecordedModule, recordedFile: string): string {
  const pin = new BinaryStore().pinOf(module);
  return copyPathFor(pin ? path.basename(pin.debug ?? pin.code) : keyOf(module), recordedFile);
}

/** `build` is the digest of the file that holds the lines, or failing that the module's key. */
export function copyPathFor(build: string, recordedFile: string): string {
  return path.join(cacheFolder(), LAYOUT, nameFor(build, recordedFile));
}

/** What a run calls its copy. */
export function copyNameOf(module: RecordedModule, recordedFile: string): string {
  return nameFor(keyOf(module), recordedFile);
}

/** Copies used since `sinceMs` stay. */
export function trimSourceCopies(sinceMs: number, maxBytes = MAX_BYTES): Promise<void> {
  return trimUnclaimed(path.join(cacheFolder(), LAYOUT), maxBytes, sinceMs);
}

/** Only the file's name is kept of its path, which comes from a binary and could lead anywhere. */
function nameFor(build: string, recordedFile: string): string {
  const folder = createHash("sha256").update(`${build}\0${recordedFile}`).digest("hex").slice(0, 24);
  return `${folder}/${baseName(recordedFile)
    .replace(/^\.*$|[:*?"<>|\0]/g, "_")
    .replace(RAW_BYTES, "_")}`;
}
