// The code of one function, with all that the analysis needs to know about it from its binary.

import type { ElfAddress } from "../base/address";
import type { Instruction, ListedArchitecture, Semantics } from "../isa/instruction";
import type { Language } from "../api/language";

export interface FunctionCode {
  architecture: ListedArchitecture;
  instructions: (Instruction & { destination?: { name: string } })[];
  convention: keyof Semantics["conventions"];
  /** What it was written in. Default: C. */
  language?: Language;
  /** Where code elsewhere, such as the function's `.cold` part, jumps into it. */
  sideEntries: ElfAddress[];
  /** It takes over from a slower version of itself, in the middle of a loop, and keeps the order of its source. */
  resumesInLoop?: boolean;
  image: Image;
}

/** The binary's data, as it is when the program starts. */
export interface Image {
  /** Fewer bytes than asked for, or none, where the file does not hold them. */
  read(address: number, bytes: number): Buffer;
  /** A stored address, once the loader has relocated it. */
  pointerAt(address: number): number | undefined;
}
