// Finds the registers in an instruction's text, in either syntax.

import { parseOperands as parseAarch64, ZERO_REGISTER } from "./aarch64/operands";
import type { Register } from "./effects";
import type { Architecture, Instruction } from "./instruction";
import { parseOperands as parseX86 } from "./x86/operands";

export interface Mention {
  register: Register;
  /** Its name as written, without a lane or AT&T's `%`. */
  name: string;
  /** Where it stands in the text. */
  start: number;
  end: number;
}

const WORD = /(?<![\w.])%?([a-z]\w*(?:\(\d\))?)/g;

/** They come in the order of the text. `w0` and `x0` are one register, as `eax` and `rax` are. */
export function registersIn(architecture: Architecture, instruction: Instruction): Mention[] {
  return [...instruction.operands.matchAll(WORD)].flatMap(({ 0: text, 1: name, index }) => {
    const [operand] =
      architecture === "aarch64" ? parseAarch64(name) : parseX86({ ...instruction, operands: name }).list;
    if (operand.kind !== "register" || operand.register === ZERO_REGISTER) return [];
    return [{ register: operand.register, name, start: index, end: index + text.length }];
  });
}
