// How each architecture spells an instruction with a constant in the place of a register.

import { isAddImmediate, isBitmaskImmediate } from "../aarch64/immediates";
import { isCondition } from "../aarch64/opcodes";
import { ZERO_REGISTER } from "../aarch64/operands";
import { CONDITIONS, isPlainRegister, type Operand, type Register, type RegisterOperand } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { isVector } from "../registers";
import { namesHighByte, operandsOf, plainRegisters, spell, spellNumber } from "./spell";

interface Constant {
  register: Register;
  value: bigint;
}

/** Undefined where there is no such form. The caller checks that the result no longer reads the register. */
type ImmediateForm = (op: Decoded, constant: Constant) => string | undefined;

function bothWays(...pairs: [string, string][]): Map<string, string> {
  return new Map([...pairs, ...pairs.map(([a, b]): [string, string] => [b, a])]);
}

/** What gives the same result and flags with the constant negated. */
const NEGATED = bothWays(["add", "sub"], ["adds", "subs"], ["cmp", "cmn"], ["ccmp", "ccmn"]);
/** What gives the same result with the bits of the constant inverted. */
const INVERTED = new Map(Object.entries({ bic: "and", bics: "ands", orn: "orr", eon: "eor" }));
const COMMUTES = /^(adds?|cmn|ands?|orr|eor|tst)$/;
const LOGICAL = /^(ands?|orr|eor|tst)$/;
const SHIFT = /^(lsl|lsr|asr|ror)$/;
const COPIES_WITH_ZERO = /^(add|sub|lsl|lsr|asr|ror)$/;
const STORE = /^st(u?r[bh]?|n?p|lr[bh]?)$/;
const CONDITIONAL_COMPARE_LIMIT = 32n;

const X86_BINARY = /^(add|adc|sub|sbb|and|or|xor|cmp|test|imul|mov)$/;
const X86_SHIFT = /^(shl|shr|sar|rol|ror)$/;

/** An address does not count, since it is a constant only until the program is linked again. */
export function constantMadeBy(op: Decoded): Constant | undefined {
  const { constant, writes: [register] = [] } = op.effects ?? {};
  if (constant !== undefined)
    return op.effects?.opcode === "address" ? undefined : { register, value: constant };
  return clearsVector(op) ? { register, value: 0n } : undefined;
}

function clearsVector(op: Decoded): boolean {
  const [, source] = operandsOf(op);
  if (op.mnemonic === "movi") return source.kind === "immediate" && source.value === 0n;
  const isWhole = op.mnemonic === "fmov" && op.effects?.merges.length === 0;
  return isWhole && source.kind === "register" && source.register === ZERO_REGISTER;
}

function holds(operand: Operand | undefined, { register }: Constant): operand is RegisterOperand {
  return isPlainRegister(operand) && operand.register === register;
}

function zeroRegister(bits: number): string {
  return bits === 64 ? "xzr" : "wzr";
}

function aarch64(op: Decoded, constant: Constant): string | undefined {
  if (STORE.test(op.mnemonic)) return storeOfZero(op, constant);
  if (isVector(constant.register)) return compareWithZero(op, constant);
  return op.mnemonic === "csel" ? selectConstant(op, constant) : arithmetic(op, constant);
}

function storeOfZero(op: Decoded, constant: Constant): string | undefined {
  const data = operandsOf(op).slice(0, op.mnemonic.endsWith("p") ? 2 : 1);
  const zeros = data.filter((operand) => holds(operand, constant));
  if (constant.value !== 0n || zeros.length === 0 || ![32, 64].includes(zeros[0].bits)) return undefined;
  // A pair cannot mix the two register files.
  if (isVector(constant.register) && zeros.length < data.length) return undefined;
  const stored = data.map((operand) => (holds(operand, constant) ? zeroRegister(operand.bits) : operand));
  return spell(op.mnemonic, ...stored, op.text.slice(op.text.indexOf("[")));
}

function compareWithZero(op: Decoded, constant: Constant): string | undefined {
  const [first, left, right] = plainRegisters(op) ?? [];
  if (/^fcmpe?$/.test(op.mnemonic))
    return holds(left, constant) ? spell(op.mnemonic, first, "#0.0") : undefined;
  if (!/^f?cm(eq|ge|gt)$/.test(op.mnemonic) || !right || first.register.startsWith("p")) return undefined;
  const zero = op.mnemonic.startsWith("f") ? "#0.0" : "#0";
  if (holds(right, constant)) return spell(op.mnemonic, first, left, zero);
  return spell(op.mnemonic.replace("g", "l"), first, right, zero);
}

