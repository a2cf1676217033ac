// Runs instructions on from the registers and the top of the stack that a sample caught. It follows only what loops
// count with: copies, sums and comparisons of whole numbers. Every other value is NaN, which stands for "not known".

import { type Access, type Effects, isPlainRegister, type Operand, type Register } from "../../isa/effects";
import { classOf } from "../../isa/registers";
import type { ThreadState } from "../../model/registerFindings";
import type { Code, Op } from "../code";

/** A register, or the address of a stack slot. */
export type Location = Register | number;

/** Holds the difference that the flags were last set by. */
const FLAGS = "flags";
const WORD_BITS = 32;

export class Machine {
  /**
   * `slide` turns an ELF address into a run-time one. With `isWiped`, a register that is not in `values` no longer has
   * its sampled value.
   */
  constructor(
    private readonly sampled: ThreadState,
    readonly slide: number,
    private readonly values = new Map<Location, number>(),
    private isWiped = false,
  ) {}

  copy(): Machine {
    return new Machine(this.sampled, this.slide, new Map(this.values), this.isWiped);
  }

  /** What has been written since the sample. */
  locations(): Location[] {
    return [...this.values.keys()].filter((location) => location !== FLAGS);
  }

  at(location: Location, bytes = 8): number {
    const value = this.values.get(location);
    if (value !== undefined) return value;
    if (typeof location === "number") return this.sampled.stack?.(location, bytes) ?? NaN;
    return this.isWiped ? NaN : (this.sampled.registers(location) ?? NaN);
  }

  addressOf({ base, index, scale, offset, isInexact }: Access): number {
    return isInexact ? NaN : (base ? this.at(base) : 0) + (index ? this.at(index) * scale : 0) + offset;
  }

  /** What a conditional branch holds against zero. */
  testedBy({ effects }: Op): number {
    if (effects?.condition && !effects.reads.some(isGeneral)) return this.at(FLAGS);
    return effects?.operands.length === 2
      ? narrowed(this.valueOf(effects.operands[0], effects), effects)
      : NaN;
  }

  /** Where two ways meet, only what they agree on is known. */
  merge(other: Machine): void {
    for (const location of new Set([...this.values.keys(), ...other.values.keys()]))
      this.values.set(location, this.at(location) === other.at(location) ? this.at(location) : NaN);
    this.isWiped ||= other.isWiped;
  }

  /** A compiler that knows the callee keeps values in any register that it leaves alone, so a call changes only its result. */
  run(op: Op): void {
    const { effects, code } = op;
    if (!effects || (op.callsOut && code.language === "go")) return this.skip(op);
    if (op.callsOut) return [FLAGS, ...code.convention.results].forEach((each) => this.values.set(each, NaN));
    const [result, second] = this.resultsOf(effects);
    const [access] = effects.accesses as (Access | undefined)[];
    const [address, base] = [access && this.addressOf(access), access && this.steppedBase(access)];
    effects.writes.forEach((register) => this.forget(register));
    const targets = effects.writes.filter(
      (register) => isGeneral(register) && (base === undefined || register !== access?.base),
    );
    if (access?.stores) this.store(address, result);
    else targets.slice(0, 2).forEach((register, index) => this.values.set(register, index ? second : result));
    if (access?.base && base !== undefined) this.values.set(access.base, base);
    if (effects.writes.some(isFlag)) this.values.set(FLAGS, result);
  }

  /** Forgets what an instruction writes, as for one that runs an unknown number of times. */
  skip(op: Op): void {
    const { effects, code } = op;
    if (!effects || op.callsOut) return this.keepOnly(effects ? code.convention.preserved : []);
    for (const access of effects.accesses) if (access.stores) this.store(this.addressOf(access), NaN);
    for (const register of effects.writes) if (register !== code.set.stackPointer) this.forget(register);
  }

  /** Forgets the registers that a function may have changed, and need not have restored. */
  forgetScratchOf({ convention: { preserved }, scratchRegisters }: Code): void {
    const scratch = scratchRegisters();
    if (scratch) scratch.forEach((register) => this.forget(register));
    else this.keepOnly(preserved);
  }

  forget(register: Register): void {
    if (isGeneral(register) || isFlag(register)) this.values.set(isFlag(register) ? FLAGS : register, NaN);
  }

  private keepOnly(preserved: Register[]): void {
    for (const register of preserved) this.values.set(register, this.at(register));
    for (const location of this.values.keys())
      if (typeof location === "string" && !preserved.includes(location)) this.values.set(location, NaN);
    this.isWiped = true;
  }

  private store(address: number | undefined, value: number): void {
    if (address !== undefined && this.sampled.stack?.(address, 1) !== undefined)
      this.values.set(address, value);
  }

  private steppedBase({ base, step }: Access): number | undefined {
    return base && step !== undefined
      ? this.at(base) + (typeof step === "number" ? step : this.at(step))
      : undefined;
  }

  /** Only a load of a pair has a second result. */
  private resultsOf(effects: Effects): [number, number] {
    const [access] = effects.accesses;
    if (effects.opcode !== "movePair" || !access.loads)
      return [narrowed(this.resultOf(effects), effects), NaN];
    const [address, bytes] = [this.addressOf(access), effects.bits / 8];
    return [this.at(address, bytes), this.at(address + bytes, bytes)];
  }

  private resultOf(effects: Effects): number {
    const { sum, constant, opcode, sources, accesses } = effects;
    if (constant !== undefined)
      return Number(BigInt.asIntN(64, constant)) + (opcode === "address" ? this.slide : 0);
    if (sum)
      return sum.terms.reduce(
        (total, { register, factor }) => total + factor * this.at(register),
        sum.offset,
      );
    if (opcode === "pop") return this.at(this.addressOf(accesses[0]));
    if (!FOLLOWED.has(opcode)) return NaN;
    const [a, b] = sources.map((source) => this.valueOf(source, effects));
    if (opcode === "test") return sources[0].text === sources[1]?.text ? a : NaN;
    if (opcode === "add" || opcode === "compareNegated") return a + b;
    return opcode === "subtract" || opcode === "compare" ? a - b : a;
  }

  private valueOf(operand: Operand, { accesses, bits }: Effects): number {
    const [access] = accesses as (Access | undefined)[];
    if (operand.kind === "immediate") return Number(BigInt.asIntN(Math.min(bits, 64) || 64, operand.value));
    if (operand.kind === "memory") return access?.bytes ? this.at(this.addressOf(access), access.bytes) : NaN;
    if (!isPlainRegister(operand) || operand.bits < WORD_BITS) return NaN;
    return operand.register === "xzr" ? 0 : this.at(operand.register);
  }
}

const FOLLOWED = new Set(["move", "add", "subtract", "compare", "compareNegated", "test"]);

function isGeneral(register: Register): boolean {
  return classOf(register) === "general";
}

function isFlag(register: Register): boolean {
  return classOf(register) === "flags";
}

/** A value of 32 bits is taken as signed, since counters are far more often negative than huge. */
function narrowed(value: number, { bits, extension }: Effects): number {
  const width = extension?.fromBits ?? bits;
  if (width < WORD_BITS || !Number.isSafeInteger(value)) return NaN;
  return width === WORD_BITS ? value | 0 : value;
}
