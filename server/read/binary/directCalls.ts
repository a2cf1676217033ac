// Finds the direct calls to each function of an x86-64 binary, and whether anything else refers to it. A function that
// only one call can reach has a caller that is known with no look at the stack.
//
// Nothing is disassembled. Any bytes that could refer to a function count as a use, so an error only loses an answer.

import type { AddressRange, ElfAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { type ElfFile, isCodeSection, isLoadedSection, Machine, type Section, SectionType } from "./elf";

const Opcode = { call: 0xe8, jump: 0xe9, shortJump: 0xeb, shortBranch: 0x70, conditionMask: 0x0f } as const;
const DISPLACEMENT_SIZE = 4;
const POINTER_SIZE = 8;
const FILTER_MASK = 2 ** 20 - 1;
/** Code that is linked at a fixed address, and so may hold addresses as they are, starts no lower than this. */
const LOWEST_FIXED_ADDRESS = 2 ** 21;
/** It takes about a second to go through this much. */
const MAX_BYTES = 2 ** 27;

export interface DirectCalls {
  /** Their return addresses. A function's calls to itself are left out. */
  returns: ElfAddress[];
  /** It is also jumped to or exported, or has its address taken. */
  hasOtherUse: boolean;
}

/** By the start of each function that anything refers to. */
export function findDirectCalls(elf: ElfFile, functions: readonly AddressRange[]): Map<number, DirectCalls> {
  const loaded = elf.sections.filter(
    (section) => isLoadedSection(section) && section.type !== SectionType.noBits,
  );
  if (elf.machine !== Machine.x86_64 || loaded.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
    return new Map();
  const uses = new Uses(functions);
  for (const section of loaded) {
    const bytes = elf.file.read(section.offset, section.size);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (isCodeSection(section)) uses.readCode(view, section);
    else uses.readData(view);
  }
  return uses.calls;
}

class Uses {
  readonly calls = new Map<number, DirectCalls>();
  private readonly ends: Map<number, number>;
  /** By the low bits of an address: whether a function may start there. Nearly every byte asks, and a `Map` is slow. */
  private readonly mayStart = new Uint8Array(FILTER_MASK + 1);

  constructor(functions: readonly AddressRange[]) {
    this.ends = new Map(functions.map(({ start, end }) => [start, end]));
    for (const { start } of functions) this.mayStart[start & FILTER_MASK] = 1;
  }

  readCode(view: DataView, { start }: Section): void {
    const { byteLength } = view;
    for (let at = 1; (at = nextSuspect(view, at, start | 0, this.mayStart)) < byteLength; at++) {
      const opcode = view.getUint8(at - 1);
      const next = start + at + 1;
      if (opcode === Opcode.shortJump || (opcode & ~Opcode.conditionMask) === Opcode.shortBranch)
        this.add(next + view.getInt8(at), next, false);
      if (at + DISPLACEMENT_SIZE > byteLength) continue;
      const word = view.getInt32(at, true);
      const after = start + at + DISPLACEMENT_SIZE;
      // A word of zero, as ends many an instruction, would refer to whatever follows it.
      if (word !== 0 || opcode === Opcode.call || opcode === Opcode.jump)
        this.add(after + word, after, opcode === Opcode.call);
      if (word >= LOWEST_FIXED_ADDRESS) this.add(word, NaN, false);
    }
  }

  /** Pointers, relocations and exported symbols. */
  readData(view: DataView): void {
    for (let at = 0, end = view.byteLength; at + POINTER_SIZE <= end; at += POINTER_SIZE)
      if (view.getUint32(at + DISPLACEMENT_SIZE, true) === 0) this.add(view.getUint32(at, true), NaN, false);
  }

  /** `after` is the end of the instruction that refers to `target`. */
  private add(target: number, after: number, isCall: boolean): void {
    const end = this.mayStart[target & FILTER_MASK] ? this.ends.get(target) : undefined;
    if (end === undefined || (isCall && after > target && after <= end)) return;
    const calls = getOrCreate(this.calls, target, (): DirectCalls => ({ returns: [], hasOtherUse: false }));
    if (isCall) calls.returns.push(after as ElfAddress);
    else calls.hasOtherUse = true;
  }
}

/** Passes over the bytes that cannot refer to a function in any way. It keeps to 32 bits, which makes it several times as fast. */
function nextSuspect(view: DataView, from: number, start: number, mayStart: Uint8Array): number {
  let at = from;
  for (const last = view.byteLength - DISPLACEMENT_SIZE; at <= last; at++) {
    const word = view.getInt32(at, true);
    const near = mayStart[(start + at + 1 + view.getInt8(at)) & FILTER_MASK];
    const far = mayStart[(start + at + DISPLACEMENT_SIZE + word) & FILTER_MASK];
    if (near | far | mayStart[word & FILTER_MASK]) break;
  }
  return at;
}
