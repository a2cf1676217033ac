// Spells an instruction so that it does not wait for the old value of its destination.

import { isRegister, type RegisterOperand } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { isAvx } from "../kinds";
import { generalName } from "../x86/operands";
import { namesHighByte, operandsOf, spell } from "./spell";

/** The instruction, after one that clears its destination. */
export function withClear(architecture: Architecture, op: Decoded): string[] {
  const result = operandsOf(op)[0] as RegisterOperand;
  return [architecture === "aarch64" ? armClear(result) : x86Clear(op, result), op.text];
}

/** An x86 `mov` of 8 or 16 bits that clears the rest of its register. Undefined for any other instruction. */
export function withZeroExtension(op: Decoded): string[] | undefined {
  const [result, source] = operandsOf(op);
  if (op.mnemonic !== "mov" || !isRegister(result) || source.kind === "immediate" || namesHighByte(op))
    return undefined;
  return [spell("movzx", generalName(result.register, 32), source)];
}

function armClear({ text, register }: RegisterOperand): string {
  return text.startsWith("z") ? `mov ${text}, #0` : `movi ${register}.2d, #0`;
}

function x86Clear(op: Decoded, result: RegisterOperand): string {
  const whole = generalName(result.register, 32);
  if (!result.laneBits) return spell("xor", whole, whole);
  return isAvx(op.instruction) ? spell("vxorps", result, result, result) : spell("xorps", result, result);
}
