// The kernel that we are running on. On other systems than Linux, each answer is undefined.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Cursor } from "../../../../base/cursor";
import { unlessDamaged } from "../../../../base/errors";
import { unlessUnreadable } from "../../../../base/inputFile";
import { buildIdPath } from "../../../binary/buildId";
import { findBuildId } from "../../../binary/elf";
import { readSnapshot } from "../files";

const KERNEL_NOTES = "/sys/kernel/notes";
const MAX_NOTES_BYTES = 2 ** 16;
const NOTE_ALIGNMENT = 4;

export function kernelBuildId(): string | undefined {
  const notes = readSnapshot(KERNEL_NOTES, MAX_NOTES_BYTES)?.bytes;
  return unlessDamaged(
    () => notes && findBuildId(new Cursor(notes), NOTE_ALIGNMENT),
    () => undefined,
  );
}

/** The vDSO that the kernel mapped into this process. */
export function ownVdso(): Buffer | undefined {
  return unlessUnreadable(() => {
    const range = /^([0-9a-f]+)-([0-9a-f]+) .*\[vdso\]$/m.exec(fs.readFileSync("/proc/self/maps", "latin1"));
    if (!range) return undefined;
    const [start, end] = range.slice(1).map((digits) => BigInt(`0x${digits}`));
    const image = Buffer.alloc(Number(end - start));
    const memory = fs.openSync("/proc/self/mem", "r");
    try {
      return image.subarray(0, fs.readSync(memory, image, 0, image.length, start));
    } finally {
      fs.closeSync(memory);
    }
  });
}

/** A file that `perf record` put in its own cache. */
export function inPerfCache(buildId: string, name: string): string {
  return path.join(os.homedir(), ".debug", buildIdPath(buildId), name);
}
