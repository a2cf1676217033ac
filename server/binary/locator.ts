// Finds the very file that a recording sampled, and its debug info. A wrong binary would put real numbers
// on the wrong instructions, so a file that cannot be the right one is never used.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { crc32 } from "node:zlib";
import { type Inode, isSystemPath, type RecordedModule } from "../perf/modules";
import type { Recording } from "../perf/recording";
import type { Problem } from "../protocol";
import { groupBy, lazy } from "../support/collections";
import { Cursor, stringAt } from "../support/cursor";
import { unlessDamaged, UserError } from "../support/errors";
import { unlessUnreadable } from "../support/inputFile";
import { walkFiles } from "../support/walk";
import { buildIdKey, buildIdPath, isSameBuild, SYSTEM_DEBUG_FOLDER } from "./buildId";
import { clientCachePaths } from "./debuginfod/settings";
import { hasDebugInfo } from "./dwarf/sections";
import { ElfFile } from "./elf";
import { latenessOf } from "./lateness";
import { LinkedFiles } from "./linkedFiles";
import type { BinaryStore } from "./store";

export interface Located {
  code?: ElfFile;
  /** A separate file with the debug info that `code` lacks. */
  debug?: ElfFile;
  problem?: Problem;
}

const HOW_TO_SUPPLY =
  "Record again, or name a folder that holds it (--binaries, or the asmheat.binaryPaths setting).";

export class BinaryLocator {
  private readonly suppliedFiles = lazy(() => this.folders.flatMap((folder) => [...walkFiles(folder)]));
  private readonly supplied = lazy(() => indexByBuildId(this.suppliedFiles()));

  constructor(
    private readonly recording: Recording,
    private readonly folders: string[],
    private readonly store: BinaryStore,
  ) {
    const missing = folders.find((folder) => !unlessUnreadable(() => fs.statSync(folder).isDirectory()));
    if (missing !== undefined)
      throw new UserError(`${missing} is not a folder. Name the folder that holds the binaries.`, {
        kind: "setting",
        name: "asmheat.binaryPaths",
      });
  }

  locate(module: RecordedModule): Located {
    const found = module.buildId ? this.byBuildId(module, module.buildId) : this.byName(module);
    return found.code && !hasDebugInfo(found.code)
      ? { ...found, debug: this.debugFileFor(module, found.code) }
      : found;
  }

  /** The `.dwo`, `.dwp` and dwz files of a binary that was located. */
  linkedFiles(module: RecordedModule, code: ElfFile, debug: ElfFile | undefined): LinkedFiles {
    const homes = new Set([(debug ?? code).path, code.path, module.path, this.besideRecording(module)]);
    const supplied = {
      all: this.suppliedFiles,
      withBuildId: (buildId: string) => this.suppliedWith(buildId),
    };
    return new LinkedFiles(module, [...homes], supplied, this.store);
  }

  private suppliedWith(buildId: string): string[] {
    return this.supplied().get(buildIdKey(buildId)) ?? [];
  }

  private besideRecording(module: RecordedModule): string {
    return path.join(path.dirname(this.recording.path), path.posix.basename(module.path));
  }

  private byBuildId(module: RecordedModule, buildId: string): Located {
    const isRight = (elf: ElfFile): boolean => elf.hasCode && isSameBuild(elf.buildId, buildId);
    // Stripping leaves the build id as it was, so the first match need not be the best.
    const code =
      ElfFile.find(
        this.candidates(module, buildId),
        (elf) => isRight(elf) && elf.section(".symtab") !== undefined,
      ) ?? ElfFile.find(this.candidates(module, buildId), isRight);
    if (code) return { code };
    const id = `build id ${buildId}`;
    return {
      problem: fs.existsSync(module.path)
        ? changedProblem(module, `it no longer has ${id}`)
        : missingProblem(module, id),
    };
  }

  private *candidates(module: RecordedModule, buildId: string): Generator<string> {
    if (this.store.isInRun(module)) yield this.store.pathOf(module);
    yield module.path;
    yield this.store.pathOf(module);
    yield this.besideRecording(module);
    yield* this.suppliedWith(buildId);
    yield path.join(os.homedir(), ".debug", buildIdPath(buildId), "elf"); // perf's own cache.
    yield* clientCachePaths(buildId, "executable");
  }

