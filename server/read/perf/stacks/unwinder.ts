// Unwinds the registers and the copy of the stack that `perf record --call-graph dwarf` takes with each sample.

import { Machine } from "../../binary/elf";
import { FRAME_REGISTERS, type FrameRule, type Saved } from "../../binary/frameRules";
import { bitCount, type EventAttribute } from "../attribute";
import { FIELD_SIZE } from "../format";
import { readUserAddress, type StackBuilder } from "./builder";
import type { VariableFields } from "./fields";
import { Ending, type Place, PlaceKind, type StackTable } from "./table";

export interface PlaceRule extends FrameRule {
  /** How far into its function the place is, in bytes. */
  distance: number;
  lacksFramePointer: boolean;
  /** The direct calls to its function: how far each one's return address is from the function's start. */
  calls: () => { distances: number[]; hasOtherUse: boolean };
}

/** The rule at a place. Undefined if its code has no table, and "missing" if its binary cannot be found. */
export type RuleFinder = (place: Place) => PlaceRule | "missing" | undefined;

/** Where registers lie among a sample's, in bytes. */
export interface RegisterLayout {
  machine: number;
  pc: number;
  stackPointer: number;
  framePointer: number;
  link?: number;
}

/** perf's numbers for the registers, from the kernel's asm/perf_regs.h. */
const X86 = { framePointer: 6, stackPointer: 7, pc: 8 } as const;
const AARCH64 = { framePointer: 29, link: 30, stackPointer: 31, pc: 32 } as const;
/** The kernel samples none of ds, es, fs and gs for a 64-bit process, so a mask with these is not x86-64's. */
const X86_SEGMENTS = 0xf000;
/** An address further up than a stack usually reaches is no frame that the copy missed. */
const MAX_STACK_BYTES = 8 * 2 ** 20;
export const ABI_64_BIT = 2;

/** For code with no table, such as a JIT compiler's. The frame pointer leads to the caller's, and a return address. */
const RECORD_SIZE = 2 * FIELD_SIZE;
const BY_FRAME_POINTER = {
  framePointer: { from: "base", offset: -RECORD_SIZE },
  returnAddress: { from: "base", offset: -FIELD_SIZE },
} as const;

/** Undefined unless samples hold the registers that unwinding starts from. */
export function registerLayout({ registerMask: [low, high] }: EventAttribute): RegisterLayout | undefined {
  const has = (register: number): boolean => ((register < 32 ? low : high) & (1 << register)) !== 0;
  const at = (register: number): number => bitCount(low & (2 ** register - 1)) * FIELD_SIZE;
  const layoutOf = ({
    pc,
    stackPointer,
    framePointer,
  }: typeof X86 | typeof AARCH64): Omit<RegisterLayout, "machine"> => ({
    pc: at(pc),
    stackPointer: at(stackPointer),
    framePointer: at(framePointer),
  });
  if (Object.values(AARCH64).every(has) && (low & X86_SEGMENTS) !== 0)
    return { machine: Machine.aarch64, ...layoutOf(AARCH64), link: at(AARCH64.link) };
  if (Object.values(X86).every(has) && (low & X86_SEGMENTS) === 0)
    return { machine: Machine.x86_64, ...layoutOf(X86) };
  return undefined;
}

/** Where the link register is among a sample's registers, if they may be AArch64's. perf adds it from 5.17 on. */
export function linkOffset({ registerMask: [low] }: EventAttribute): number | undefined {
  return low & (1 << AARCH64.link) ? bitCount(low & ((1 << AARCH64.link) - 1)) * FIELD_SIZE : undefined;
}

export class Unwinder {
  private readonly rules = new Map<number, ReturnType<RuleFinder>>();
  private view: DataView = new DataView(new ArrayBuffer(0));
  /** The address of the copy's first byte. */
  private top = 0;
  private isPastCopy = false;
  private stackPointer = 0;
  private framePointer = 0;

  constructor(
    private readonly table: StackTable,
    private readonly builder: StackBuilder,
    private readonly fields: VariableFields,
    private readonly findRule: RuleFinder,
  ) {}

