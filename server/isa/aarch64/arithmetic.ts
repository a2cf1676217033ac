// The value that an AArch64 instruction leaves in a general register, where that is a constant or a plain sum.

import { type Effects, isRegister, type Operand, type RegisterOperand, type Sum } from "../effects";
import { isGeneral } from "../registers";
import { ZERO_REGISTER } from "./operands";

/** A narrower extension or field wraps too soon to be ignored. */
const WORD_BITS = 32;
const KEEPS_VALUE = /^(lsl|[su]xt[wx])$/;

export function valueOf(mnemonic: string, operands: Operand[]): Pick<Effects, "constant" | "sum"> {
  const [result, ...sources] = operands;
  if (!isRegister(result) || !isGeneral(result.register) || result.register === ZERO_REGISTER) return {};
  const constant = constantOf(mnemonic, sources);
  if (constant !== undefined) return { constant: BigInt.asUintN(result.bits, constant) };
  const sum = sumOf(mnemonic, result, sources);
  return sum ? { sum } : {};
}

function constantOf(mnemonic: string, sources: Operand[]): bigint | undefined {
  const [first, second] = sources.map(fixedValue);
  if (first === undefined) return undefined;
  if (/^(movz?|adrp?)$/.test(mnemonic)) return first;
  if (mnemonic === "movn" || mnemonic === "mvn") return ~first;
  return mnemonic === "orr" && second !== undefined ? first | second : undefined;
}

function fixedValue(operand: Operand): bigint | undefined {
  if (operand.kind === "immediate") return operand.value;
  return isRegister(operand) && operand.register === ZERO_REGISTER ? 0n : undefined;
}

function sumOf(mnemonic: string, result: RegisterOperand, sources: Operand[]): Sum | undefined {
  const [amount, width] = sources.slice(1).map((source) => Number(fixedValue(source)));
  switch (mnemonic) {
    case "mov":
    case "sxtw":
    case "uxtw":
      return weigh(sources, [1]);
    case "add":
    case "adds":
      return weigh(sources, [1, 1]);
    case "sub":
    case "subs":
      return weigh(sources, [1, -1]);
    case "neg":
    case "negs":
      return weigh(sources, [-1]);
    case "lsl":
      return Number.isNaN(amount) ? undefined : weigh(sources, [2 ** amount]);
    case "sbfiz":
    case "ubfiz":
      return width >= WORD_BITS || amount + width === result.bits ? weigh(sources, [2 ** amount]) : undefined;
    default:
      return undefined;
  }
}

/** Adds up the first sources, each times its weight. */
function weigh(sources: Operand[], weights: number[]): Sum | undefined {
  const sum: Sum = { terms: [], offset: 0 };
  for (const [position, weight] of weights.entries()) {
    const source = sources[position];
    if (source?.kind === "immediate") sum.offset += weight * Number(source.value);
    else if (!isRegister(source) || !isGeneral(source.register)) return undefined;
    else if (source.modifier && !KEEPS_VALUE.test(source.modifier.name)) return undefined;
    else if (source.register !== ZERO_REGISTER) addTerm(sum, source, weight);
  }
  return sum;
}

function addTerm({ terms }: Sum, { register, modifier }: RegisterOperand, weight: number): void {
  const factor = weight * 2 ** (modifier?.amount ?? 0);
  const same = terms.find((term) => term.register === register);
  if (same) same.factor += factor;
  else terms.push({ register, factor });
}
