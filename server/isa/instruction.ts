import type { AddressRange, ElfAddress } from "../base/address";
import type { Effects, Register } from "./effects";

/** The architectures whose instructions we have tables for. */
export type Architecture = "x86-64" | "aarch64";
/** The architectures that can be disassembled. "arm" is 32-bit Arm. */
export type ListedArchitecture = Architecture | "arm";

/** Part of a function that is data, or is code in one of the encodings of 32-bit Arm. */
export interface Stretch extends AddressRange {
  kind: "data" | "a32" | "thumb";
}

/** An instruction as text. This and its length are all that we trust capstone for. */
export interface Spelling {
  mnemonic: string;
  operands: string;
}

/** How control leaves an instruction, other than straight on. Only a "branch" has a condition. */
export type Transfer = "branch" | "jump" | "call" | "return" | "trap";

export interface Instruction extends Spelling {
  address: ElfAddress;
  size: number;
  transfer?: Transfer;
  /** Where a direct branch or call goes. It is always the last operand. */
  target?: ElfAddress;
  /** Where a jump through a table can go, if the table lies in the code. */
  cases?: ElfAddress[];
  /** Memory that it names relative to its own address. */
  reference?: ElfAddress;
}

/** An instruction with what our tables know of it. */
export interface Decoded {
  readonly instruction: Instruction;
  readonly mnemonic: string;
  /** The mnemonic and the operands. */
  readonly text: string;
  readonly effects: Effects | undefined;
}

export type Flow = Pick<Instruction, "transfer" | "target" | "reference">;

/** Which registers carry values between functions. */
export interface Convention {
  arguments: Register[];
  /** Where a plain number or pointer is returned. */
  results: Register[];
  /** Where the rest of a wide or compound result is returned, which few functions have. */
  wideResults: Register[];
  /** What a function must hand back as it found it. */
  preserved: Register[];
}

/** What differs between architectures. */
export type InstructionSet = Encoding & Semantics;

/** What disassembly needs. */
export interface Encoding {
  /** `next` is the address after the instruction. */
  flowOf(spelling: Spelling, next: ElfAddress, address: ElfAddress): Flow;
  /** How many bytes to pass over when capstone does not know the instruction that `code` starts with. */
  unknownLength(code: Buffer): number;
  /** Spells bytes that are no known instruction as an operand. */
  spellBytes(bytes: Buffer): string;
}

/** What analysis needs. */
export interface Semantics {
  /** Undefined for an instruction that our tables do not hold. */
  effectsOf(instruction: Instruction): Effects | undefined;
  stackPointer: Register;
  /** Code that keeps no frame pointer uses this register like any other. */
  framePointer: Register;
  flags: Register[];
  /** Go has a convention of its own. */
  conventions: Record<"c" | "go", Convention>;
}
