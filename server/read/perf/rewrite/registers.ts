// Collects the registers that come with the stack copies of a recording. They are never written out again.

import type { FileOffset } from "../../../base/address";
import type { ExactState, ThreadState } from "../../../model/registerFindings";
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
  exact: ExactState;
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
    const copyOf = (from: number, bytes: number): DataView =>
      new DataView(view.buffer.slice(view.byteOffset + from, view.byteOffset + from + bytes));
    const state = stateOf(
      copyOf(fields.registers, attribute.userRegisters * FIELD_SIZE),
      attribute.registerMask[0],
      copyOf(fields.stack, Math.min(fields.stackBytes, STACK_BYTES)),
    );
    const { module, offset } = input.locate(sample);
    this.kept.push({ module, offset, address: sample.address, pid, tid, time, ...state });
    if (this.kept.length < MAX_SAMPLES) return;
    this.kept = this.kept.filter((_, index) => index % 2 === 0);
    this.interval *= 2;
  }
}

/** `values` has the registers that `mask` names, and `copy` the top of the stack. */
function stateOf(
  values: DataView,
  mask: number,
  copy: DataView,
): Pick<RegisterSample, "registers" | "stack" | "exact"> {
  const register = <Value>(
    name: string,
    read: (view: DataView, position: number) => Value,
  ): Value | undefined => {
    const number = NUMBERS.get(name);
    return number !== undefined && mask & (1 << number)
      ? read(values, FIELD_SIZE * bitCount(mask & (2 ** number - 1)))
      : undefined;
  };
  const top = register("rsp", numberAt) ?? register("sp", numberAt) ?? NaN;
  const isCopied = (address: number): boolean =>
    address >= top && address - top + FIELD_SIZE <= copy.byteLength;
  return {
    registers: (name) => register(name, numberAt),
    stack(address, bytes) {
      if (!isCopied(address)) return undefined;
      return bytes < FIELD_SIZE ? copy.getInt32(address - top, true) : numberAt(copy, address - top);
    },
    exact: {
      register: (name) => register(name, bitsAt),
      stack: (address, bytes) =>
        isCopied(address) ? BigInt.asUintN(8 * bytes, bitsAt(copy, address - top)) : undefined,
    },
  };
}

function bitsAt(view: DataView, position: number): bigint {
  return view.getBigUint64(position, true);
}

/** A number too large to be exact keeps its low bits, which leaves an address without its tag or signature. */
function numberAt(view: DataView, position: number): number {
  const value = view.getBigInt64(position, true);
  return Number(
    value === BigInt.asIntN(ADDRESS_BITS + 1, value) ? value : BigInt.asUintN(ADDRESS_BITS, value),
  );
}
