// Collects the registers that come with the stack copies of a recording. They are never written out again.

import type { FileOffset } from "../../../base/address";
import type { RegisterValues } from "../../../model/footprint";
import { bitCount } from "../attribute";
import { FIELD_SIZE } from "../format";
import { VariableFields } from "../stacks/fields";
import { ABI_64_BIT } from "../stacks/unwinder";
import type { RecordingInput, Sample } from "./input";

export interface RegisterSample {
  module: number;
  offset: FileOffset;
  pid: number;
  tid: number;
  /** In nanoseconds. */
  time: number;
  registers: RegisterValues;
}

/** perf's numbers for the general registers, from the kernel's asm/perf_regs.h. No name is both x86-64's and AArch64's. */
const NUMBERS = new Map([
  ...["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp"].map((name, number) => [name, number] as const),
  ...[8, 9, 10, 11, 12, 13, 14, 15].map((number) => [`r${number}`, number + 8] as const),
  ...Array.from({ length: 31 }, (_, number) => [`x${number}`, number] as const),
  ["sp", 31],
]);
/** Past this many, every other one is dropped, so that those kept still cover the whole run. */
const MAX_SAMPLES = 20_000;

export class RegisterSamples {
  kept: RegisterSample[] = [];
  private readonly fields = new VariableFields();
  private seen = 0;
  private interval = 1;

  constructor(private readonly input: RecordingInput) {}

  add(sample: Sample): void {
    if (sample.isInKernel || this.seen++ % this.interval !== 0) return;
    const { view, start, size, event, pid, tid, time } = sample;
    const { fields, input } = this;
    const attribute = input.metadata.attributes[event];
    if (Number.isNaN(fields.read(view, start, start + size, attribute)) || fields.abi !== ABI_64_BIT) return;
    const values = Float64Array.from({ length: attribute.userRegisters }, (_, index) =>
      Number(view.getBigInt64(fields.registers + index * FIELD_SIZE, true)),
    );
    const { module, offset } = input.locate(sample);
    this.kept.push({ module, offset, pid, tid, time, registers: byName(values, attribute.registerMask[0]) });
    if (this.kept.length < MAX_SAMPLES) return;
    this.kept = this.kept.filter((_, index) => index % 2 === 0);
    this.interval *= 2;
  }
}

function byName(values: Float64Array, mask: number): RegisterValues {
  return (name) => {
    const number = NUMBERS.get(name);
    return number !== undefined && mask & (1 << number)
      ? values[bitCount(mask & (2 ** number - 1))]
      : undefined;
  };
}
