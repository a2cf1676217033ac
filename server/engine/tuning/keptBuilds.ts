// The builds of two kept runs, as programs that can be run again from their kept copies.

import path from "node:path";
import type { Launch } from "../../api/measuring";
import { realPath } from "../../base/inputFile";
import { baseName } from "../../base/text";
import type { Contender } from "../../measure/capture/contenders";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { Binary } from "../../read/binary/binary";
import { needsOf } from "../../read/binary/dynamic";
import { isSystemPath } from "../../read/perf/modules";

/** A binary that ran, and that did not come with the system. `copy` is the file that holds it now. */
export interface OwnBinary {
  module: ProfiledModule;
  binary: Binary;
  copy: string;
  /** A library's is the one by which it is asked for. */
  name: string;
}

export function ownBinariesOf({ usedModules }: Profile): OwnBinary[] {
  return usedModules.flatMap((module) => {
    const { kind, path: file } = module.recorded;
    const binary = kind === "file" && !isSystemPath(file) ? module.binary : undefined;
    if (!(binary instanceof Binary)) return [];
    return {
      module,
      binary,
      copy: binary.code.path,
      name: needsOf(binary.code.path).ownName ?? baseName(file),
    };
  });
}

/** The one that `launch` starts. Undefined if that is a script, or had no part in any sample. */
export function programAmong(binaries: OwnBinary[], { program }: Launch): OwnBinary | undefined {
  const names = [program, realPath(program)].map(baseName);
  return binaries.find(
    ({ binary, module }) => binary.code.isProgram && names.includes(baseName(module.recorded.path)),
  );
}

/** The names of those that differ between the two. One that only one run used may be the same, and is left out. */
export function changedAmong(before: OwnBinary[], after: OwnBinary[]): string[] {
  const differs = ({ name, module }: OwnBinary): boolean =>
    after.some((other) => other.name === name && other.module.codeId() !== module.codeId());
  return before.filter(differs).map(({ name }) => name);
}

/** Those of `changed` that a copy cannot stand in for: a plugin, or a program that the first one starts. */
export function unreachableAmong(binaries: OwnBinary[], changed: string[], launch: Launch): string[] {
  const linked = binaries.flatMap(({ copy }) => needsOf(copy).libraries);
  return changed.filter((name) => name !== programAmong(binaries, launch)?.name && !linked.includes(name));
}

/** Both builds run from copies, so that they are treated alike, and a build that happens meanwhile cannot touch them. */
export function contenderFrom(
  label: string,
  binaries: OwnBinary[],
  changed: string[],
  launch: Launch,
): Contender {
  const program = programAmong(binaries, launch);
  const libraries = binaries.filter((each) => each !== program && changed.includes(each.name));
  // A copy's `$ORIGIN` is not the program's.
  const folders = program
    ? needsOf(program.copy, path.posix.dirname(program.module.recorded.path)).folders
    : [];
  return {
    ...launch,
    label,
    standIns: {
      program: program?.copy,
      libraries: libraries.map(({ copy, name }) => ({ from: copy, name })),
      folders,
    },
  };
}