  /** With no build id there is only a name to go by, and the file's age and inode as evidence. */
  private byName(module: RecordedModule): Located {
    const kept = ElfFile.tryOpen(this.store.pathOf(module));
    if (kept) return { code: kept };
    const name = path.posix.basename(module.path);
    const namesakes = this.suppliedFiles().filter((file) => path.basename(file) === name);
    const supplied = ElfFile.find(namesakes, (elf) => elf.hasCode);
    if (supplied) return { code: supplied, problem: unverifiedProblem(module, supplied) };

    const code = ElfFile.tryOpen(module.path);
    if (!code) return { problem: missingProblem(module, "no build id was recorded") };
    const { stats } = code.file;
    const isSameInode = stats.ino === module.inode?.number;
    // Inodes can only be told apart on one device. A system path holds some other build on every machine.
    const isOtherFile = !isSameInode && (isOnDevice(stats, module.inode) || isSystemPath(module.path));
    // A rebuild can get the old inode number, and a copy of the recording has a new date.
    const lateness = isSameInode && this.recording.isCopy ? latenessOf(stats, module) : "before";
    if (isOtherFile || stats.mtimeMs > this.recording.modifiedMs || lateness === "after") {
      code.close();
      return {
        problem: changedProblem(module, isOtherFile ? "it is another file now" : "it was written later"),
      };
    }
    return isSameInode && lateness === "before"
      ? { code }
      : { code, problem: unverifiedProblem(module, code) };
  }

  private debugFileFor(module: RecordedModule, code: ElfFile): ElfFile | undefined {
    const candidates = [
      this.store.debugPathOf(module),
      this.store.pathOf(module),
      ...(code.buildId ? this.suppliedWith(code.buildId) : []),
      ...[module.path, code.path].flatMap((home) => debugFileCandidates(home, code)),
      ...(code.buildId ? clientCachePaths(code.buildId, "debuginfo") : []),
    ];
    return ElfFile.find(new Set(candidates), (elf) => hasDebugInfo(elf) && describes(elf, code));
  }
}

/** The places where gdb looks for the debug file of the binary at `binaryPath`. */
export function debugFileCandidates(binaryPath: string, code: ElfFile): string[] {
  const link = code.section(".gnu_debuglink");
  const name =
    link &&
    unlessDamaged(
      () => path.basename(stringAt(code.contentsOf(link), 0)),
      () => "",
    );
  const home = path.posix.dirname(binaryPath);
  const linked = name
    ? [home, `${home}/.debug`, SYSTEM_DEBUG_FOLDER + home].map((folder) => `${folder}/${name}`)
    : [];
  return code.buildId ? [`${SYSTEM_DEBUG_FOLDER}/${buildIdPath(code.buildId)}.debug`, ...linked] : linked;
}

export function describes(debug: ElfFile, code: ElfFile): boolean {
  if (code.buildId) return isSameBuild(debug.buildId, code.buildId);
  const link = code.section(".gnu_debuglink");
  if (!link) return false;
  // The link ends with a checksum of the whole debug file.
  return unlessDamaged(
    () => new Cursor(code.contentsOf(link)).fromEnd(4).u32() === crc32(debug.file.read(0, debug.file.size)),
    () => false,
  );
}

function indexByBuildId(files: string[]): Map<string, string[]> {
  return groupBy(files, (file) => {
    const elf = ElfFile.tryOpen(file);
    elf?.close();
    return elf?.buildId ? buildIdKey(elf.buildId) : "";
  });
}

/** Linux packs a device's numbers as 12 bits of minor, 12 of major, and the minor's low 8. */
function isOnDevice({ dev }: fs.Stats, inode: Inode | undefined): boolean {
  if (!inode) return false;
  const { deviceMajor, deviceMinor } = inode;
  return dev === (deviceMinor >>> 8) * 2 ** 20 + deviceMajor * 2 ** 8 + (deviceMinor & 0xff);
}

function missingProblem(module: RecordedModule, identity: string): Problem {
  const message = `Cannot find ${module.path} (${identity}), so its samples have no names or code. ${HOW_TO_SUPPLY}`;
  return { code: "binary-missing", message };
}

function changedProblem(module: RecordedModule, evidence: string): Problem {
  const message = `${module.path} has changed since the recording: ${evidence}. Its samples get no names or code. ${HOW_TO_SUPPLY}`;
  return { code: "binary-changed", message };
}

function unverifiedProblem(module: RecordedModule, used: ElfFile): Problem {
  const message =
    `The recording has no build id for ${module.path}, ` +
    `so ${used.path} cannot be confirmed as the file that ran. Link with -Wl,--build-id.`;
  return { code: "unverified-binary", message };
}
