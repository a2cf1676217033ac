import type { ElfAddress } from "../support/address";

export type Architecture = "x86-64" | "aarch64";

/** An instruction as text. This and its length are all that we trust capstone for. */
export interface Spelling {
  mnemonic: string;
  operands: string;
}

export interface Instruction extends Spelling {
  address: ElfAddress;
  size: number;
  /** Where a direct branch or call goes. It is always the last operand. */
  target?: ElfAddress;
  /** Memory that it names relative to its own address. */
  reference?: ElfAddress;
  isCall: boolean;
}

export type Flow = Pick<Instruction, "target" | "reference" | "isCall">;

/** What differs between architectures. */
export interface InstructionSet {
  /** `next` is the address after the instruction. */
  flowOf(spelling: Spelling, next: ElfAddress): Flow;
  /** How many bytes to pass over when capstone does not know the instruction that `code` starts with. */
  unknownLength(code: Buffer): number;
  /** Those bytes, written as an operand. */
  spellBytes(bytes: Buffer): string;
}
