// Every file is written here, whole or not at all: under a partial name beside its place, and then renamed.
// A partial name tells which process is writing, so that what a killed process left can be removed by the next.

import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { lazy } from "./collections";
import { isSystemError } from "./errors";
import { realPath, unlessUnreadable } from "./inputFile";
import { walkFiles } from "./walk";

/** Recordings, binaries, sources and notes are the user's own business. */
export const PRIVATE = 0o600;
/** The mode of a file that others may read, as far as the umask allows. */
export const SHAREABLE = 0o666;

const PARTIAL_NAME = /^\.asmheat-([0-9a-f]{8})-(\d+)-[0-9a-f]{8}\.partial$/;
/** The writer may be on another machine or in a container, where we cannot ask whether it lives. */
const ABANDONED_MS = 24 * 3600_000;

/** Process ids mean the same only within one boot of one machine, and within one PID namespace. */
const processScope = lazy((): string => {
  const boot = unlessUnreadable(() => fs.readFileSync("/proc/sys/kernel/random/boot_id", "latin1"));
  const namespace = unlessUnreadable(() => fs.readlinkSync("/proc/self/ns/pid"));
  return createHash("sha256").update([os.hostname(), boot, namespace].join("\0")).digest("hex").slice(0, 8);
});

const unfinished = new Set<string>();
const sweptFolders = new Set<string>();

/** A new name in `folder` for a file or folder that is still being written, or is being removed. */
export function partialPathIn(folder: string): string {
  const name = `.asmheat-${processScope()}-${process.pid}-${randomBytes(4).toString("hex")}.partial`;
  return path.join(folder, name);
}

/** A file that is being written at `path`, and that takes the place of `destination` only on `commit`. */
export class PartialFile {
  readonly path: string;
  readonly destination: string;

  /** `workFolder` must be on the same file system. A symbolic link at `destination` is followed, and stays. */
  constructor(destination: string, mode = PRIVATE, workFolder?: string) {
    this.destination = realPath(destination);
    const folder = workFolder ?? path.dirname(this.destination);
    if (!sweptFolders.has(folder)) removeAbandoned(folder);
    sweptFolders.add(folder);
    this.path = partialPathIn(folder);
    // A file that the user has made private stays so.
    const earlierMode = fs.statSync(this.destination, { throwIfNoEntry: false })?.mode ?? mode;
    fs.writeFileSync(this.path, "", { flag: "wx", mode: mode & (earlierMode | PRIVATE) });
    if (unfinished.size === 0) process.once("exit", discardAll);
    unfinished.add(this.path);
  }

  commit(destination = this.destination): void {
    this.flush();
    fs.renameSync(this.path, destination);
  }

  /** The bytes reach the disk first: a full disk may refuse them only now, and a crash must not leave an empty file. */
  flush(): void {
    const descriptor = fs.openSync(this.path, process.platform === "win32" ? "r+" : "r");
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Call it last, whatever happened. After `commit` there is nothing left to remove. */
  discard(): void {
    unlessUnreadable(() => fs.rmSync(this.path, { force: true }));
    unfinished.delete(this.path);
    if (unfinished.size === 0) process.off("exit", discardAll);
  }
}

export function writeWhole(
  file: string,
  data: string | Uint8Array,
  mode = PRIVATE,
  workFolder?: string,
): void {
  const partial = new PartialFile(file, mode, workFolder);
  try {
    fs.writeFileSync(partial.path, data);
    partial.commit();
  } finally {
    partial.discard();
  }
}

/** `fill` gets the path of an empty file. If it throws, `file` stays as it was. */
export async function fillWhole<T>(
  file: string,
  fill: (partialPath: string) => Promise<T>,
  mode = PRIVATE,
): Promise<T> {
  const partial = new PartialFile(file, mode);
  try {
    const result = await fill(partial.path);
    partial.commit();
    return result;
  } finally {
    partial.discard();
  }
}

/** Removes the partial files and folders in `folder` whose writers are gone. */
export function removeAbandoned(folder: string): void {
  for (const name of unlessUnreadable(() => fs.readdirSync(folder)) ?? []) {
    const [, scope, pid] = PARTIAL_NAME.exec(name) ?? [];
    if (!scope) continue;
    const entry = path.join(folder, name);
    if (scope === processScope() ? !isAlive(Number(pid)) : isIdle(entry))
      unlessUnreadable(() => fs.rmSync(entry, { recursive: true, force: true }));
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !isSystemError(error) || error.code !== "ESRCH";
  }
}

function isIdle(entry: string): boolean {
  const changedMs = (file: string): number => unlessUnreadable(() => fs.lstatSync(file).ctimeMs) ?? 0;
  return [entry, ...walkFiles(entry)].every((file) => changedMs(file) < Date.now() - ABANDONED_MS);
}

function discardAll(): void {
  for (const file of unfinished) unlessUnreadable(() => fs.rmSync(file, { force: true }));
}
