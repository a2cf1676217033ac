// Opens an exported file, by unpacking it into the cache once. It comes from someone else, so nothing in it is trusted.

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { cacheFolder } from "../../base/cacheFolder";
import { sumBy } from "../../base/collections";
import { causeOf, isSystemError, UserError } from "../../base/errors";
import { unlessUnreadable } from "../../base/inputFile";
import { folderBytes, removeFolder } from "../../base/partialFolder";
import type { Task } from "../../base/task";
import { formatCount, formatSize, truncate } from "../../base/text";
import { partialPathIn, removeAbandoned } from "../../base/wholeFile";
import { damaged, fingerprintAt, isRunFileName, MAX_JSON_BYTES, readManifest, RunFile } from "./format";
import { Run } from "./run";

/** The version of the layout: a run's folder for each file. package.json makes the editor open it read-only. */
const LAYOUT = "exports-v1";
const MAX_CACHE_BYTES = 8 * 2 ** 30;
/** One that was opened this recently may still be open, as the other side of a comparison. */
const IN_USE_MS = 3600_000;
const MAX_ENTRIES = 50_000;
const MAX_UNPACKED_BYTES = 64 * 2 ** 30;

export async function openExport(file: string, task: Task): Promise<Run> {
  const root = path.join(cacheFolder(), LAYOUT);
  const folder = path.join(root, fingerprintAt(file) ?? randomUUID());
  if (fs.existsSync(folder) && !isIntact(folder, file)) await removeFolder(folder);
  if (!fs.existsSync(folder)) {
    const partial = partialPathIn(root);
    await fs.promises.mkdir(partial, { recursive: true, mode: 0o700 });
    try {
      await unpack(file, partial, task);
      // Another process may have unpacked it meanwhile.
      await fs.promises.rename(partial, folder).catch((error: unknown) => {
        if (!fs.existsSync(folder)) throw error;
      });
    } finally {
      await fs.promises.rm(partial, { recursive: true, force: true });
    }
  }
  await fs.promises.utimes(folder, new Date(), new Date());
  await trim(root);
  return new Run(folder, path.resolve(file));
}

/** Programs that clean caches remove files one by one. */
function isIntact(folder: string, file: string): boolean {
  try {
    const run = new Run(folder, file);
    return !run.hasRecording || (run.requireRecording() !== "" && run.lossProblems().length === 0);
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

/** Fills an empty folder. Entries become plain files, never links, and only below it. */
export async function unpack(file: string, folder: string, task: Task): Promise<void> {
  const { openPromise } = await import("yauzl");
  let zip: ZipFile | undefined;
  try {
    zip = await openPromise(file, { autoClose: false });
    await unpackEntries(file, zip, folder, task);
  } catch (error) {
    task.signal?.throwIfAborted();
    if (error instanceof UserError || (isSystemError(error) && !isNameClash(error))) throw error;
    throw damaged(file, `it is cut short or is no valid zip file (${truncate(causeOf(error), 200)})`);
  } finally {
    zip?.close();
  }
}

function isNameClash({ code }: NodeJS.ErrnoException): boolean {
  return code === "EEXIST" || code === "ENOTDIR" || code === "ENAMETOOLONG";
}

async function unpackEntries(file: string, zip: ZipFile, folder: string, task: Task): Promise<void> {
  const entries = await listEntries(file, zip);
  const manifest = entries.find(({ fileName }) => fileName === RunFile.manifest);
  if (!manifest || manifest.uncompressedSize > MAX_JSON_BYTES)
    throw new UserError(
      `${file} is a zip file, but not an exported run. Unpack it, and open the perf.data in it.`,
    );
  const total = sumBy(entries, ({ uncompressedSize }) => uncompressedSize);
  let done = 0;
  const extract = async (entry: Entry): Promise<void> => {
    const onBytes = (count: number): void => task.report?.("Unpacking", (done += count) / total);
    if (!(await extractEntry(zip, entry, folder, onBytes, task.signal)))
      throw damaged(file, `its ${entry.fileName} fails its checksum`);
  };
  // A newer format is refused as that, before its other files are judged by this one's rules.
  await extract(manifest);
  const { time } = readManifest(folder, file);
  const stray = entries.find(({ fileName }) => !isRunFileName(fileName));
  if (stray)
    throw damaged(file, `it holds a file with the forbidden name "${truncate(stray.fileName, 200)}"`);
  requireRoom(file, total, folder);
  for (const entry of entries.filter((other) => other !== manifest)) {
    await extract(entry);
    // A source that the run lacks, and that is newer than this, may have changed.
    await fs.promises.utimes(path.join(folder, entry.fileName), new Date(), new Date(time));
  }
  const run = new Run(folder, file);
  if (run.hasRecording) run.requireRecording();
}

async function listEntries(file: string, zip: ZipFile): Promise<Entry[]> {
  if (zip.entryCount > MAX_ENTRIES)
    throw new UserError(`${file} holds over ${formatCount(MAX_ENTRIES)} files, which no exported run does.`);
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/")) entries.push(entry);
  return entries;
}

function requireRoom(file: string, bytes: number, folder: string): void {
  const needs = `${file} unpacks to ${formatSize(bytes)}`;
  if (bytes > MAX_UNPACKED_BYTES)
    throw new UserError(
      `${needs}, over the limit of ${formatSize(MAX_UNPACKED_BYTES)}. Ask for a shorter run.`,
    );
  const { bavail, bsize } = fs.statfsSync(folder);
  if (bytes > bavail * bsize)
    throw new UserError(
      `${needs}, but ${path.dirname(folder)} has ${formatSize(bavail * bsize)} free. Make room there.`,
    );
}

/** Tells whether its checksum is right, which the library leaves to us. */
async function extractEntry(
  zip: ZipFile,
  entry: Entry,
  folder: string,
  onBytes: (count: number) => void,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const file = path.join(folder, entry.fileName);
  await fs.promises.mkdir(path.dirname(file), { recursive: true });
  let checksum = 0;
  const input = await zip.openReadStreamPromise(entry);
  input.on("data", (chunk: Buffer) => {
    checksum = crc32(chunk, checksum);
    onBytes(chunk.length);
  });
  await pipeline(input, fs.createWriteStream(file, { flags: "wx", mode: 0o600 }), { signal });
  return checksum === entry.crc32;
}

/** Whole folders go, the least recently opened first. */
async function trim(root: string): Promise<void> {
  removeAbandoned(root);
  const folders = (await fs.promises.readdir(root))
    .filter((name) => !name.endsWith(".partial"))
    .map((name) => path.join(root, name))
    .map((folder) => ({ folder, usedMs: unlessUnreadable(() => fs.statSync(folder).mtimeMs) ?? 0 }))
    .sort((a, b) => b.usedMs - a.usedMs);
  let total = 0;
  for (const { folder, usedMs } of folders) {
    total += folderBytes(folder);
    if (total > MAX_CACHE_BYTES && usedMs < Date.now() - IN_USE_MS) await removeFolder(folder);
  }
}
