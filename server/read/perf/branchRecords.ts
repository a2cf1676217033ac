// Keeps the branch records of `perf record -b`, for an evenly spaced part of the samples.

import type { FileOffset } from "../../base/address";
import { int64At } from "../../base/bits";
import type { BranchHistory } from "../../model/branchHistory";
import { ABSENT, type EventAttribute } from "./attribute";
import { FIELD_SIZE, SampleField } from "./format";
import type { PlaceFinder } from "./places";
import { BRANCH_ENTRY_SIZE, BranchFormat, VariableFields } from "./stacks/fields";

/** Enough to measure any loop with 1% of a run, in about 10 MB. */
const MAX_SAMPLES = 20_000;
/** No core has more records than this. */
const MAX_DEPTH = 64;
/** An entry's last field has four flags, and then 16 bits of cycles. */
const CYCLES = { shift: 4, mask: 0xffff };
/** Stands for a distance that 32 bits do not hold. */
const FAR = -(2 ** 31);
const NUMBERS_PER_BRANCH = 3;

interface BranchSample {
  event: number;
  module: number;
  offset: FileOffset;
  /** For each branch: its source and its target, as distances from the sample, and its cycles. */
  numbers: Int32Array;
}

/** Records that are filtered, as to calls, do not show the way that was taken. */
export function recordsAllBranches({ sampleType, branchFormat, sample }: EventAttribute): boolean {
  const kinds = branchFormat & (BranchFormat.any | BranchFormat.callStack);
  return (sampleType & SampleField.branchStack) !== 0 && kinds === BranchFormat.any && sample.ip !== ABSENT;
}

export class BranchRecords {
  private samples: BranchSample[] = [];
  private seen = 0;
  private stride = 1;
  private readonly fields = new VariableFields();

  constructor(private readonly attributes: EventAttribute[]) {}

  /** `sampled` has just found the sample's own address. */
  read(view: DataView, start: number, size: number, event: number, sampled: PlaceFinder): void {
    const attribute = this.attributes[event];
    if (!recordsAllBranches(attribute) || this.seen++ % this.stride !== 0) return;
    if (Number.isNaN(this.fields.read(view, start, start + size, attribute))) return;
    const numbers = this.numbersAround(view, int64At(view, start + attribute.sample.ip));
    this.samples.push({ event, module: sampled.module, offset: sampled.offset, numbers });
    if (this.samples.length < MAX_SAMPLES) return;
    this.samples = this.samples.filter((_, index) => index % 2 === 0);
    this.stride *= 2;
  }

  /** `addressOf` leaves out a sample by giving it no address. */
  historiesIn(
    module: number,
    event: number,
    addressOf: (offset: FileOffset) => number | undefined,
  ): BranchHistory[] {
    return this.samples.flatMap((sample) => {
      const address =
        sample.module === module && sample.event === event ? addressOf(sample.offset) : undefined;
      return address === undefined ? [] : historyOf(address, sample.numbers);
    });
  }

  private numbersAround(view: DataView, address: number): Int32Array {
    const { branches, branchCount } = this.fields;
    const distanceAt = (position: number): number => {
      const distance = int64At(view, position) - address;
      return Math.abs(distance) < -FAR ? distance : FAR;
    };
    const numbers = new Int32Array(Math.min(branchCount, MAX_DEPTH) * NUMBERS_PER_BRANCH);
    for (let index = 0, at = branches; index < numbers.length; at += BRANCH_ENTRY_SIZE) {
      numbers[index++] = distanceAt(at);
      numbers[index++] = distanceAt(at + FIELD_SIZE);
      numbers[index++] = (view.getUint32(at + 2 * FIELD_SIZE, true) >>> CYCLES.shift) & CYCLES.mask;
    }
    return numbers;
  }
}

function historyOf(address: number, numbers: Int32Array): BranchHistory {
  const addressAt = (index: number): number => (numbers[index] === FAR ? NaN : address + numbers[index]);
  const branches = Array.from({ length: numbers.length / NUMBERS_PER_BRANCH }, (_, branch) => {
    const first = branch * NUMBERS_PER_BRANCH;
    return { from: addressAt(first), to: addressAt(first + 1), cycles: numbers[first + 2] };
  });
  return { address, branches };
}
