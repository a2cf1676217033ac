// Reads the operands of capstone's Intel syntax.

import { numbered } from "../../base/collections";
import type { Access, MemoryOperand, Operand, Register, RegisterOperand } from "../effects";
import type { Instruction } from "../instruction";
import { classOf } from "../registers";

export type Address = Pick<Access, "base" | "index" | "scale" | "offset" | "isInexact">;

export interface X86Memory extends MemoryOperand {
  /** The address as an `Access` has it, with a segment in the place of a base. */
  address: Address;
  bytes?: number;
}

export type X86Operand = Exclude<Operand, MemoryOperand> | X86Memory;

export interface Operands {
  list: X86Operand[];
  /** The AVX-512 mask that picks the lanes to work on. */
  mask?: Register;
  /** The other lanes are cleared, and not kept. */
  isZeroing: boolean;
}

const GENERAL_WIDTHS = [64, 32, 16, 8, 8];
/** The names of each general register, by the widths above. */
const GENERAL_NAMES = [
  ...["a", "b", "c", "d"].map((it) => [`r${it}x`, `e${it}x`, `${it}x`, `${it}l`, `${it}h`]),
  ...["si", "di", "bp", "sp"].map((it) => [`r${it}`, `e${it}`, it, `${it}l`]),
  ...numbered("r", 8, 15).map((it) => [it, `${it}d`, `${it}w`, `${it}b`]),
];
const NAMES_BY_REGISTER = new Map(GENERAL_NAMES.map((names) => [names[0], names]));

const REGISTERS = new Map<string, RegisterOperand>();
function define(text: string, register: Register, bits: number): void {
  const operand: RegisterOperand = {
    kind: "register",
    text,
    register,
    registerClass: classOf(register),
    bits,
  };
  if (/^[abcd]h$/.test(text)) operand.isHighByte = true;
  REGISTERS.set(text, operand);
}
for (const names of GENERAL_NAMES)
  names.forEach((name, size) => define(name, names[0], GENERAL_WIDTHS[size]));
for (const [prefix, bits] of Object.entries({ xmm: 128, ymm: 256, zmm: 512 }))
  numbered(prefix, 0, 31).forEach((name, number) => define(name, `v${number}`, bits));
for (const name of [...numbered("k", 0, 7), ...numbered("mm", 0, 7)]) define(name, name, 64);
for (const depth of numbered("", 0, 7)) define(`st(${depth})`, "st", 80);

const BYTES = new Map(
  Object.entries({
    byte: 1,
    word: 2,
    dword: 4,
    qword: 8,
    tbyte: 10,
    xword: 10,
    xmmword: 16,
    ymmword: 32,
    zmmword: 64,
  }),
);
const MEMORY = /^(?:(\w+) )?(?:ptr )?(?:(\ws):)?\[(.*)\]/;
const MASK = / ?\{(k\d)\}( ?\{z\})?/;
const NUMBER = /^-?(0x[0-9a-f]+|\d+)$/;

export function parseOperands({ operands, reference }: Instruction): Operands {
  const masking = operands.includes("{k") ? MASK.exec(operands) : null;
  const text = masking ? operands.replace(MASK, "") : operands;
  const list = text === "" ? [] : text.split(", ").map((part) => parseOperand(part, reference));
  return { list, mask: masking?.[1], isZeroing: masking?.[2] !== undefined };
}

/** What the low bits of a general register are called: `eax` for 32 of `rax`. */
export function generalName(register: Register, bits: number): string {
  return NAMES_BY_REGISTER.get(register)?.[GENERAL_WIDTHS.indexOf(bits)] ?? register;
}

function parseOperand(text: string, reference: number | undefined): X86Operand {
  const register = REGISTERS.get(text);
  if (register) return register;
  if (NUMBER.test(text)) return { kind: "immediate", text, value: parseNumber(text) };
  const match = MEMORY.exec(text);
  if (!match) return { kind: "other", text };
  const [, size, segment, formula] = match;
  const memory: MemoryOperand = { kind: "memory", text, scale: 1, offset: reference ?? 0, segment };
  if (reference === undefined) parseFormula(formula, memory);
  return Object.assign(memory, { address: addressOf(memory), bytes: BYTES.get(size) });
}

function parseNumber(text: string): bigint {
  return text.startsWith("-") ? -BigInt(text.slice(1)) : BigInt(text);
}

function parseFormula(formula: string, memory: MemoryOperand): void {
  for (const term of formula.replace(" - ", " + -").split(" + ")) {
    const [name, scale] = term.split("*");
    const operand = REGISTERS.get(name);
    if (NUMBER.test(term)) memory.offset = Number(BigInt.asIntN(64, parseNumber(term)));
    else if (name === "eip") memory.isInexact = true;
    else if (operand === undefined)
      continue; // `riz` is an index of zero.
    else if (scale === undefined && !memory.base && operand.registerClass === "general")
      memory.base = operand;
    else [memory.index, memory.scale] = [operand, Number(scale ?? 1)];
  }
}

function addressOf({ base, index, scale, offset, segment, isInexact }: MemoryOperand): Address {
  const address: Address = { scale, offset };
  if (base) address.base = base.register;
  if (index) address.index = index.register;
  if (isInexact) address.isInexact = true;
  // The other segments start at zero in 64-bit code.
  if (segment === "fs" || segment === "gs") addSegment(address, segment);
  return address;
}

function addSegment(address: Address, segment: string): void {
  if (address.base && address.index) {
    address.isInexact = true;
    return;
  }
  if (address.base) address.index = address.base;
  address.base = segment;
}

/** 0 for an immediate, and for memory of no fixed size. */
export function widthOf(operand: X86Operand): number {
  if (operand.kind === "memory") return (operand.bytes ?? 0) * 8;
  return operand.kind === "register" ? operand.bits : 0;
}
