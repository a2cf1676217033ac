// What a user may type where a recording is wanted: a perf.data, an exported file, or a kept run.

import fs from "node:fs";
import path from "node:path";
import { hasMagic, unlessUnreadable } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { RunFile } from "./format";
import { Run } from "./run";
import { RunStore } from "./store";
import { openExport } from "./unpack";

const ZIP_MAGIC = "PK\x03\x04";

interface FindOptions {
  store?: RunStore;
  /** `last` then skips the runs that have only counters or calls. */
  needsRecording?: boolean;
}

/** Undefined for what is no run, such as a plain perf.data. A file wins over a run of the same name. */
export async function findRun(
  text: string,
  options: FindOptions = {},
  task: Task = {},
): Promise<Run | undefined> {
  const stats = text.includes("\0") ? undefined : unlessUnreadable(() => fs.statSync(text));
  if (stats && !stats.isDirectory()) return isZip(text) ? openExport(text, task) : undefined;
  if (stats && fs.existsSync(path.join(text, RunFile.manifest))) return new Run(path.resolve(text));
  const { store = new RunStore(), needsRecording } = options;
  await store.unshareRecordings();
  // The folder of a run that has since been deleted.
  if (path.dirname(text) === store.folder) return store.get(path.basename(text));
  const id = store.idsFor(text, (run) => run.hasRecording || !needsRecording).at(0);
  return id === undefined ? undefined : store.get(id);
}

export function isZip(file: string): boolean {
  return hasMagic(file, ZIP_MAGIC);
}
