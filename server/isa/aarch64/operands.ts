// Reads the operands of an AArch64 instruction from capstone's text.

import { isRegister, type MemoryOperand, type Operand, type RegisterOperand } from "../effects";
import { classOf } from "../registers";

export const ZERO_REGISTER = "xzr";
/** The least that an SVE vector can be. */
const SCALABLE_BITS = 128;
const ELEMENT_BITS: Record<string, number> = { b: 8, h: 16, s: 32, d: 64, q: 128 };

/** An address in brackets, a list in braces with its lane, or anything else up to a comma. */
const PIECE = /\[[^\]]*\]!?|\{[^}]*\}(?:\[\w+\])?|[^,\s][^,]*/g;
const GENERAL = /^(?:([wx])(\d+|zr)!?|(w?)sp)$/;
const SCALAR = /^([bhsdq])(\d+)$/;
const VECTOR = /^([vzp])(\d+)(?:\.(\d*)([bhsdq]))?(?:\[(\w+)\]|\/[mz])?$/;
const INTEGER = /^#(-?)(0x[0-9a-f]+|\d+)$/;
const MODIFIER = /^(ls[lr]|asr|ror|msl|[su]xt[bhwx])(?: #(\w+))?$/;

export function parseOperands(text: string): Operand[] {
  const operands: Operand[] = [];
  for (const piece of text.match(PIECE) ?? []) {
    const modifier = MODIFIER.exec(piece);
    if (modifier && modify(operands.at(-1), modifier[1], Number(modifier[2] ?? 0))) continue;
    if (piece.startsWith("{")) operands.push(...parseList(piece));
    else operands.push(parseOperand(piece));
  }
  return operands;
}

function modify(operand: Operand | undefined, name: string, amount: number): boolean {
  if (operand?.kind === "register") operand.modifier = { name, amount };
  else if (operand?.kind !== "immediate") return false;
  // `msl` shifts ones in.
  else if (name === "msl") operand.value = ((operand.value + 1n) << BigInt(amount)) - 1n;
  else [operand.value, operand.shift] = [operand.value << BigInt(amount), amount];
  return true;
}

function parseList(text: string): Operand[] {
  const [members, lane] = text.slice(1).split("}");
  return members.split(",").map((member) => parseOperand(member.trim() + lane));
}

function parseOperand(text: string): Operand {
  if (text.startsWith("[")) return parseMemory(text);
  const integer = INTEGER.exec(text);
  if (integer) return { kind: "immediate", text, value: BigInt(integer[2]) * (integer[1] ? -1n : 1n) };
  return parseGeneral(text) ?? parseScalar(text) ?? parseVector(text) ?? { kind: "other", text };
}

function parseMemory(text: string): MemoryOperand {
  const [base, addend, unit] = parseOperands(text.slice(1, text.indexOf("]")));
  const memory: MemoryOperand = { kind: "memory", text, scale: 1, offset: 0 };
  if (isRegister(base)) memory.base = base;
  if (addend?.kind === "immediate") memory.offset = Number(addend.value);
  if (isRegister(addend)) [memory.index, memory.scale] = [addend, 2 ** (addend.modifier?.amount ?? 0)];
  if (unit?.text === "mul vl") memory.isInexact = true;
  return memory;
}

function parseGeneral(text: string): RegisterOperand | undefined {
  const match = GENERAL.exec(text);
  if (!match) return undefined;
  const register = match[2] ? `x${match[2]}` : "sp";
  return { kind: "register", text, register, registerClass: "general", bits: text.startsWith("w") ? 32 : 64 };
}

function parseScalar(text: string): RegisterOperand | undefined {
  const match = SCALAR.exec(text);
  if (!match) return undefined;
  const bits = ELEMENT_BITS[match[1]];
  return { kind: "register", text, register: `v${match[2]}`, registerClass: "vector", bits, laneBits: bits };
}

function parseVector(text: string): RegisterOperand | undefined {
  const match = VECTOR.exec(text);
  if (!match) return undefined;
  const [, file, number, count, element, lane] = match;
  const register = (file === "p" ? "p" : "v") + number;
  const operand: RegisterOperand = {
    kind: "register",
    text,
    register,
    registerClass: classOf(register),
    bits: SCALABLE_BITS,
  };
  if (element) operand.laneBits = ELEMENT_BITS[element];
  if (element && file === "v") operand.bits = ELEMENT_BITS[element] * Number(count || 1);
  if (text.endsWith("/m")) operand.isMerging = true;
  if (lane) operand.lane = Number(lane);
  return operand;
}