  /** Adds the user's frames. With `hasLeaf`, the builder has the innermost one already. */
  unwind(view: DataView, layout: RegisterLayout, hasLeaf: boolean): Ending {
    const { builder, fields } = this;
    this.view = view;
    this.top = this.stackPointer = readUserAddress(view, fields.registers + layout.stackPointer);
    this.framePointer = readUserAddress(view, fields.registers + layout.framePointer);
    let link = layout.link === undefined ? NaN : readUserAddress(view, fields.registers + layout.link);
    const depth = builder.depth;
    if (!builder.addUser(readUserAddress(view, fields.registers + layout.pc), PlaceKind.Exact))
      return Ending.NoTable;
    // A precise sample names an earlier instruction than the one that the registers belong to.
    let place = builder.outermost;
    if (hasLeaf) builder.depth = depth;
    for (let isInnermost = true; ; place = builder.outermost, link = NaN, isInnermost = false) {
      const rule = this.ruleAt(place);
      builder.bases[builder.depth - 1] = NaN;
      if (rule === "missing") return Ending.NoTable;
      if (rule?.returnAddress === "undefined") return Ending.Complete;
      this.isPastCopy = false;
      const address = this.step(rule, layout.machine, link);
      if (address === 0 && rule) return Ending.Complete;
      if (!Number.isNaN(address) && builder.addUser(address, PlaceKind.Return)) continue;
      if (rule || !isInnermost || !this.returnFromLeaf(layout))
        return this.isPastCopy ? Ending.CopyEnded : Ending.NoTable;
    }
  }

  /**
   * For x86 code with neither a table nor a frame, such as a linker's stub or a loop in assembly. Its return address is on
   * top of the stack, unless it has pushed something. That is believed only if it leads to code that has a table.
   */
  private returnFromLeaf(layout: RegisterLayout): boolean {
    const { builder, fields } = this;
    if (layout.machine !== Machine.x86_64 || !builder.addUser(this.wordAt(this.top) || 0, PlaceKind.Return))
      return false;
    this.stackPointer = builder.bases[builder.depth - 2] = this.top + FIELD_SIZE;
    this.framePointer = readUserAddress(this.view, fields.registers + layout.framePointer);
    if (typeof this.ruleAt(builder.outermost) === "object") return true;
    builder.depth--;
    return false;
  }

  /** Moves to the caller's frame, and gives the return address, or NaN. */
  private step(rule: FrameRule | undefined, machine: number, link: number): number {
    const base = rule ? this.baseOf(rule, machine) : this.framePointer + RECORD_SIZE;
    const { framePointer, returnAddress } = rule ?? BY_FRAME_POINTER;
    this.builder.bases[this.builder.depth - 1] = base;
    // Only the innermost function may have taken no stack. Holding to that also ends every loop.
    if (!(base > this.stackPointer || (base === this.stackPointer && !Number.isNaN(link)))) return NaN;
    const address = this.restore(returnAddress, base, link);
    this.framePointer = this.restore(framePointer, base, this.framePointer);
    this.stackPointer = base;
    return address;
  }

  private baseOf({ base }: FrameRule, machine: number): number {
    const registers = FRAME_REGISTERS[machine];
    if (!base || !registers) return NaN;
    const isFromStack = base.register === registers.stackPointer;
    if (!isFromStack && base.register !== registers.framePointer) return NaN;
    const address = (isFromStack ? this.stackPointer : this.framePointer) + base.offset;
    return base.isIndirect ? this.wordAt(address) : address;
  }

  private restore(saved: Saved, base: number, current: number): number {
    if (typeof saved === "string") return saved === "unchanged" ? current : NaN;
    const address = (saved.from === "base" ? base : this[saved.from]) + saved.offset;
    // Tables for x86 still name the slot after an epilogue has popped it.
    return address < this.top ? current : this.wordAt(address);
  }

  private wordAt(address: number): number {
    const offset = address - this.top;
    const isPast = offset + FIELD_SIZE > this.fields.stackBytes;
    this.isPastCopy ||= isPast && offset < MAX_STACK_BYTES;
    return offset >= 0 && !isPast ? readUserAddress(this.view, this.fields.stack + offset) : NaN;
  }

  ruleAt(place: number): ReturnType<RuleFinder> {
    if (place < 0) return "missing";
    if (!this.rules.has(place)) this.rules.set(place, this.findRule(this.table.place(place)));
    return this.rules.get(place);
  }
}
