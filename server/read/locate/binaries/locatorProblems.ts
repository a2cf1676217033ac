// What the user is told when the file that ran cannot be found, or cannot be confirmed.

import type { Problem } from "../../../base/problem";
import type { ElfFile } from "../../binary/elf";
import { isNameless, type RecordedModule } from "../../perf/modules";

const NAME_A_FOLDER = "name a folder that holds it (--binaries, or the asmheat.binaryPaths setting).";
const HOW_TO_SUPPLY = `Record again, or ${NAME_A_FOLDER}`;

export function missing(module: RecordedModule): Problem {
  const { path, buildId } = module;
  const identity = buildId ? `build id ${buildId}` : "no build id was recorded";
  const message = isNameless(module)
    ? `${path} ran from memory or from a deleted file (${identity}), so its samples have no names or code. If you have that file, ${NAME_A_FOLDER}`
    : `Cannot find ${path} (${identity}), so its samples have no names or code. ${HOW_TO_SUPPLY}`;
  return { code: "binary-missing", message };
}

export function changed({ path }: RecordedModule, evidence: string): Problem {
  const message = `${path} has changed since the recording: ${evidence}. Its samples get no names or code. ${HOW_TO_SUPPLY}`;
  return { code: "binary-changed", message };
}

/** The path holds some other build. */
export function otherBuild(module: RecordedModule, ranElsewhere: boolean): Problem {
  if (!ranElsewhere) return changed(module, `it no longer has build id ${module.buildId}`);
  const message =
    `${module.path} ran on another machine, and the file at that path here is not the same. ` +
    `Its samples get no names or code. Copy it from there, and ${NAME_A_FOLDER}`;
  return { code: "binary-missing", message };
}

export function rewritten({ path }: RecordedModule, found: ElfFile): Problem {
  const message =
    `${found.path} has the build id that was recorded for ${path}, but is not the file that ran: ` +
    `patchelf and BOLT rewrite a file and keep its id. Its samples get no names or code. ${HOW_TO_SUPPLY}`;
  return { code: "binary-changed", message };
}

export function ambiguous({ path }: RecordedModule, one: ElfFile, other: ElfFile): Problem {
  const message =
    `${one.path} and ${other.path} both have the build id that was recorded for ${path}, but their code differs. ` +
    "Its samples get no names or code. Record with asmheat, or name a folder that holds only the file that ran " +
    "(--binaries, or the asmheat.binaryPaths setting).";
  return { code: "binary-ambiguous", message };
}

export function writtenLater({ path }: RecordedModule): Problem {
  const message =
    `${path} was written after it ran. Only its build id and layout show that it still has the same code, ` +
    "which does not hold if you set that id yourself.";
  return { code: "unverified-binary", message };
}

export function unverified({ path }: RecordedModule, used: ElfFile): Problem {
  const message =
    `The recording has no build id for ${path}, ` +
    `so ${used.path} cannot be confirmed as the file that ran. Link with -Wl,--build-id.`;
  return { code: "unverified-binary", message };
}

export function damaged({ path, damage }: ElfFile, effect: string, name = path): Problem {
  return {
    code: "damaged-binary",
    message: `${name} is damaged: ${damage}. ${effect} Rebuild or copy it again.`,
  };
}

export function unusableDebugFile(module: RecordedModule, { path, damage }: ElfFile): Problem {
  const why = damage ? `is damaged: ${damage}` : "is not the one that it was linked to: its checksum differs";
  const message = `${path}, the debug file of ${module.path}, ${why}. Put the right one there, or ${NAME_A_FOLDER}`;
  return { code: "debug-file-unusable", message };
}
