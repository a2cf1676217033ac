// What the spellers in this folder share. They write instructions as the listing does.

import { isPlainRegister, isRegister, type Operand, type RegisterOperand } from "../effects";
import type { Decoded } from "../instruction";

const LARGEST_DECIMAL = 9;

export function operandsOf(op: Decoded): Operand[] {
  return op.effects?.operands ?? [];
}

/** Undefined unless every operand is a register with no shift or extension. */
export function plainRegisters(op: Decoded): RegisterOperand[] | undefined {
  const operands = operandsOf(op);
  return operands.every(isPlainRegister) ? operands : undefined;
}

export function spell(mnemonic: string, ...operands: (Operand | string)[]): string {
  return `${mnemonic} ${operands.map((operand) => (typeof operand === "string" ? operand : operand.text)).join(", ")}`;
}

/** Spells a number as the listing does. */
export function spellNumber(value: number | bigint): string {
  const size = value < 0 ? -value : value;
  return `${value < 0 ? "-" : ""}${size > LARGEST_DECIMAL ? "0x" : ""}${size.toString(16)}`;
}

export function namesHighByte(op: Decoded): boolean {
  return operandsOf(op).some((operand) => isRegister(operand) && operand.isHighByte);
}
