// Finds the very file that a recording sampled, and its debug info. A wrong binary would put real numbers
// on the wrong instructions, so a file that cannot be the right one is never used.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { groupBy, lazy } from "../../../base/collections";
import { UserError } from "../../../base/errors";
import { realPath, unlessUnreadable } from "../../../base/inputFile";
import type { Problem } from "../../../base/problem";
import { walkFiles } from "../../../base/walk";
import { buildIdKey, buildIdPath, isSameBuild } from "../../binary/buildId";
import { describes, isLinked, linkedDebugPaths, systemDebugPaths } from "../../binary/debugFile";
import { hasDebugInfo } from "../../binary/dwarf/sections";
import { ElfFile } from "../../binary/elf";
import { isInterchangeable } from "../../binary/sameCode";
import { formerPathOf, isNameless, type RecordedModule } from "../../perf/modules";
import type { Recording } from "../../perf/recording";
import { clientCachePaths } from "../debuginfod/settings";
import { renewClaim } from "./claims";
import { type Evidence, evidenceOf, fitsMappings, isOfThisMachine, isOnDevice } from "./evidence";
import { LinkedFiles } from "./linkedFiles";
import * as problems from "./locatorProblems";
import type { BinaryStore } from "./store";

interface Located {
  code?: ElfFile;
  /** A separate file with the debug info, or at least the names, that `code` lacks. */
  debug?: ElfFile;
  problem?: Problem;
  /** Why it has no lines, if they are known to have been lost. */
  debugProblem?: Problem;
}

/** Every output of BOLT for one input has the same build id. */
const BOLT_NOTE = ".note.bolt_info";
/** A command may name thousands of inputs. */
const MAX_COMMAND_WORDS = 32;

export class BinaryLocator {
  private readonly suppliedFiles = lazy(() => this.folders.flatMap((folder) => [...walkFiles(folder)]));
  private readonly supplied = lazy(() => indexByBuildId(this.suppliedFiles()));

  constructor(
    private readonly recording: Recording,
    private readonly folders: string[],
    private readonly store: BinaryStore,
  ) {
    const missing = folders.find((folder) => !unlessUnreadable(() => fs.statSync(folder).isDirectory()));
    if (missing !== undefined) {
      throw new UserError(`${missing} is not a folder. Name the folder that holds the binaries.`, {
        kind: "setting",
        name: "asmheat.binaryPaths",
      });
    }
  }

  locate(module: RecordedModule): Located {
    const found =
      this.kept(module) ?? (module.buildId ? this.byBuildId(module, module.buildId) : this.byName(module));
    const { code } = found;
    if (!code || hasDebugInfo(code)) return found;
    const debug = found.debug ?? this.debugFileFor(module, code);
    const hasLines = debug !== undefined && hasDebugInfo(debug);
    return { ...found, debug, debugProblem: hasLines ? undefined : whyNoLines(module, code) };
  }

  /** The `.dwo`, `.dwp` and dwz files of a binary that was located. */
  linkedFiles(module: RecordedModule, code: ElfFile, debug: ElfFile | undefined): LinkedFiles {
    const homes = new Set([(debug ?? code).path, code.path, module.path, this.besideRecording(module)]);
    const supplied = {
      all: this.suppliedFiles,
      withBuildId: (buildId: string) => this.suppliedWith(buildId),
    };
    return new LinkedFiles(module, debug ?? code, [...homes], supplied, this.store);
  }

  /** Whether its paths are those of another machine. */
  ranElsewhere(module: RecordedModule): boolean {
    return !isOfThisMachine(this.recording) || this.store.pinOf(module)?.isFromHost === true;
  }

  /** Where a file with the module's build id may be on this machine. */
  *candidates(module: RecordedModule): Generator<string> {
    const { buildId } = module;
    yield formerPathOf(module);
    yield this.besideRecording(module);
    if (isNameless(module)) yield* commandFilesOf(this.recording, path.dirname(this.recording.path));
    if (!buildId) return;
    yield* this.suppliedWith(buildId);
    yield* this.store.copiesOf(buildId);
    yield this.store.pathOf(module);
    yield path.join(os.homedir(), ".debug", buildIdPath(buildId), "elf"); // perf's own cache.
    yield* clientCachePaths(buildId, "executable");
  }

