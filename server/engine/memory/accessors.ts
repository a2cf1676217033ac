// The instructions that access memory: their text and source, how many bytes they touch, and whether they write.

import type { ElfAddress, FileOffset } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Access } from "../../isa/effects";
import { INSTRUCTION_SETS } from "../../isa/sets";
import type { Frame } from "../../model/frame";
import { annotate, type Annotation } from "../../profile/annotation";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import type { SourceFile } from "../../read/locate/source/finder";

export interface Accessor {
  module: ProfiledModule;
  /** Without the binary, only the offset in its file is known. */
  address: ElfAddress | undefined;
  fileOffset: FileOffset;
  subject?: ProfiledFunction;
  text?: string;
  frames: Frame[];
  /** The innermost line that the user can change, and its file if that was found. */
  source?: { frame: Frame; file: SourceFile | undefined };
  /** Empty where its effects are not known. */
  accesses: Access[];
}

export class Accessors {
  private readonly known = new Map<string, Promise<Accessor>>();
  private readonly annotations = new Map<ProfiledFunction, Promise<Annotation | undefined>>();

  constructor(private readonly profile: Profile) {}

  at(module: ProfiledModule, fileOffset: FileOffset): Promise<Accessor> {
    return getOrCreate(this.known, `${module.recorded.index} ${fileOffset}`, () =>
      this.describe(module, fileOffset),
    );
  }

  private async describe(module: ProfiledModule, fileOffset: FileOffset): Promise<Accessor> {
    const { binary } = module;
    const address = binary?.addressOf(fileOffset);
    const routine = address === undefined ? undefined : binary?.routineAt(address);
    const bare = { module, address, fileOffset, frames: [], accesses: [] };
    if (!binary || address === undefined || !routine) return bare;
    const subject = module.functionOf(routine);
    // Code that cannot be disassembled still has its name and its samples.
    const annotation = await getOrCreate(this.annotations, subject, () =>
      unlessRefused(() => annotate(this.profile, subject)),
    );
    const instruction = annotation?.instructions.find((candidate) => candidate.address === address);
    const frames = binary.framesAt(address);
    const frame = ownFrames(frames).at(0);
    const set =
      annotation && annotation.architecture !== "arm" ? INSTRUCTION_SETS[annotation.architecture] : undefined;
    return {
      ...bare,
      subject,
      text: instruction && `${instruction.mnemonic} ${instruction.operands}`.trimEnd(),
      frames,
      source: frame && { frame, file: sourceOf(this.profile, subject, frame) },
      accesses: (instruction && set?.effectsOf(instruction)?.accesses) ?? [],
    };
  }
}
