// Addresses as exact 64-bit formulas: what an instruction adds to one, and how an access would spell it.

import { registersOf } from "../aarch64/addressing";
import { isPairOffset, isScaledOffset, isUnscaledOffset } from "../aarch64/immediates";
import { ZERO_REGISTER } from "../aarch64/operands";
import { type Access, isRegister, type MemoryOperand, type Operand, type Register } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { isAvx } from "../kinds";
import { isGeneral } from "../registers";
import { namesHighByte, operandsOf, spellNumber } from "./spell";

export interface Address<Reader> {
  terms: AddressTerm<Reader>[];
  offset: number;
}

export interface AddressTerm<Reader = Decoded> {
  register: Register;
  factor: number;
  /** Set where only the low 32 bits count: `sxtw` or `uxtw`. */
  extension?: string;
  /** The instruction that reads the register. */
  reader: Reader;
}

interface AddressForms {
  /** Undefined for an access that takes no other address mode. */
  addressOf<Reader extends Decoded>(op: Reader, access: Access): Address<Reader> | undefined;
  /** What an extension, a shift or an add leaves in its register. */
  resultOf<Reader extends Decoded>(op: Reader): Address<Reader> | undefined;
  /** The access with another address, if it can encode it at no extra cost. */
  spell(op: Decoded, access: Access, address: Address<Decoded>): string | undefined;
}

export const SINGLE_ACCESS = /^(ld|st)u?r(s?[bhw])?$|^prfu?m$/;
export const PAIR_ACCESS = /^(ld|st)p(sw)?$/;
const SVE_ACCESS = /^(?:ld|st)1s?([bhwd])$/;
const SVE_SIZES = "bhwd";
const PREFETCH_SCALE = 8;

const X86_SCALES = [1, 2, 4, 8];
const X86_DISPLACEMENT_LIMIT = 2 ** 31;
const X86_ARITHMETIC = /^(lea|add|sub|inc|dec|shl|sal)$/;

/** Brackets after a list of registers hold a lane, not an address. */
export function withAddress(op: Decoded, address: string, mnemonic = op.mnemonic): string {
  return `${mnemonic} ${op.instruction.operands.replace(/(?<!\})\[[^\]]*\]/, address)}`;
}

const aarch64: AddressForms = {
  addressOf(op, { offset, isInexact }) {
    const memory = operandsOf(op).find((operand) => operand.kind === "memory");
    const hasModes = [SINGLE_ACCESS, PAIR_ACCESS, SVE_ACCESS].some((pattern) => pattern.test(op.mnemonic));
    const terms = memory && hasModes && !isInexact ? termsOf(op, registersOf(memory), 1) : undefined;
    return terms && { terms, offset };
  },

  resultOf(op) {
    const [result, ...sources] = operandsOf(op);
    const sum = op.effects?.sum;
    if (!sum || sum.terms.length === 0 || !isRegister(result)) return undefined;
    const single = (extension?: string): Address<typeof op> => ({
      terms: [{ ...sum.terms[0], extension, reader: op }],
      offset: 0,
    });
    if (result.bits === 32) return op.mnemonic === "mov" ? single("uxtw") : undefined;
    if (op.mnemonic === "lsl") return single();
    const isWordField =
      op.mnemonic.endsWith("bfiz") && sources[2].kind === "immediate" && sources[2].value === 32n;
    if (op.mnemonic === "sxtw" || isWordField) return single(`${op.mnemonic[0]}xtw`);
    if (op.mnemonic !== "add" && op.mnemonic !== "sub") return undefined;
    const terms = termsOf(op, sources, op.mnemonic === "sub" ? -1 : 1);
    return terms && { terms, offset: sum.offset };
  },

  spell(op, { bytes }, { terms, offset }) {
    const base = terms.find(({ register }) => register === "sp") ?? terms.find(isPlain);
    const [index, ...others] = terms.filter((term) => term !== base);
    if (!base || !isPlain(base) || others.length > 0) return undefined;
    const size = op.mnemonic.startsWith("prf") ? PREFETCH_SCALE : bytes;
    if (!index) return size ? spellOffset(op, base.register, offset, size) : undefined;
    return offset === 0 && canIndex(op, index, size) ? spellIndex(op, base.register, index) : undefined;
  },
};

