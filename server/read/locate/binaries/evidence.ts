// What a recording proves about a file, beyond its build id: by its inode, its dates, and where its code lies.

import type { Stats } from "node:fs";
import os from "node:os";
import type { ElfFile } from "../../binary/elf";
import { type Inode, isSystemPath, type RecordedModule } from "../../perf/modules";
import type { Recording } from "../../perf/recording";
import { JITTER_MS, latenessOf } from "./lateness";

/** "same" and "other" are about the file itself, whatever it holds. */
export type Evidence = { verdict: "same" | "unknown" } | { verdict: "other"; why: string };

const ANOTHER_FILE: Evidence = { verdict: "other", why: "it is another file now" };

/** What is known about the file that is at the module's path, or that has its inode. */
export function evidenceOf(stats: Stats, module: RecordedModule, recording: Recording): Evidence {
  const { inode } = module;
  const isSameInode = stats.ino === inode?.number;
  // Inodes can only be told apart on one device. A system path holds some other build on every machine.
  if (!isSameInode && (isOnDevice(stats, inode) || (!module.buildId && isSystemPath(module.path))))
    return ANOTHER_FILE;
  if (isSameInode && successorOf(module, recording)?.inode?.number === inode.number) return ANOTHER_FILE;
  const isHere = isSameInode || isOfThisMachine(recording);
  const isLater = stats.mtimeMs > recording.modifiedMs;
  const lateness = isHere ? latenessOf(stats, module, recording) : isLater ? "after" : "unclear";
  if (lateness === "after") return { verdict: "other", why: "it was written later" };
  // With a build id in its place the kernel gives no inode, but a file that was moved here has a later ctime.
  const isSame = inode ? isSameInode : stats.ctimeMs <= recording.modifiedMs + JITTER_MS;
  return { verdict: isSame && lateness === "before" ? "same" : "unknown" };
}

export function isOfThisMachine({ setup }: Recording): boolean {
  return (setup?.hostName ?? os.hostname()) === os.hostname();
}

/** The file that was last mapped from the module's path, if that is another one. */
export function successorOf(module: RecordedModule, { modules }: Recording): RecordedModule | undefined {
  const lastOf = ({ use }: RecordedModule): number => use?.times.last ?? -Infinity;
  const later = modules.filter(
    (other) => other.path === module.path && (other.use?.times.first ?? -Infinity) > lastOf(module),
  );
  return later.sort((a, b) => lastOf(a) - lastOf(b)).at(-1);
}

/** Whether its code lies where the recording mapped some. patchelf and BOLT move it, and keep the build id. */
export function fitsMappings({ codeRanges }: ElfFile, { use }: RecordedModule): boolean {
  if (!use || codeRanges.length === 0) return true;
  return codeRanges.some(
    ({ offset, size }) => use.offsets.start <= offset && offset + size <= use.offsets.end,
  );
}

/** Linux packs a device's numbers as 12 bits of minor, 12 of major, and the minor's low 8. */
export function isOnDevice({ dev }: Stats, inode: Inode | undefined): boolean {
  if (!inode) return false;
  const { deviceMajor, deviceMinor } = inode;
  return dev === (deviceMinor >>> 8) * 2 ** 20 + deviceMajor * 2 ** 8 + (deviceMinor & 0xff);
}
