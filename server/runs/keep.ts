// Makes a run of an open recording: its perf.data, the files that name and hold its code, and its sources.

import fs from "node:fs";
import path from "node:path";
import { Binary } from "../binary/binary";
import { linkedParts, ownParts } from "../binary/parts";
import { BinaryStore } from "../binary/store";
import type { Profile } from "../profile/profile";
import { perfMapPath } from "../runtime/jit/processes";
import { isSystemError, UserError } from "../support/errors";
import { realPath, unlessUnreadable } from "../support/inputFile";
import type { Task } from "../support/task";
import { type Contents, fingerprintAt, RunFile, toJson } from "./format";
import { keepSources } from "./keepSources";
import type { RunFacts } from "./origin";
import type { Run } from "./run";
import type { RunMarks, RunStore } from "./store";

/** From here on a second copy costs time and room that the user would notice. */
const LINK_FROM_BYTES = 64 * 2 ** 20;
/** How many runs back to look for a binary to share. */
const MAX_DONORS = 50;

/** The profile becomes the run's profile, with no second reading. */
export async function keepRun(
  store: RunStore,
  profile: Profile,
  marks: RunMarks,
  facts: RunFacts,
  task: Task,
): Promise<Run> {
  task.report?.("Keeping the run");
  const donors = store
    .list()
    .runs.filter(({ manifest }) => !manifest.isImported)
    .slice(0, MAX_DONORS);
  const run = await store.add(marks, async (folder) => {
    const contents: Contents = {
      fingerprint: await keepRecording(profile, path.join(folder, RunFile.recording)),
      problems: profile.origin.notes ?? [],
      binaries: await keepCode(profile, folder, donors),
      sources: await keepSources(profile, folder),
    };
    await fs.promises.writeFile(path.join(folder, RunFile.contents), toJson(contents));
    const { label, samples } = profile.mainEvent;
    const recording = { event: label, samples, hottest: profile.functions().at(0)?.name ?? null };
    return { ...facts, recording };
  });
  profile.belongTo(run);
  return run;
}

/** Returns its fingerprint. A large one is hard-linked: perf and we replace a recording, and never write over it. */
async function keepRecording({ recording }: Profile, destination: string): Promise<string> {
  const original = realPath(recording.path);
  const { size, mtimeMs } = await fs.promises.stat(original);
  if (mtimeMs !== recording.modifiedMs)
    throw new UserError(`${recording.path} has changed since it was read.`);
  if (size < LINK_FROM_BYTES || !(await tryLink(original, destination))) await copy(original, destination);
  return fingerprintAt(destination) ?? "";
}

/** Runs share a binary by hard links. The cache is never linked to: it changes its files' dates, which readers check. */
async function keepCode(profile: Profile, folder: string, donors: Run[]): Promise<Contents["binaries"]> {
  const kept: Contents["binaries"] = [];
  await fs.promises.mkdir(path.join(folder, RunFile.binaries));
  const files = new Map([...binaryFiles(profile), ...runtimeFiles(profile)]);
  for (const [inCache, file] of files) {
    const bytes = sizeOf(file);
    if (bytes === undefined) continue;
    const name = `${RunFile.binaries}/${path.basename(inCache)}`;
    const twin = donors.map((run) => run.fileAt(name)).find((other) => sizeOf(other) === bytes);
    const destination = path.join(folder, name);
    if (!twin || !(await tryLink(twin, destination))) await copy(file, destination);
    kept.push({ name, bytes: fs.statSync(destination).size });
  }
  return kept;
}

/** Each binary and the files of its debug info: its path in the cache, and the file to copy. */
function binaryFiles({ usedModules }: Profile): [string, string][] {
  const cache = new BinaryStore();
  const parts = usedModules.flatMap((module) => {
    const { recorded } = module;
    const binary = recorded.kind === "file" ? module.binary : undefined;
    if (!(binary instanceof Binary)) return [];
    return [...ownParts(binary, recorded, cache), ...linkedParts(module.linkedFiles(), recorded, cache)];
  });
  // The cache's copy is the safer one, since a build may already be under way.
  return parts.map(({ elf, destination }) => [
    destination,
    sizeOf(destination) === elf.file.size ? destination : elf.path,
  ]);
}

/** The perf maps, jitdumps, vDSO and kallsyms that name its code, in the same form. */
function runtimeFiles({ runtime, usedModules }: Profile): [string, string][] {
  if (!runtime) return [];
  const { jit, kept } = runtime;
  // They are looked for only when a module is first opened.
  for (const module of usedModules) void module.binary;
  const refusals = jit.sampledProcesses.flatMap(({ pid, dumpPaths }) =>
    [perfMapPath(pid), ...dumpPaths].map((file) => kept.jitFile(file, pid, "stale")),
  );
  return [...kept.borrowed, ...refusals.map((file): [string, string] => [file, file])];
}

function sizeOf(file: string): number | undefined {
  return unlessUnreadable(() => fs.statSync(file).size);
}

/** It fails across file systems, and on those that have no links. */
async function tryLink(file: string, destination: string): Promise<boolean> {
  try {
    await fs.promises.link(file, destination);
    return true;
  } catch (error) {
    if (isSystemError(error)) return false;
    throw error;
  }
}

/** The date is kept: binaries and sources that are not in the run are judged by it. */
async function copy(file: string, destination: string): Promise<void> {
  const { mtime, size } = await fs.promises.stat(file);
  // A file in /proc has no size, and would be copied as empty.
  if (size === 0) await fs.promises.writeFile(destination, fs.createReadStream(file));
  else await fs.promises.copyFile(file, destination, fs.constants.COPYFILE_FICLONE);
  await fs.promises.utimes(destination, new Date(), mtime);
}
