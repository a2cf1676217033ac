// Which registers a rewrite may take, and where one register can stand for another.

import { numbered } from "../../base/collections";
import { isAddressOf, isRegister, type Register, type RegisterClass, writesBack } from "../effects";
import type { Architecture, Decoded } from "../instruction";

/** The registers that a function need not preserve, with the ones that carry no arguments first. */
export const SCRATCH_REGISTERS: Record<Architecture, Record<"general" | "vector", Register[]>> = {
  // A vector function has a convention of its own, which preserves up to `v23`.
  aarch64: {
    general: [...numbered("x", 9, 17), ...numbered("x", 2, 8)],
    vector: [...numbered("v", 24, 31), ...numbered("v", 16, 23), ...numbered("v", 4, 7)],
  },
  "x86-64": {
    general: ["r11", "r10", "r9", "r8", "rcx", "rsi", "rdi"],
    vector: [...numbered("v", 8, 15), ...numbered("v", 2, 7)],
  },
};

/**
 * The registers that can hold a value throughout a loop. Higher vector registers cannot be named by every
 * instruction.
 */
export const SPARE_REGISTERS: Record<Architecture, Partial<Record<RegisterClass, Register[]>>> = {
  aarch64: {
    general: [...numbered("x", 9, 15), ...numbered("x", 0, 8), ...numbered("x", 19, 28)],
    vector: numbered("v", 0, 15),
  },
  "x86-64": {
    general: [...numbered("r", 8, 11), "rsi", "rdi", "rcx", "rdx", "rax", "rbx", ...numbered("r", 12, 15)],
    vector: numbered("v", 0, 15),
  },
};

/** A shift count, a list, a mask or a high byte ties an instruction to some registers. */
const FIXED_REGISTER = /, cl$|\{|\b[abcd]h\b/;
const CONTINUES_VALUE = /^(movk|add|sub|orr)$/;

/** Whether it goes on building a value in a register, as `movk` does, or the `add` after an `adrp`. */
export function continuesValue({ effects, mnemonic }: Decoded, register: Register): boolean {
  const isOwn = effects?.writes[0] === register && effects.reads.length === 1;
  return isOwn && effects.accesses.length === 0 && CONTINUES_VALUE.test(mnemonic);
}

/** Whether it names the register as a plain source, so that another can take its place. */
export function canReadAnother(
  architecture: Architecture,
  { effects, text }: Decoded,
  register: Register,
): boolean {
  if (!effects || FIXED_REGISTER.test(text) || writesBack(effects, register)) return false;
  const named = effects.operands.map((operand) => isRegister(operand) && operand.register === register);
  const isAddress = isAddressOf(effects, register);
  if (!effects.writes.includes(register)) return named.includes(true) || isAddress;
  const writesWhole = architecture === "aarch64" ? ["integer", "multiply", "divide", "load"] : ["load"];
  const isSource = named.slice(1).includes(true) || isAddress;
  return isSource && writesWhole.includes(effects.operation) && !/^(bf|movk)/.test(text);
}
