// Which instructions can take a probe without changing what the program does.

import { advance } from "../../base/address";
import type { Instruction } from "../../isa/instruction";
import { Machine } from "../../read/binary/elf";
import type { CodeImage } from "../../read/binary/image";

/** The length of a VEX or EVEX prefix, by its first byte. */
const VECTOR_PREFIXES: Partial<Record<number, number>> = { 0xc5: 2, 0xc4: 3, 0x62: 4 };
const BRANCH_OPCODES = [0x90, 0xe8, 0xe9, 0xeb];
const CONDITIONAL_JUMPS = { mask: 0xf0, value: 0x70 };

/** The instructions whose bounds are certain. A probe inside an instruction would corrupt it. */
export function certainInstructions<T extends Instruction>(binary: CodeImage, code: T[]): T[] {
  const unknown =
    binary.machine === Machine.x86_64 ? code.findIndex(({ mnemonic }) => mnemonic === ".inst") : -1;
  return unknown < 0 ? code : code.slice(0, unknown);
}

/** The first instruction from `index` on that the kernel will run as it is written. Those skipped leave the stack alone. */
export function probeableFrom<T extends Instruction>(
  binary: CodeImage,
  code: T[],
  index: number,
): T | undefined {
  return code.slice(index).find((instruction) => !looksLikeBranch(binary, instruction));
}

/** Linux's `branch_setup_xol_ops` goes by the opcode alone, so it can take `vmovq` for `jle`, and emulate that. */
function looksLikeBranch(binary: CodeImage, { address, size }: Instruction): boolean {
  if (binary.machine !== Machine.x86_64) return false;
  const bytes = binary.bytesAt(address, advance(address, size));
  const prefix = VECTOR_PREFIXES[bytes[0]];
  if (prefix === undefined) return false;
  const opcode = bytes[prefix];
  return BRANCH_OPCODES.includes(opcode) || (opcode & CONDITIONAL_JUMPS.mask) === CONDITIONAL_JUMPS.value;
}
