// Reads the memory of a running process on this machine, without stopping it. We are its ancestor, which Yama allows.

import fs from "node:fs";
import { getOrCreate } from "../../../base/collections";
import { unlessUnreadable } from "../../../base/inputFile";
import type { Memory } from "../../../model/registerFindings";

const PAGE_BYTES = 4096;
/** 64 MiB. A walk that ranges over more is given up. */
const MAX_PAGES = 16_384;
/** A shared mapping may be a device's registers, which a read can change. */
const PRIVATE_MAPPING = /^(\w+)-(\w+) r..p /gm;

/** Each page is read once, when `work` first needs it. Undefined if the process has ended, or may not be read. */
export function withMemoryOf<Result>(pid: number, work: (memory: Memory) => Result): Result | undefined {
  const maps = unlessUnreadable(() => fs.readFileSync(`/proc/${pid}/maps`, "latin1"));
  const descriptor = maps ? unlessUnreadable(() => fs.openSync(`/proc/${pid}/mem`, "r")) : undefined;
  if (!maps || descriptor === undefined) return undefined;
  const ranges = [...maps.matchAll(PRIVATE_MAPPING)].map(([, start, end]) => [
    parseInt(start, 16),
    parseInt(end, 16),
  ]);
  const pages = new Map<number, Buffer | undefined>();
  const readPage = (start: number): Buffer | undefined => {
    if (pages.size >= MAX_PAGES || !ranges.some(([from, to]) => from <= start && start < to))
      return undefined;
    const page = Buffer.allocUnsafeSlow(PAGE_BYTES);
    return unlessUnreadable(() => fs.readSync(descriptor, page, 0, PAGE_BYTES, start)) === PAGE_BYTES
      ? page
      : undefined;
  };
  const memory: Memory = (address, bytes) => {
    const offset = address % PAGE_BYTES;
    if (offset + bytes > PAGE_BYTES) {
      const [low, high] = [memory(address, bytes / 2), memory(address + bytes / 2, bytes / 2)];
      return low === undefined || high === undefined ? undefined : low | (high << BigInt(4 * bytes));
    }
    const page = getOrCreate(pages, address - offset, readPage);
    return page && (bytes === 8 ? page.readBigUInt64LE(offset) : BigInt(page.readUIntLE(offset, bytes)));
  };
  try {
    return work(memory);
  } finally {
    fs.closeSync(descriptor);
  }
}
