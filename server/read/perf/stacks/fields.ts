// Finds the fields of variable length in a sample. It reads in place, and allocates nothing.

import { ABSENT, bitCount, type EventAttribute } from "../attribute";
import { FIELD_SIZE, ReadFormat, SampleField } from "../format";

export const BranchFormat = {
  any: 1 << 3,
  callStack: 1 << 11,
  hardwareIndex: 1 << 17,
  counters: 1 << 19,
} as const;
export const BRANCH_ENTRY_SIZE = 24;
export const RAW_SIZE_BYTES = 4;

/** Positions are in the view that was last read. A field that the sample lacks has a length of 0. */
export class VariableFields {
  chain = 0;
  chainLength = 0;
  raw = 0;
  rawBytes = 0;
  branches = 0;
  branchCount = 0;
  registers = 0;
  /** The registers' ABI: 0 if there are none, 1 for a 32-bit process and 2 for a 64-bit one. */
  abi = 0;
  stack = 0;
  /** The part of the copy that the kernel filled. */
  stackBytes = 0;

  /** Returns where they end, which is where the weight starts, or NaN if the sample ends before. */
  read(view: DataView, start: number, end: number, attribute: EventAttribute): number {
    const { sampleType, branchFormat, userRegisters } = attribute;
    let position = skipCounters(view, start, end, attribute);
    this.chainLength = this.rawBytes = this.branchCount = this.abi = this.stackBytes = 0;
    if (sampleType & SampleField.callChain) {
      this.chainLength = countAt(view, position, end);
      this.chain = position + FIELD_SIZE;
      position = this.chain + this.chainLength * FIELD_SIZE;
    }
    if (sampleType & SampleField.raw) {
      this.rawBytes = countAt(view, position, end);
      this.raw = position + RAW_SIZE_BYTES;
      position = this.raw + this.rawBytes;
    }
    if (sampleType & SampleField.branchStack) {
      const entrySize = BRANCH_ENTRY_SIZE + (branchFormat & BranchFormat.counters ? FIELD_SIZE : 0);
      this.branchCount = countAt(view, position, end);
      this.branches = position + (branchFormat & BranchFormat.hardwareIndex ? 2 : 1) * FIELD_SIZE;
      position = this.branches + this.branchCount * entrySize;
    }
    if (sampleType & SampleField.userRegisters) {
      this.abi = countAt(view, position, end);
      this.registers = position + FIELD_SIZE;
      position = this.registers + Math.sign(this.abi) * userRegisters * FIELD_SIZE;
    }
    if (sampleType & SampleField.userStack) {
      const bytes = countAt(view, position, end);
      this.stack = position + FIELD_SIZE;
      if (bytes > 0) this.stackBytes = Math.min(bytes, countAt(view, this.stack + bytes, end));
      position = this.stack + bytes + Math.sign(bytes) * FIELD_SIZE;
    }
    return position <= end ? position : NaN;
  }
}

/** Where the fields before the call chain end. */
export function skipCounters(view: DataView, start: number, end: number, attribute: EventAttribute): number {
  const { sample, readFormat } = attribute;
  if (sample.read === ABSENT) return start + sample.fixedSize;
  const position = start + sample.read;
  const times = bitCount(readFormat & (ReadFormat.timeEnabled | ReadFormat.timeRunning));
  const perCounter = 1 + bitCount(readFormat & (ReadFormat.id | ReadFormat.lost));
  const counters = readFormat & ReadFormat.group ? 1 + countAt(view, position, end) * perCounter : perCounter;
  return position + (times + counters) * FIELD_SIZE;
}

function countAt(view: DataView, position: number, end: number): number {
  return position + FIELD_SIZE <= end ? view.getUint32(position, true) : NaN;
}
