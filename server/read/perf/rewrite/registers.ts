// Collects the registers that come with the stack copies of a recording. They are never written out again.

import type { FileOffset } from "../../../base/address";
import type { RegisterValues, ThreadState } from "../../../model/registerFindings";
import { bitCount } from "../attribute";
import { FIELD_SIZE } from "../format";
import { VariableFields } from "../stacks/fields";
import { ABI_64_BIT } from "../stacks/unwinder";
import type { RecordingInput, Sample } from "./input";

export interface RegisterSample extends ThreadState {
  /** The run-time address of the instruction. */
  address: number;
  module: number;
  offset: FileOffset;
  pid: number;
  tid: number;
  /** In nanoseconds. */
  time: number;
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
/** This is enough for the frames of a hot function and its nearest callers. */
const STACK_BYTES = 512;
const ADDRESS_BITS = 48;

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
      numberAt(view, fields.registers + index * FIELD_SIZE),
    );
    const { module, offset } = input.locate(sample);
    const registers = byName(values, attribute.registerMask[0]);
    const top = view.byteOffset + fields.stack;
    const copy = new DataView(view.buffer.slice(top, top + Math.min(fields.stackBytes, STACK_BYTES)));
    const stack = stackReader(copy, registers("rsp") ?? registers("sp") ?? NaN);
    this.kept.push({ module, offset, address: sample.address, pid, tid, time, registers, stack });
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

function stackReader(copy: DataView, top: number): ThreadState["stack"] {
  return (address, bytes) => {
    const offset = address - top;
    if (!(offset >= 0 && offset + FIELD_SIZE <= copy.byteLength)) return undefined;
    return bytes < FIELD_SIZE ? copy.getInt32(offset, true) : numberAt(copy, offset);
  };
}

/** A number too large to be exact keeps its low bits, which leaves an address without its tag or signature. */
function numberAt(view: DataView, position: number): number {
  const value = view.getBigInt64(position, true);
  return Number(
    value === BigInt.asIntN(ADDRESS_BITS + 1, value) ? value : BigInt.asUintN(ADDRESS_BITS, value),
  );
}
