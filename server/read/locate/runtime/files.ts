// Reads files that have no fixed size: those that a live process still appends to, and those in /proc.

import fs from "node:fs";
import { unlessUnreadable } from "../../../base/inputFile";

const CHUNK_BYTES = 2 ** 20;

export interface Snapshot {
  path: string;
  bytes: Buffer;
  modifiedMs: number;
  /** There was more than the limit allows. */
  isCut: boolean;
}

/** Undefined unless it is a readable, regular file: paths come from recordings, and must not make us block. */
export function readSnapshot(path: string, maxBytes: number): Snapshot | undefined {
  return unlessUnreadable(() => {
    if (!fs.statSync(path).isFile()) return undefined;
    const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile()) return undefined;
      const bytes = readUpTo(descriptor, stats.size, maxBytes + 1);
      const isCut = bytes.length > maxBytes;
      return { path, bytes: bytes.subarray(0, maxBytes), modifiedMs: stats.mtimeMs, isCut };
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

function readUpTo(descriptor: number, expected: number, limit: number): Buffer {
  let bytes = Buffer.allocUnsafe(Math.min(expected + CHUNK_BYTES, limit));
  for (let length = 0; ;) {
    const count = fs.readSync(descriptor, bytes, length, bytes.length - length, null);
    length += count;
    if (count === 0 || length === limit) return bytes.subarray(0, length);
    if (length === bytes.length) bytes = Buffer.concat([bytes], Math.min(length * 2, limit));
  }
}
