import type { ElfAddress } from "../base/address";

/** An instruction that a conclusion refers to. */
export interface InstructionRef {
  /** Its place in the function. */
  index: number;
  address: ElfAddress;
  mnemonic: string;
  /** In the view's syntax on x86, with a branch's target by name. */
  text: string;
  /** What its memory operand is in the source, where that was asked for and is certain. */
  access?: string;
}
