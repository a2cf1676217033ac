// Reads the address modes of AArch64: offsets, indexes, pre- and post-index, literals, and SVE's vectors of addresses.

import { type Access, isRegister, type MemoryOperand, type Operand, type RegisterOperand } from "../effects";
import { isVector } from "../registers";
import { ZERO_REGISTER } from "./operands";

type Address = Pick<Access, "base" | "index" | "scale" | "offset" | "isInexact" | "step">;

/** The registers inside the brackets. */
export function registersOf({ base, index }: MemoryOperand): RegisterOperand[] {
  return [base, index].filter(isRegister);
}

/** `after` is the operand that follows the brackets, which is a post-index. */
function addressIn(memory: MemoryOperand, after?: Operand): Address {
  const { base, index, scale, offset, isInexact } = memory;
  const address: Address = { scale: 1, offset };
  if (base) address.base = base.register;
  if (index && index.register !== ZERO_REGISTER) [address.index, address.scale] = [index.register, scale];
  if (isInexact || isScattered(address)) address.isInexact = true;

  if (memory.text.endsWith("!")) address.step = address.offset;
  else if (after?.kind === "immediate") address.step = Number(after.value);
  else if (isRegister(after)) address.step = after.register;
  return address;
}

/** The address of a load, a store or a prefetch. One without brackets names a literal. */
export function addressAmong(operands: Operand[]): Address | undefined {
  const memory = operands.find((operand) => operand.kind === "memory");
  if (memory) return addressIn(memory, operands[operands.indexOf(memory) + 1]);
  const literal = operands.at(-1);
  return literal?.kind === "immediate" ? { scale: 1, offset: Number(literal.value) } : undefined;
}

/** Each lane has an address of its own. */
export function isScattered({ base, index }: Address): boolean {
  return isVector(base ?? "") || isVector(index ?? "");
}
