// Runs one instruction exactly. It covers the work on whole numbers that decides when a loop ends: no call, vector or float.

import { type Effects, type Extension, isRegister, type Operand } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { classOf } from "../registers";
import {
  addressOf,
  type Cpu,
  type Flags,
  holds,
  isGeneralOperand,
  known,
  readRegister,
  UnknownValue,
  writeRegister,
} from "./cpu";
import { COMPARISONS, flagFormulas, formulas, REGISTER_TESTS } from "./formulas";

/** It tells whether a conditional branch is taken, and is false for any other instruction. */
export type Step = (cpu: Cpu) => boolean;
type Work = (cpu: Cpu) => void;

/** Undefined for an instruction that is not covered. */
export function stepOf(
  { mnemonic, effects, instruction }: Decoded,
  architecture: Architecture,
): Step | undefined {
  if (!effects?.operands.every(isGeneralOperand)) return undefined;
  const { condition } = effects;
  if (instruction.transfer === "branch")
    return condition
      ? (cpu) => holds(condition, cpu.flags)
      : (cpu) => known(REGISTER_TESTS[mnemonic])(sourcesOf(cpu, effects));
  const isX86 = architecture === "x86-64";
  const work =
    constantWork(effects) ??
    (isX86 ? accumulatorWork(mnemonic, effects) : pairWork(mnemonic, effects)) ??
    formulaWork(mnemonic, effects, isX86);
  return work && withWriteBack(work, effects);
}

function constantWork({ constant, opcode, writes }: Effects): Work | undefined {
  if (constant === undefined) return undefined;
  return (cpu) => {
    cpu.set(writes[0], constant + (opcode === "address" ? cpu.slide : 0n));
    if (writes.length > 1) cpu.flags = undefined;
  };
}

function formulaWork(mnemonic: string, effects: Effects, isX86: boolean): Work | undefined {
  const { operands, condition, bits, extension, accesses, writes } = effects;
  const [formula, flagsOf] = [formulas().get(mnemonic), flagFormulas().get(mnemonic)];
  const memory = operands.find(({ kind }) => kind === "memory");
  // A literal of AArch64 has no memory operand, and where x86 shifts memory by `cl`, `bits` is the width of the count.
  if (!formula || (accesses.length > 0 && (!memory || 8 * (accesses[0].bytes ?? 0) > bits))) return undefined;
  const target = COMPARISONS.has(mnemonic) ? undefined : accesses.at(0)?.stores ? memory : operands[0];
  const setsFlags = writes.some((register) => classOf(register) === "flags");
  return (cpu) => {
    const isTrue = condition !== undefined && holds(condition, cpu.flags);
    const sources = sourcesOf(cpu, effects);
    const result = formula(sources, bits, isTrue);
    // The only one with a condition that sets flags is `ccmp`, whose third source they are if that fails.
    if (setsFlags)
      cpu.flags = condition && !isTrue ? flagsIn(sources[2]) : flagsOf?.(sources, result, bits, isX86);
    if (target) write(cpu, target, effects, widened(result, extension));
  };
}

/** The instructions of x86 that work on `rax` and `rdx` without naming them. */
function accumulatorWork(mnemonic: string, effects: Effects): Work | undefined {
  const { opcode, bits, extension, operands } = effects;
  if (bits < 32) return undefined;
  const fit = (value: bigint): bigint => BigInt.asUintN(bits, value);
  if (opcode === "extend") return (cpu) => cpu.set("rax", widened(cpu.get("rax"), extension));
  if (opcode === "fillWithSign")
    return (cpu) => cpu.set("rdx", fit(BigInt.asIntN(bits, cpu.get("rax")) >> 64n));
  if (operands.length !== 1 || !/^i?(mul|div)$/.test(mnemonic)) return undefined;
  const read = (width: number, value: bigint): bigint =>
    mnemonic.startsWith("i") ? BigInt.asIntN(width, value) : BigInt.asUintN(width, value);
  return (cpu) => {
    const [low, by] = [cpu.get("rax"), read(bits, sourcesOf(cpu, effects)[0])];
    const isProduct = opcode === "multiply";
    if (!isProduct && by === 0n) throw new UnknownValue();
    const whole = isProduct
      ? read(bits, low) * by
      : read(2 * bits, (cpu.get("rdx") << BigInt(bits)) | fit(low));
    cpu.set("rax", fit(isProduct ? whole : whole / by));
    cpu.set("rdx", fit(isProduct ? whole >> BigInt(bits) : whole % by));
    cpu.flags = undefined;
  };
}

function pairWork(mnemonic: string, { operands: [first, second, memory], bits }: Effects): Work | undefined {
  if (mnemonic !== "ldp" || !isRegister(first) || !isRegister(second) || memory.kind !== "memory")
    return undefined;
  return (cpu) => {
    const [address, bytes] = [addressOf(cpu, memory), bits / 8];
    writeRegister(cpu, first, cpu.load(address, bytes));
    writeRegister(cpu, second, cpu.load(address + BigInt(bytes), bytes));
  };
}

/** Adds what a pre- or post-index does to its base. */
function withWriteBack(work: Work, { accesses }: Effects): Step {
  const { base, step } = accesses.at(0) ?? {};
  return (cpu) => {
    work(cpu);
    if (base && typeof step === "number") cpu.set(base, cpu.get(base) + BigInt(step));
    return false;
  };
}

function sourcesOf(cpu: Cpu, { sources, accesses, bits }: Effects): bigint[] {
  const access = accesses.at(0);
  return sources.map((source) => {
    if (source.kind === "immediate") return BigInt.asUintN(bits, source.value);
    if (isRegister(source))
      return source.modifier ? BigInt.asUintN(bits, readRegister(cpu, source)) : readRegister(cpu, source);
    if (source.kind !== "memory") throw new UnknownValue();
    return access?.loads ? cpu.load(addressOf(cpu, source), known(access.bytes)) : addressOf(cpu, source);
  });
}

function write(cpu: Cpu, target: Operand, { accesses }: Effects, value: bigint): void {
  if (target.kind === "memory") cpu.store(addressOf(cpu, target), known(accesses[0].bytes), value);
  else if (isRegister(target)) writeRegister(cpu, target, value);
}

function widened(value: bigint, extension: Extension | undefined): bigint {
  if (!extension?.signedTo) return extension ? BigInt.asUintN(extension.fromBits, value) : value;
  return BigInt.asUintN(extension.signedTo, BigInt.asIntN(extension.fromBits, value));
}

function flagsIn(nzcv: bigint): Flags {
  const [negative, zero, carry, overflow] = [8n, 4n, 2n, 1n].map((bit) => (nzcv & bit) !== 0n);
  return { negative, zero, carry, overflow };
}
