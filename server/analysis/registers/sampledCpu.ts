// A thread as a sample caught it, for instructions to run on. What they store stays here.

import { type Cpu, type Flags, known, UnknownValue } from "../../isa/emulation/cpu";
import type { Register } from "../../isa/effects";
import type { ExactState, Memory } from "../../model/registerFindings";
import type { Op } from "../code";

export class SampledCpu implements Cpu {
  flags: Flags | undefined = undefined;
  private readonly registers = new Map<Register, bigint | undefined>();
  private readonly storedBytes = new Map<number, bigint>();

  /** `memory` gives what the sample's copy of the stack lacks. */
  constructor(
    private readonly sampled: ExactState,
    readonly slide: bigint,
    private readonly memory?: Memory,
  ) {}

  get(register: Register): bigint {
    const value = this.registers.get(register);
    if (value !== undefined || this.registers.has(register)) return known(value);
    this.registers.set(register, this.sampled.register(register));
    return this.get(register);
  }

  set(register: Register, value: bigint): void {
    this.registers.set(register, value);
  }

  /** Forgets what an instruction writes, as for one that ran an unknown number of times, or cannot be run. */
  skip({ effects, code }: Op): void {
    if (!effects) throw new UnknownValue();
    for (const register of effects.writes)
      if (register !== code.set.stackPointer) this.registers.set(register, undefined);
    this.flags = undefined;
  }

  load(address: bigint, bytes: number): bigint {
    const at = untagged(address);
    let value = known(this.sampled.stack(at, bytes) ?? this.memory?.(at, bytes));
    for (let byte = 0; byte < bytes && this.storedBytes.size > 0; byte++) {
      const [stored, shift] = [this.storedBytes.get(at + byte), BigInt(8 * byte)];
      if (stored !== undefined) value = (value & ~(0xffn << shift)) | (stored << shift);
    }
    return value;
  }

  store(address: bigint, bytes: number, value: bigint): void {
    for (let byte = 0; byte < bytes; byte++)
      this.storedBytes.set(untagged(address) + byte, (value >> BigInt(8 * byte)) & 0xffn);
  }
}

/** AArch64 ignores the top byte of an address. */
function untagged(address: bigint): number {
  return Number(BigInt.asUintN(56, address));
}
