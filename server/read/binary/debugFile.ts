// Separate debug files: where they are looked for, and whether one describes a program.

import path from "node:path";
import { crc32 } from "node:zlib";
import { Cursor, stringAt } from "../../base/cursor";
import { unlessDamaged } from "../../base/errors";
import { buildIdPath, isSameBuild, SYSTEM_DEBUG_FOLDER } from "./buildId";
import type { ElfFile } from "./elf";
import { hasSameCode } from "./sameCode";

export function systemDebugPaths({ buildId }: ElfFile): string[] {
  return buildId ? [`${SYSTEM_DEBUG_FOLDER}/${buildIdPath(buildId)}.debug`] : [];
}

/** The places where gdb looks for what the `.gnu_debuglink` of the binary at `binaryPath` names. */
export function linkedDebugPaths(binaryPath: string, code: ElfFile): string[] {
  const link = code.section(".gnu_debuglink");
  const name =
    link &&
    unlessDamaged(
      () => path.basename(stringAt(code.contentsOf(link), 0)),
      () => "",
    );
  const home = path.posix.dirname(binaryPath);
  const folders = name ? [home, `${home}/.debug`, SYSTEM_DEBUG_FOLDER + home] : [];
  return folders.map((folder) => `${folder}/${name}`).filter((file) => file !== binaryPath);
}

/** `debug` may also be a fuller copy of the program. */
export function describes(debug: ElfFile, code: ElfFile): boolean {
  return code.buildId
    ? isSameBuild(debug.buildId, code.buildId) && hasSameCode(debug, code)
    : isLinked(debug, code);
}

/** Whether it is the very file that the program's link was made from. The link ends with a checksum of all of it. */
export function isLinked(debug: ElfFile, code: ElfFile): boolean {
  const link = code.section(".gnu_debuglink");
  if (!link) return false;
  return unlessDamaged(
    () => {
      let checksum = 0;
      for (const chunk of debug.file.chunks()) checksum = crc32(chunk, checksum);
      return new Cursor(code.contentsOf(link)).fromEnd(4).u32() === checksum;
    },
    () => false,
  );
}
