// Which recording a profile is, and what it was of.

import type { ProfileIdentity } from "../../api/profile";
import { baseName } from "../../base/text";
import { runOf } from "../../measure/runs/openProfile";
import type { Profile } from "../../profile/profile";
import { ElfFile } from "../../read/binary/elf";
import { codeIdOf } from "../../read/binary/sameCode";

export function identityOf(profile: Profile): ProfileIdentity {
  const { origin, title, recording, sampledModules } = profile;
  const run = runOf(profile);
  const { command, isAttached } = recording.setup ?? {};
  const program = (isAttached ? undefined : command?.at(0)) ?? sampledModules.at(0)?.name;
  return {
    origin,
    title,
    recording: { path: recording.path, modifiedMs: recording.modifiedMs },
    run: run && { id: run.id, name: run.name, isExported: run.exportedFile !== undefined },
    work: {
      target: run?.manifest.target,
      function: run?.manifest.function,
      program: program && baseName(program),
    },
  };
}

export function hasBuild({ modules }: Profile, program: string): boolean {
  const elf = ElfFile.tryOpen(program);
  const codeId = elf && codeIdOf(elf);
  elf?.close();
  return (
    codeId !== undefined &&
    modules.some((module) => module.recorded.buildId === elf?.buildId && module.codeId() === codeId)
  );
}
