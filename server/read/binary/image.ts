// What a profile asks of a module's code, whether it comes from an ELF file, a JIT compiler or a list of names.

import type { AddressRange, ElfAddress, FileOffset } from "../../base/address";
import type { Stretch } from "../../isa/instruction";
import type { Frame } from "../../model/frame";
import type { Routine } from "./symbols";

export interface CodeImage {
  /** What messages call it. */
  readonly name: string;
  /** As an ELF header gives it. */
  readonly machine: number;
  readonly isGo: boolean;
  /** Source files that changed after this may no longer match. */
  readonly builtMs: number;
  readonly hasDebugInfo: boolean;
  /** Set where functions have names but no bytes: why not, and how to get them. */
  readonly whyNoBytes?: string;
  /** Every function that has a name. */
  readonly routines: Routine[];

  addressOf(offset: FileOffset): ElfAddress | undefined;
  /** The bytes from `start` to `end`, or as many of them as it holds. Throws a `DamageError` if it holds none. */
  bytesAt(start: ElfAddress, end: ElfAddress): Buffer;
  routineAt(address: ElfAddress): Routine | undefined;
  routinesWithSymbol(symbol: string): Routine[];
  labelAt(address: ElfAddress): string | undefined;
  /** What the parts of a range are marked as, in order. Unmarked parts are left out. */
  stretchesIn(range: AddressRange): Stretch[];
  describe(address: ElfAddress): string | undefined;
  slotTarget(slot: ElfAddress): { name: string; address?: ElfAddress } | undefined;
  pointerAt(slot: ElfAddress): number | undefined;
  framesAt(address: ElfAddress): Frame[];
  mayComeFrom(address: ElfAddress, baseName: string): boolean;
  /** The MD5s, in hex, of the text that a frame's file had when it was compiled. Only some compilers give any. */
  checksumsOf?(file: string): string[];
  close(): void;
}
