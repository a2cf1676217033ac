// The state that emulated instructions run on, and how their operands read and write it.

import type { Condition, MemoryOperand, Operand, Register, RegisterOperand } from "../effects";

/** The carry follows Arm, where a subtraction that borrows clears it. What an instruction does not define is absent. */
export interface Flags {
  negative: boolean;
  zero: boolean;
  carry?: boolean;
  overflow?: boolean;
}

/** Values are unsigned. Asking for one that is not known throws `UnknownValue`. */
export interface Cpu {
  flags?: Flags;
  /** Turns an ELF address into a run-time one. */
  readonly slide: bigint;
  get(register: Register): bigint;
  set(register: Register, value: bigint): void;
  load(address: bigint, bytes: number): bigint;
  store(address: bigint, bytes: number, value: bigint): void;
}

export class UnknownValue extends Error {}

export function known<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new UnknownValue();
  return value;
}

export function holds(condition: Condition, flags: Flags | undefined): boolean {
  return known(TESTS[condition])(known(flags));
}

const TESTS: Partial<Record<Condition, (flags: Flags) => boolean>> = {
  eq: ({ zero }) => zero,
  ne: ({ zero }) => !zero,
  mi: ({ negative }) => negative,
  pl: ({ negative }) => !negative,
  hs: ({ carry }) => known(carry),
  lo: ({ carry }) => !known(carry),
  hi: ({ carry, zero }) => known(carry) && !zero,
  ls: ({ carry, zero }) => !known(carry) || zero,
  ge: ({ negative, overflow }) => negative === known(overflow),
  lt: ({ negative, overflow }) => negative !== known(overflow),
  gt: ({ negative, overflow, zero }) => negative === known(overflow) && !zero,
  le: ({ negative, overflow, zero }) => negative !== known(overflow) || zero,
};
const EXTENDED_BITS: Record<string, number | undefined> = { b: 8, h: 16, w: 32, x: 64 };
const HIGH_BYTE_SHIFT = 8n;

/** The value of a register, with any shift or extension that follows it. */
export function readRegister(cpu: Cpu, operand: RegisterOperand): bigint {
  const value = unmodified(cpu, operand);
  if (!operand.modifier) return value;
  const { name, amount } = operand.modifier;
  if (name === "lsr") return value >> BigInt(amount);
  if (name === "asr") return BigInt.asIntN(operand.bits, value) >> BigInt(amount);
  if (name === "ror") return rotatedRight(value, BigInt(amount), operand.bits);
  return extended(value, name) << BigInt(amount);
}

/** A write of 32 bits clears the rest of the register, and a narrower one keeps it. */
export function writeRegister(
  cpu: Cpu,
  { register, bits, isHighByte }: RegisterOperand,
  value: bigint,
): void {
  const part = BigInt.asUintN(bits, value);
  if (bits >= 32) return cpu.set(register, part);
  const shift = isHighByte ? HIGH_BYTE_SHIFT : 0n;
  cpu.set(register, (cpu.get(register) & ~(BigInt.asUintN(bits, -1n) << shift)) | (part << shift));
}

export function addressOf(cpu: Cpu, { base, index, scale, offset }: MemoryOperand): bigint {
  const start = base ? unmodified(cpu, base) : index ? 0n : cpu.slide;
  const steps = index ? extended(unmodified(cpu, index), index.modifier?.name) * BigInt(scale) : 0n;
  return BigInt.asUintN(64, start + steps + BigInt(offset));
}

export function isGeneralOperand(operand: Operand): boolean {
  if (operand.kind === "memory")
    return !operand.segment && !operand.isInexact && (!operand.index || isGeneralOperand(operand.index));
  return operand.kind !== "register" || operand.registerClass === "general";
}

export function rotatedRight(value: bigint, amount: bigint, bits: number): bigint {
  return BigInt.asUintN(bits, (value >> amount) | (value << (BigInt(bits) - amount)));
}

function unmodified(cpu: Cpu, { register, bits, isHighByte }: RegisterOperand): bigint {
  const whole = register === "xzr" ? 0n : cpu.get(register);
  return bits === 64 ? whole : BigInt.asUintN(bits, isHighByte ? whole >> HIGH_BYTE_SHIFT : whole);
}

/** `modifier` is AArch64's name for it, such as `sxtw`. */
function extended(value: bigint, modifier = "lsl"): bigint {
  const bits = EXTENDED_BITS[modifier[3]];
  if (!bits) return value;
  return modifier.startsWith("s") ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
}
