// Writes a run as one file: a zip of its folder, as far as that may go to someone else.

import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { causeOf, isSystemError, UserError } from "../../base/errors";
import { unlessUnreadable } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { formatSize } from "../../base/text";
import { fillWhole, PartialFile } from "../../base/wholeFile";
import { isZip } from "./find";
import type { Run } from "./run";
import { type Entries, shareableEntries } from "./shareable";

interface ExportOptions {
  output: string;
  omitsSource?: boolean;
}

/** Whole or not at all, and for its owner alone. It replaces a zip or an empty file, and no other kind of file. */
export async function exportRun(run: Run, options: ExportOptions, task: Task): Promise<{ bytes: number }> {
  const { output, omitsSource = false } = options;
  const existing = unlessUnreadable(() => fs.statSync(output));
  if (existing && !(existing.isFile() && (existing.size === 0 || isZip(output))))
    throw new UserError(`${output} exists, and is not an exported run. Choose another name.`);
  let scratch: PartialFile | undefined;
  try {
    scratch = new PartialFile(output);
    const entries = await shareableEntries(run, scratch.path, omitsSource, task);
    await fillWhole(output, (file) => writeZip(entries, file, task));
    return { bytes: fs.statSync(output).size };
  } catch (error) {
    task.signal?.throwIfAborted();
    if (!isSystemError(error) || error.path?.startsWith(run.folder + path.sep)) throw error;
    throw new UserError(`Cannot write ${output}: ${causeOf(error)}. Choose another place.`);
  } finally {
    scratch?.discard();
  }
}

async function writeZip(entries: Entries, file: string, task: Task): Promise<void> {
  const { ZipFile } = await import("yazl");
  const zip = new ZipFile();
  const destination = (await fs.promises.open(file, "w")).createWriteStream();
  zip.on("error", (error: Error) => zip.outputStream.destroy(error));
  for (const [name, content] of entries) {
    if (typeof content === "string") zip.addFile(content, name);
    else zip.addBuffer(content, name);
  }
  zip.end();
  zip.outputStream.on("data", () => task.report?.(`Written ${formatSize(destination.bytesWritten)}`));
  await pipeline(zip.outputStream, destination, { signal: task.signal });
}