  private suppliedWith(buildId: string): string[] {
    return this.supplied().get(buildIdKey(buildId)) ?? [];
  }

  private besideRecording(module: RecordedModule): string {
    return path.join(path.dirname(this.recording.path), path.posix.basename(formerPathOf(module)));
  }

  /** The copy that was made of it when it was recorded. */
  private kept(module: RecordedModule): Located | undefined {
    const { store } = this;
    const isRight = (elf: ElfFile): boolean =>
      elf.hasCode && (!module.buildId || isSameBuild(elf.buildId, module.buildId));
    const pin = store.pinOf(module);
    const inRun = store.isInRun(module) ? ElfFile.find([store.pathOf(module)], isRight) : undefined;
    if (inRun) return { code: inRun };
    const code = ElfFile.find([pin ? store.fileAt(pin.code) : []].flat(), isRight);
    if (!pin || !code) return undefined;
    if (pin.claim) renewClaim(pin.claim, this.recording.path);
    const debug = ElfFile.find([pin.debug ? store.fileAt(pin.debug) : []].flat(), hasDebugInfo);
    for (const elf of [code, debug]) if (elf) elf.builtMs = pin.builtMs;
    return {
      code,
      debug,
      problem: pin.doubt ? { code: "unverified-binary", message: pin.doubt } : undefined,
    };
  }

  private byBuildId(module: RecordedModule, buildId: string): Located {
    const hasId = (elf: ElfFile): boolean => elf.hasCode && isSameBuild(elf.buildId, buildId);
    const atPath = ElfFile.find([module.path], hasId);
    const evidence = atPath && this.evidenceOf(atPath, module);
    if (evidence?.verdict === "same") return { code: atPath };
    atPath?.close();
    // perf reads the build ids of its table when it exits, so that of a file that changed before then is the new one's.
    const isIdLate = atPath && module.inode && atPath.file.stats.mtimeMs <= this.recording.modifiedMs;
    if (isIdLate && evidence?.verdict === "other" && isOnDevice(atPath.file.stats, module.inode))
      return { problem: problems.changed(module, evidence.why) };

    const files = [...new Set(this.candidates(module))].flatMap((file) => ElfFile.find([file], hasId) ?? []);
    const found = this.chooseAmong(files, module);
    for (const elf of files) if (elf !== found?.code) elf.close();
    if (found) return found;
    if (files.length > 0) return { problem: problems.rewritten(module, files[0]) };
    const other = ElfFile.tryOpen(module.path);
    other?.close();
    if (other?.damage) return { problem: problems.damaged(other, "Its samples get no names or code.") };
    return {
      problem: fs.existsSync(module.path)
        ? problems.otherBuild(module, this.ranElsewhere(module))
        : problems.missing(module),
    };
  }

  /** `files` all have the module's build id. It is enough only while they agree on the code. */
  private chooseAmong(files: ElfFile[], module: RecordedModule): Located | undefined {
    const hasInode = (elf: ElfFile): boolean =>
      isOnDevice(elf.file.stats, module.inode) && this.evidenceOf(elf, module).verdict === "same";
    const original = files.find(hasInode);
    if (original) return { code: original };
    const supplied = new Set(this.suppliedWith(module.buildId ?? "").map(realPath));
    const isSupplied = (elf: ElfFile): boolean => supplied.has(realPath(elf.path));
    const fitting = preferring(
      preferring(
        files.filter((elf) => fitsMappings(elf, module)),
        isSupplied,
      ),
      ({ damage }) => !damage,
    );
    const code = fitting.find(hasDebugInfo) ?? fitting.at(0);
    if (!code) return undefined;
    const rival = fitting.find((elf) => elf !== code && !isInterchangeable(elf, code));
    if (rival) return { problem: problems.ambiguous(module, code, rival) };
    const isRewritten = (elf: ElfFile): boolean =>
      realPath(elf.path) === realPath(module.path) && this.evidenceOf(elf, module).verdict === "other";
    if (isSupplied(code) || this.ranElsewhere(module) || !fitting.every(isRewritten)) return { code };
    return code.section(BOLT_NOTE) ? undefined : { code, problem: problems.writtenLater(module) };
  }