function opposite(condition: string): string | undefined {
  return isCondition(condition) ? CONDITIONS[CONDITIONS.indexOf(condition) ^ 1] : undefined;
}

/** The selects give 0, 1 or -1 from the zero register when their condition fails. */
function selectConstant(op: Decoded, constant: Constant): string | undefined {
  const [result, ifTrue, ifFalse, condition] = operandsOf(op);
  const isFirst = holds(ifTrue, constant);
  const wanted = isFirst ? opposite(condition.text) : condition.text;
  const bits = op.effects?.bits ?? 64;
  const mnemonic = ["csinv", "csel", "csinc"][Number(BigInt.asIntN(bits, constant.value)) + 1];
  return (
    mnemonic && wanted && spell(mnemonic, result, isFirst ? ifFalse : ifTrue, zeroRegister(bits), wanted)
  );
}

function arithmetic(op: Decoded, constant: Constant): string | undefined {
  const operands = operandsOf(op);
  const count = operands.filter(({ kind }) => kind === "register").length;
  const registers = operands.slice(0, count).filter(isPlainRegister);
  // Beside an immediate, the zero register's number can mean `sp`.
  if (count < 2 || registers.length < count || registers.some(({ register }) => register === ZERO_REGISTER))
    return undefined;
  const [left, right] = registers.slice(-2);
  const [variable, fixed] =
    COMMUTES.test(op.mnemonic) && holds(left, constant) ? [right, left] : [left, right];
  // A third operand that is an immediate already makes the first a result.
  const hasImmediate = operands.length > count && !op.mnemonic.startsWith("ccm");
  const form = holds(fixed, constant) && !hasImmediate && encode(op.mnemonic, constant.value, fixed.bits);
  if (!form) return undefined;
  const [mnemonic, value] = form;
  if (value === 0n && COPIES_WITH_ZERO.test(mnemonic))
    return registers[0].text === variable.text ? undefined : spell("mov", registers[0], variable);
  return spell(
    mnemonic,
    ...registers.slice(0, -2),
    variable,
    `#${spellNumber(value)}`,
    ...operands.slice(count),
  );
}

/** The mnemonic and the immediate that do the work, if any do. */
function encode(mnemonic: string, value: bigint, bits: number): [string, bigint] | undefined {
  const inverted = INVERTED.get(mnemonic);
  if (inverted) return encode(inverted, ~value, bits);
  const unsigned = BigInt.asUintN(bits, value);
  if (LOGICAL.test(mnemonic)) return isBitmaskImmediate(unsigned, bits) ? [mnemonic, unsigned] : undefined;
  if (SHIFT.test(mnemonic)) return [mnemonic, unsigned % BigInt(bits)];
  const negated = NEGATED.get(mnemonic);
  if (!negated) return undefined;
  const signed = BigInt.asIntN(bits, value);
  const [name, size] = signed < 0n ? [negated, -signed] : [mnemonic, signed];
  const fits = mnemonic.startsWith("ccm") ? size < CONDITIONAL_COMPARE_LIMIT : isAddImmediate(size);
  return fits ? [name, size] : undefined;
}

function x86(op: Decoded, constant: Constant): string | undefined {
  const { mnemonic } = op;
  const operands = operandsOf(op);
  const [target, source] =
    mnemonic === "test" && holds(operands[0], constant) ? operands.toReversed() : operands;
  if (operands.length !== 2 || target.kind === "immediate" || !holds(source, constant) || namesHighByte(op))
    return undefined;
  if (X86_SHIFT.test(mnemonic) && isPlainRegister(target)) {
    const count = constant.value % (target.bits === 64 ? 64n : 32n);
    return count > 0n ? spell(mnemonic, target, spellNumber(count)) : undefined;
  }
  const value = BigInt.asIntN(source.bits, constant.value);
  if (!X86_BINARY.test(mnemonic) || value !== BigInt.asIntN(32, value) || isSlowerOnX86(op, target, source))
    return undefined;
  return spell(mnemonic, target, ...(mnemonic === "imul" ? [target] : []), spellNumber(value));
}

function isSlowerOnX86({ mnemonic }: Decoded, target: Operand, source: RegisterOperand): boolean {
  // A 16-bit immediate stalls Intel's decoders.
  if (source.bits === 16) return true;
  // A copy of a constant is no operand. With an immediate, a compare of memory no longer fuses with its branch, and
  // an access by `rip` takes a second slot.
  return target.kind === "memory"
    ? /^(cmp|test)$/.test(mnemonic) || target.text.includes("rip")
    : mnemonic === "mov";
}

export const IMMEDIATE_FORMS: Record<Architecture, ImmediateForm> = { aarch64, "x86-64": x86 };
