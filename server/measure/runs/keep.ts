// Makes a run of an open recording: its perf.data, the files that name and hold its code, and its sources.

import fs from "node:fs";
import path from "node:path";
import { copyOpenFile, hasSameBytes } from "../../base/copyFile";
import { isSystemError, UserError } from "../../base/errors";
import { InputFile, unlessUnreadable } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { fillWhole, writeWhole } from "../../base/wholeFile";
import type { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import type { ElfFile } from "../../read/binary/elf";
import { DEBUG_SUFFIX, keyOf, ownKeyOf } from "../../read/locate/binaries/store";
import { linkedParts } from "../../read/locate/binaries/storedParts";
import { perfMapPath } from "../../read/locate/runtime/jit/processes";
import { type Contents, fingerprintAt, RunFile, toJson } from "./format";
import { keepSources } from "./keepSources";
import type { RunFacts } from "./origin";
import type { Run } from "./run";
import type { RunMarks, RunStore } from "./store";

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
      binaries: await keepCode(profile, folder, donors),
      problems: lastingProblems(profile),
      sources: await keepSources(profile, folder),
    };
    writeWhole(path.join(folder, RunFile.contents), toJson(contents));
    const { shortName, samples } = profile.mainEvent;
    const recording = { event: shortName, samples, hottest: profile.functions().at(0)?.name ?? null };
    return { ...facts, recording };
  });
  profile.belongTo(run);
  return run;
}

/** Once a binary is in the run, nothing else would remember a doubt about it. */
function lastingProblems({ origin, problems }: Profile): Problem[] {
  const all = [...(origin.notes ?? []), ...problems.filter(({ code }) => code === "unverified-binary")];
  return [...new Map(all.map((problem) => [problem.message, problem])).values()];
}

/** Returns its fingerprint. It is copied, however large: through a hard link, `cp other.data perf.data` would end it. */
async function keepRecording({ recording }: Profile, destination: string): Promise<string> {
  const file = InputFile.open(recording.path);
  try {
    if (file?.stats.mtimeMs !== recording.modifiedMs)
      throw new UserError(`${recording.path} has changed since it was read.`);
    await copyOpenFile(file, destination);
  } finally {
    file?.close();
  }
  return fingerprintAt(destination) ?? "";
}

/** Runs share a file by hard links, if it has the same bytes. Nothing outside the runs is ever linked to. */
async function keepCode(profile: Profile, folder: string, donors: Run[]): Promise<Contents["binaries"]> {
  const kept: Contents["binaries"] = [];
  const keep = async (
    baseName: string,
    copy: (destination: string) => Promise<void>,
    same?: InputFile,
  ): Promise<void> => {
    const name = `${RunFile.binaries}/${baseName}`;
    const destination = path.join(folder, name);
    const twin = same && donors.map((run) => run.fileAt(name)).find((other) => holdsTheSame(other, same));
    if (!twin || !(await tryLink(twin, destination))) await copy(destination);
    kept.push({ name, bytes: fs.statSync(destination).size });
  };
  await fs.promises.mkdir(path.join(folder, RunFile.binaries));
  for (const [name, { file, builtMs }] of binaryFiles(profile))
    await keep(name, (destination) => copyOpenFile(file, destination, builtMs), file);
  for (const [inCache, found] of new Map(runtimeFiles(profile))) {
    const file = InputFile.tryOpen(found);
    if (!file) continue;
    // Only a file of the cache is sure to stay as it is while it is compared.
    const same = found === inCache ? file : undefined;
    await keep(path.basename(inCache), (destination) => copyStream(found, destination), same).finally(() =>
      file.close(),
    );
  }
  return kept;
}

/** Each binary and the files of its debug info, as the profile has them open, by their names in the run. */
function binaryFiles({ usedModules }: Profile): Map<string, ElfFile> {
  const files = new Map<string, ElfFile>();
  for (const module of usedModules) {
    const { recorded } = module;
    const binary = recorded.kind === "file" ? module.binary : undefined;
    if (!(binary instanceof Binary)) continue;
    const namesake = files.get(keyOf(recorded));
    const isOtherFile = namesake !== undefined && !hasSameBytes(namesake.file, binary.code.file);
    const key = isOtherFile ? ownKeyOf(recorded) : keyOf(recorded);
    files.set(key, binary.code);
    if (binary.debug) files.set(key + DEBUG_SUFFIX, binary.debug);
    for (const { elf, nameInRun } of linkedParts(module.linkedFiles())) files.set(nameInRun(key), elf);
  }
  return files;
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

function holdsTheSame(path: string, file: InputFile): boolean {
  if (unlessUnreadable(() => fs.statSync(path).size) !== file.size) return false;
  const other = InputFile.tryOpen(path);
  try {
    return other !== undefined && hasSameBytes(other, file);
  } finally {
    other?.close();
  }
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

/** For a file in /proc, which has no size, and one that a live process may still be adding to. */
async function copyStream(file: string, destination: string): Promise<void> {
  const { mtime } = await fs.promises.stat(file);
  await fillWhole(destination, (partial) => fs.promises.writeFile(partial, fs.createReadStream(file)));
  await fs.promises.utimes(destination, new Date(), mtime);
}