/** The registers among a base and its addend. `sign` is that of the addend. */
function termsOf<Reader>(
  reader: Reader,
  operands: Operand[],
  sign: number,
): AddressTerm<Reader>[] | undefined {
  const registers = operands.filter(isRegister);
  if (registers.some(({ register }) => !isGeneral(register) || register === ZERO_REGISTER)) return undefined;
  return registers.map(({ register, bits, modifier }, position) => ({
    register,
    factor: (position === 0 ? 1 : sign) * 2 ** (modifier?.amount ?? 0),
    extension: bits === 32 ? modifier?.name : undefined,
    reader,
  }));
}

function isPlain({ factor, extension }: AddressTerm): boolean {
  return factor === 1 && !extension;
}

function spellOffset(op: Decoded, base: Register, offset: number, bytes: number): string | undefined {
  const address = offset === 0 ? `[${base}]` : `[${base}, #${spellNumber(offset)}]`;
  if (PAIR_ACCESS.test(op.mnemonic))
    return isPairOffset(offset, bytes / 2) ? withAddress(op, address) : undefined;
  if (isScaledOffset(offset, bytes)) return withAddress(op, address, scaledMnemonic(op));
  const unscaled = scaledMnemonic(op).replace(/^(ld|st|prf)/, "$1u");
  return isUnscaledOffset(offset) ? withAddress(op, address, unscaled) : undefined;
}

function canIndex(
  { mnemonic }: Decoded,
  { register, factor, extension }: AddressTerm,
  bytes: number | undefined,
): boolean {
  if (register === "sp") return false;
  const element = SVE_ACCESS.exec(mnemonic)?.[1];
  if (element) return !extension && factor === 2 ** SVE_SIZES.indexOf(element);
  return SINGLE_ACCESS.test(mnemonic) && bytes !== undefined && (factor === 1 || factor === bytes);
}

function spellIndex(op: Decoded, base: Register, { register, factor, extension }: AddressTerm): string {
  const index = extension ? register.replace("x", "w") : register;
  const modifier = factor === 1 ? extension : `${extension ?? "lsl"} #${Math.log2(factor)}`;
  return withAddress(op, `[${[base, index, modifier].filter(Boolean).join(", ")}]`, scaledMnemonic(op));
}

/** `ldr` for `ldur`. */
export function scaledMnemonic({ mnemonic }: Decoded): string {
  return mnemonic.replace(/^(ld|st|prf)u/, "$1");
}

/** Whether an x86 address has no segment, and only whole general registers. */
function isFlat({ segment, base, index }: MemoryOperand): boolean {
  return !segment && [base, index].every((part) => !part || part.bits === 64);
}

const x86: AddressForms = {
  addressOf(op, { base, index, scale, offset }) {
    // `push` and `pop` move `rsp` as they go, and a string instruction has no choice of address.
    const isFixed = op.effects?.writes.includes("rsp") || op.effects?.operation === "string";
    const memory = operandsOf(op).find((operand) => operand.kind === "memory");
    if (isFixed || !memory || !isFlat(memory) || namesHighByte(op)) return undefined;
    const terms = [
      ...(base ? [{ register: base, factor: 1, reader: op }] : []),
      ...(index ? [{ register: index, factor: scale, reader: op }] : []),
    ];
    return { terms, offset };
  },

  resultOf(op) {
    const { sum, bits } = op.effects ?? {};
    if (!sum?.terms.length || bits !== 64 || !X86_ARITHMETIC.test(op.mnemonic)) return undefined;
    if (operandsOf(op).some((operand) => operand.kind === "memory" && !isFlat(operand))) return undefined;
    return { terms: sum.terms.map((term) => ({ ...term, reader: op })), offset: sum.offset };
  },

  spell(op, access, { terms, offset }) {
    const base = terms.find(({ register }) => register === "rsp") ?? terms.find(isPlain);
    const [index, ...others] = terms.filter((term) => term !== base);
    if ((base && !isPlain(base)) || others.length > 0 || Math.abs(offset) >= X86_DISPLACEMENT_LIMIT)
      return undefined;
    if (index && (index.register === "rsp" || !X86_SCALES.includes(index.factor))) return undefined;
    // Intel cores split a VEX operation in two once its address has an index.
    const splits = isAvx(op.instruction) && operandsOf(op).length > 2;
    if (index && !access.index && splits) return undefined;
    const scaled = index && (index.factor === 1 ? index.register : `${index.register}*${index.factor}`);
    const displacement = offset === 0 ? "" : ` ${offset < 0 ? "-" : "+"} ${spellNumber(Math.abs(offset))}`;
    return withAddress(op, `[${[base?.register, scaled].filter(Boolean).join(" + ")}${displacement}]`);
  },
};

export const ADDRESS_FORMS: Record<Architecture, AddressForms> = { aarch64, "x86-64": x86 };
