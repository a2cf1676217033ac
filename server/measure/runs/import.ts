// Makes a run of a file: an exported run, or a perf.data that was recorded some other way.

import type { SearchPaths } from "../../api/opening";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { baseName, printable, truncate } from "../../base/text";
import { isZip } from "./find";
import { readManifest } from "./format";
import { keepRun } from "./keep";
import { openProfile } from "./openProfile";
import { MAX_NAME_LENGTH, type Run } from "./run";
import type { RunStore } from "./store";
import { unpack } from "./unpack";

/** It is pinned, since it keeps its own date, and the cap would take it for an old run. */
export async function importRun(store: RunStore, file: string, paths: SearchPaths, task: Task): Promise<Run> {
  if (!isZip(file)) return importRecording(store, file, paths, task);
  return store.add({ isPinned: true }, async (folder) => {
    await unpack(file, folder, task);
    return { ...readManifest(folder, file), isImported: true };
  });
}

async function importRecording(store: RunStore, file: string, paths: SearchPaths, task: Task): Promise<Run> {
  const profile = await openProfile(file, paths, task);
  try {
    if (profile.run) throw new UserError(`${file} is already a run. Name an exported file or a perf.data.`);
    profile.functions();
    // Once a binary is in the run, nothing else would remember the doubt about it.
    profile.note(profile.problems.filter(({ code }) => code === "unverified-binary"));
    const { setup, modifiedMs } = profile.recording;
    const facts = {
      time: new Date(modifiedMs).toISOString(),
      host: setup?.hostName ?? "unknown",
      command: setup?.command ?? [],
      isImported: true,
    };
    return await keepRun(store, profile, { name: nameFor(file), isPinned: true }, facts, task);
  } finally {
    profile.close();
  }
}

/** Never the file's own name, which would then open this run in any folder that has no such file. */
function nameFor(file: string): string {
  return truncate(printable(`imported ${baseName(file)}`).normalize(), MAX_NAME_LENGTH);
}
