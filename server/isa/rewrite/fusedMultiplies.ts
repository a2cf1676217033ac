// How each architecture spells a multiply and the add that uses it as one instruction.

import { isPlainRegister, type Operand, type RegisterOperand } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { isGeneral } from "../registers";
import { operandsOf, plainRegisters, spell } from "./spell";

/** How the product `p` and the addend `a` are combined. */
export type Shape = "a+p" | "a-p" | "p-a" | "-p";

export interface MultiplyAdd<T extends Decoded = Decoded> {
  multiply: T;
  add: T;
  shape: Shape;
  /** The product, as the add names it. */
  product: RegisterOperand;
  addend?: Operand;
}

type Names = Partial<Record<Shape, string>>;

const ARM_ADD = /^(f?add|f?sub|neg)$/;
const X86_ADD = /^v(add|sub)[sp][sd]$/;

const SCALAR_NAMES: Record<string, Names | undefined> = {
  mul: { "a+p": "madd", "a-p": "msub", "-p": "mneg" },
  smull: { "a+p": "smaddl", "a-p": "smsubl", "-p": "smnegl" },
  umull: { "a+p": "umaddl", "a-p": "umsubl", "-p": "umnegl" },
  fmul: { "a+p": "fmadd", "a-p": "fmsub", "p-a": "fnmsub" },
};
const NEON_MULTIPLY = /^(f?mul|[su]mull2?)$/;
const NEON_STEMS: Names = { "a+p": "mla", "a-p": "mls" };
const X86_STEMS: Names = { "a+p": "vfmadd", "a-p": "vfnmadd", "p-a": "vfmsub" };

function aarch64({ multiply, add, shape, product, addend }: MultiplyAdd): string | undefined {
  if (!ARM_ADD.test(add.mnemonic)) return undefined;
  const [written, left, right] = plainRegisters(multiply) ?? [];
  const registers = plainRegisters(add);
  if (!right || !registers || written.text !== product.text || written.text.startsWith("z")) return undefined;
  if (multiply.mnemonic.startsWith("f") !== add.mnemonic.startsWith("f")) return undefined;
  if (registers.some(({ register }) => register === "sp")) return undefined;
  const [result] = registers;
  if (isGeneral(result.register) || !result.text.includes(".")) {
    const name = right.lane === undefined ? SCALAR_NAMES[multiply.mnemonic]?.[shape] : undefined;
    return name && spell(name, result, left, right, ...(addend ? [addend] : []));
  }
  // NEON accumulates into its destination.
  const stem = NEON_STEMS[shape];
  if (!stem || !NEON_MULTIPLY.test(multiply.mnemonic) || addend?.text !== result.text) return undefined;
  return spell(multiply.mnemonic.replace("mul", stem), result, left, right);
}

function x86({ multiply, add, shape, product, addend }: MultiplyAdd): string | undefined {
  if (!X86_ADD.test(add.mnemonic)) return undefined;
  const type = add.mnemonic.slice(-2);
  const [written, left, right] = operandsOf(multiply);
  const [result, first] = operandsOf(add);
  const hasMask = (multiply.text + add.text).includes("{");
  if (multiply.mnemonic !== `vmul${type}` || hasMask || written.text !== product.text || !addend)
    return undefined;
  // A scalar add copies the upper lanes of its first source, where an FMA keeps those of its destination.
  if (type.startsWith("s") && (first === product ? left : first).text !== result.text) return undefined;

  const fma = (order: number, second: Operand, third: Operand): string | undefined =>
    isPlainRegister(second) ? spell(`${X86_STEMS[shape]}${order}${type}`, result, second, third) : undefined;
  if (addend.text === result.text) return fma(231, left, right);
  const factor = left.text === result.text ? right : right.text === result.text ? left : undefined;
  return factor && (fma(213, factor, addend) ?? fma(132, addend, factor));
}

export const FUSED_FORMS: Record<Architecture, (pair: MultiplyAdd) => string | undefined> = {
  aarch64,
  "x86-64": x86,
};
