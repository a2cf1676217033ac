// The instructions that access memory: their text and source, how many bytes they touch, and whether they write.

import type { Accessor } from "../../api/memory";
import type { FileOffset } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Access } from "../../isa/effects";
import { INSTRUCTION_SETS } from "../../isa/sets";
import type { ProfiledModule } from "../../profile/module";
import { ownFrames } from "../../profile/sourceCost";
import type { OpenProfile } from "../open/openProfile";

interface DecodedAccessor {
  accessor: Accessor;
  /** Empty where its effects are not known. */
  accesses: Access[];
}

export class Accessors {
  private readonly known = new Map<string, Promise<DecodedAccessor>>();

  constructor(private readonly open: OpenProfile) {}

  at(module: ProfiledModule, fileOffset: FileOffset): Promise<DecodedAccessor> {
    return getOrCreate(this.known, `${module.recorded.index} ${fileOffset}`, () =>
      this.describe(module, fileOffset),
    );
  }

  private async describe(module: ProfiledModule, fileOffset: FileOffset): Promise<DecodedAccessor> {
    const { handles, analyses } = this.open;
    const { binary } = module;
    const address = binary?.addressOf(fileOffset);
    const routine = address === undefined ? undefined : binary?.routineAt(address);
    const bare = {
      module: { name: module.name, path: module.recorded.path },
      address,
      fileOffset,
      frames: [],
    };
    if (!binary || address === undefined || !routine) return { accessor: bare, accesses: [] };
    const subject = module.functionOf(routine);
    // Code that cannot be disassembled still has its name and its samples.
    const annotation = await unlessRefused(() => analyses.annotation(subject));
    const instruction = annotation?.instructions.find((candidate) => candidate.address === address);
    const frames = binary.framesAt(address);
    const frame = ownFrames(frames).at(0);
    const set =
      annotation && annotation.architecture !== "arm" ? INSTRUCTION_SETS[annotation.architecture] : undefined;
    const accessor = {
      ...bare,
      function: handles.ref(subject),
      text: instruction && `${instruction.mnemonic} ${instruction.operands}`.trimEnd(),
      frames: frames.map((each) => handles.named(each)),
      ownLine: frame && handles.lineOf(subject, frame),
    };
    return { accessor, accesses: (instruction && set?.effectsOf(instruction)?.accesses) ?? [] };
  }
}
