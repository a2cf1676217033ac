// What an instruction leaves in a general register, where that is a constant or a sum of registers.

import type { Effects, RegisterOperand, Sum } from "../effects";
import { isGeneral } from "../registers";
import type { Address, X86Operand } from "./operands";

type Value = Pick<Effects, "constant" | "sum">;

const SMALLEST_WHOLE_WRITE = 32;

export function valueOf(mnemonic: string, operands: X86Operand[]): Value {
  if (mnemonic === "cdqe") return { sum: single("rax") };
  const [target] = operands;
  if (target?.kind !== "register" || !isGeneral(target.register) || target.bits < SMALLEST_WHOLE_WRITE)
    return {};
  const constant = constantOf(mnemonic, target, operands[1]);
  const sum = constant === undefined ? sumOf(mnemonic, target, operands) : number(constant, target.bits);
  return { constant: constant === undefined ? undefined : BigInt.asUintN(target.bits, constant), sum };
}

function constantOf(mnemonic: string, target: RegisterOperand, source?: X86Operand): bigint | undefined {
  if (source?.text === target.text) return mnemonic === "xor" || mnemonic === "sub" ? 0n : undefined;
  if (source?.kind === "memory") {
    const { base, index, offset, isInexact } = source.address;
    return mnemonic === "lea" && !base && !index && !isInexact ? BigInt(offset) : undefined;
  }
  if (source?.kind !== "immediate") return undefined;
  const value = BigInt.asIntN(target.bits, source.value);
  const isAbsorbing = (mnemonic === "or" && value === -1n) || (mnemonic === "and" && value === 0n);
  return mnemonic === "mov" || mnemonic === "movabs" || isAbsorbing ? value : undefined;
}

function sumOf(
  mnemonic: string,
  { register, bits }: RegisterOperand,
  operands: X86Operand[],
): Sum | undefined {
  const own = single(register);
  const [, second, third] = operands;
  const source = second && operandAsSum(second, bits);
  switch (mnemonic) {
    case "mov":
    case "movsxd":
      return source;
    case "lea":
      return second.kind === "memory" ? addressAsSum(second.address) : undefined;
    case "add":
      return source && add(own, source);
    case "sub":
      return source && add(own, times(source, -1));
    case "inc":
      return { ...own, offset: 1 };
    case "dec":
      return { ...own, offset: -1 };
    case "neg":
      return times(own, -1);
    case "not":
      return { ...times(own, -1), offset: -1 };
    case "shl":
    case "sal":
      return second?.kind === "immediate" ? times(own, 2 ** (Number(second.value) % bits)) : undefined;
    case "imul":
      return source && third?.kind === "immediate"
        ? times(source, Number(BigInt.asIntN(bits, third.value)))
        : undefined;
    default:
      return undefined;
  }
}

function operandAsSum(operand: X86Operand, bits: number): Sum | undefined {
  if (operand.kind === "immediate") return number(operand.value, bits);
  return operand.kind === "register" && isGeneral(operand.register) ? single(operand.register) : undefined;
}

function addressAsSum({ base, index, scale, offset, isInexact }: Address): Sum | undefined {
  if (isInexact || (base && !isGeneral(base))) return undefined;
  const start = { terms: base ? single(base).terms : [], offset };
  return index ? add(start, times(single(index), scale)) : start;
}

function number(value: bigint, bits: number): Sum | undefined {
  const offset = Number(BigInt.asIntN(bits, value));
  return Number.isSafeInteger(offset) ? { terms: [], offset } : undefined;
}

function single(register: string): Sum {
  return { terms: [{ register, factor: 1 }], offset: 0 };
}

function times({ terms, offset }: Sum, by: number): Sum {
  return {
    terms: terms.map(({ register, factor }) => ({ register, factor: factor * by })),
    offset: offset * by || 0,
  };
}

/** Neither has more than one term. */
function add(left: Sum, right: Sum): Sum {
  const [[first], [second]] = [left.terms, right.terms];
  const isSame = first && first.register === second?.register;
  const terms = isSame
    ? [{ ...first, factor: first.factor + second.factor }]
    : [...left.terms, ...right.terms];
  return { terms, offset: left.offset + right.offset };
}