  /** With no build id there is only a name to go by, and the file's age and inode as evidence. */
  private byName(module: RecordedModule): Located {
    const kept = ElfFile.tryOpen(this.store.pathOf(module));
    if (kept) return { code: kept };
    const name = path.posix.basename(formerPathOf(module));
    const namesakes = this.suppliedFiles().filter((file) => path.basename(file) === name);
    const supplied = ElfFile.find(namesakes, (elf) => elf.hasCode && fitsMappings(elf, module));
    if (supplied) return { code: supplied, problem: problems.unverified(module, supplied) };

    const code = ElfFile.tryOpen(module.path);
    if (!code) return { problem: problems.missing(module) };
    const evidence = this.evidenceOf(code, module);
    if (evidence.verdict === "same") return { code };
    // A file that has this path on another machine is no more than a namesake.
    const isNamesake = this.ranElsewhere(module) && code.file.stats.ino !== module.inode?.number;
    if (evidence.verdict === "unknown" && !isNamesake && fitsMappings(code, module))
      return { code, problem: problems.unverified(module, code) };
    code.close();
    if (isNamesake) return { problem: problems.otherBuild(module, true) };
    return {
      problem: problems.changed(module, "why" in evidence ? evidence.why : "its code lies elsewhere"),
    };
  }

  private evidenceOf({ file }: ElfFile, module: RecordedModule): Evidence {
    return evidenceOf(file.stats, module, this.recording);
  }

  private debugFileFor(module: RecordedModule, code: ElfFile): ElfFile | undefined {
    const own = this.store.debugPathOf(module);
    const kept = this.store.isInRun(module)
      ? ElfFile.find([own], (elf) => hasDebugInfo(elf) && describes(elf, code))
      : undefined;
    const byLink = (): ElfFile | undefined =>
      ElfFile.find(linkedPathsOf(module, code), (elf) => hasDebugInfo(elf) && isLinked(elf, code));
    const byId = lazy(() => [
      ...new Set([
        own,
        ...systemDebugPaths(code),
        ...(code.buildId ? [...this.candidates({ ...module, buildId: code.buildId })] : []),
        ...(code.buildId ? clientCachePaths(code.buildId, "debuginfo") : []),
      ]),
    ]);
    const having = (part: (elf: ElfFile) => boolean): ElfFile | undefined =>
      part(code) ? undefined : ElfFile.find(byId(), (elf) => part(elf) && describes(elf, code));
    return kept ?? byLink() ?? having(hasDebugInfo) ?? having((elf) => elf.section(".symtab") !== undefined);
  }
}

/** A launcher is often given the path of the program that it runs from memory. */
export function commandFilesOf({ setup }: Recording, folder: string): string[] {
  return (setup?.command ?? []).slice(0, MAX_COMMAND_WORDS).map((word) => path.posix.resolve(folder, word));
}

function linkedPathsOf(module: RecordedModule, code: ElfFile): Set<string> {
  return new Set([formerPathOf(module), code.path].flatMap((home) => linkedDebugPaths(home, code)));
}

function whyNoLines(module: RecordedModule, code: ElfFile): Problem | undefined {
  if (code.damage) return problems.damaged(code, "Its names and lines are lost.", module.path);
  const refused = ElfFile.find(
    linkedPathsOf(module, code),
    (elf) => hasDebugInfo(elf) || elf.damage !== undefined,
  );
  refused?.close();
  return refused && problems.unusableDebugFile(module, refused);
}

/** The files that `isBetter`, or all of them if none is. */
function preferring(files: ElfFile[], isBetter: (elf: ElfFile) => boolean): ElfFile[] {
  return files.some(isBetter) ? files.filter(isBetter) : files;
}

function indexByBuildId(files: string[]): Map<string, string[]> {
  return groupBy(files, (file) => {
    const elf = ElfFile.tryOpen(file);
    elf?.close();
    return elf?.buildId ? buildIdKey(elf.buildId) : "";
  });
}
