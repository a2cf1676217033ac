// Keeps the cache under its caps, but never at the cost of a recording that still exists.
//
// A claim lists the files of the cache that one recording needs, and the folders where that recording has been seen.
// It holds for as long as one of those folders has the recording, under any name.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { cacheFolder } from "../../../base/cacheFolder";
import { getOrCreate, lazy } from "../../../base/collections";
import { UserError } from "../../../base/errors";
import { InputFile, unlessUnreadable } from "../../../base/inputFile";
import { readRecord, writeRecord } from "../../../base/recordFile";
import { trimFolder } from "../../../base/trim";
import { walkFiles } from "../../../base/walk";
import { readHeader } from "../../perf/header";
import { BinaryStore } from "./store";

const LAYOUT = "claims-v1";
const CLAIM_NAME = /^[0-9a-f]{32}\.json$/;
const MAX_BINARY_BYTES = 8 * 2 ** 30;

interface Claim {
  /** See `markOf`. */
  mark: string;
  folders: string[];
  /** Relative to the cache. */
  files: string[];
}

export function newClaimName(): string {
  return `${randomBytes(16).toString("hex")}.json`;
}

export function claim(name: string, recording: string, files: string[]): void {
  const relative = files.map((file) => path.relative(cacheFolder(), file));
  const record: Claim = { mark: markOf(recording) ?? "", folders: [folderOf(recording)], files: relative };
  writeRecord(path.join(cacheFolder(), LAYOUT, name), record);
}

/** For a recording that is being opened, and may have been moved. A cache that cannot be written still serves it. */
export function renewClaim(name: string, recording: string): void {
  const file = path.join(cacheFolder(), LAYOUT, path.basename(name));
  const known = readClaim(file);
  if (!known || known.folders.includes(folderOf(recording))) return;
  unlessUnreadable(() => writeRecord(file, { ...known, folders: [...known.folders, folderOf(recording)] }));
}

/** Files used since `sinceMs` stay. */
export function trimBinaries(sinceMs: number, maxBytes = MAX_BINARY_BYTES): Promise<void> {
  return trimUnclaimed(new BinaryStore().folder, maxBytes, sinceMs);
}

export function trimUnclaimed(folder: string, maxBytes: number, sinceMs: number): Promise<void> {
  const claimed = lazy(claimedFiles);
  return trimFolder(folder, maxBytes, sinceMs, (file) => claimed().has(file));
}

/** Also drops the claims that have lapsed and have lost all their files. */
function claimedFiles(): Set<string> {
  const marks = new Map<string, Set<string | undefined>>();
  const marksIn = (folder: string): Set<string | undefined> =>
    getOrCreate(marks, folder, () => new Set([...walkFiles(folder, () => false)].map(markOf)));
  const claimed = new Set<string>();
  for (const file of walkFiles(path.join(cacheFolder(), LAYOUT))) {
    const known = CLAIM_NAME.test(path.basename(file)) ? readClaim(file) : undefined;
    if (!known) continue;
    const files = known.files.map((name) => path.join(cacheFolder(), name));
    if (known.folders.some((folder) => marksIn(folder).has(known.mark)))
      for (const each of files) claimed.add(each);
    else if (!files.some((each) => fs.existsSync(each))) fs.rmSync(file, { force: true });
  }
  return claimed;
}

function readClaim(file: string): Claim | undefined {
  const known = readRecord<Claim>(file);
  const isList = (value: unknown): boolean =>
    Array.isArray(value) && value.every((each) => typeof each === "string");
  return known && isList(known.folders) && isList(known.files) ? known : undefined;
}

/** The kernel numbers events from its boot on, and a recording keeps its numbers through any rewrite. */
function markOf(file: string): string | undefined {
  const input = InputFile.tryOpen(file);
  try {
    return input && String(readHeader(input).metadata.attributes.at(0)?.ids.at(0));
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  } finally {
    input?.close();
  }
}

function folderOf(recording: string): string {
  return path.dirname(path.resolve(recording));
}
