// How to find a function's caller from any of its instructions, by DWARF's call frame information (DWARF 5,
// section 6.4). Only what unwinding needs is followed: the frame's base, the frame pointer and the return address.

import type { ElfAddress } from "../../base/address";
import { lazy } from "../../base/collections";
import { Cursor } from "../../base/cursor";
import { DamageError, unlessDamaged } from "../../base/errors";
import { IntervalIndex } from "../../base/intervals";
import { type DirectCalls, findDirectCalls } from "./directCalls";
import { type ElfFile, Machine } from "./elf";
import { readUnwindEntries, readUnwindRanges, type UnwindEntry } from "./unwindTable";

/** Where the caller's value of a register is: in it still, in memory at an offset, nowhere, or where we cannot tell. */
export type Saved =
  "unchanged" | "undefined" | "unknown" | { from: "base" | "framePointer" | "stackPointer"; offset: number };

export interface FrameRule {
  /** The base is the caller's stack pointer: a register plus `offset`, or with `isIndirect` the word stored there. */
  base: { register: number; offset: number; isIndirect?: boolean } | undefined;
  framePointer: Saved;
  returnAddress: Saved;
}

/** DWARF's numbers for them. */
export const FRAME_REGISTERS: Partial<Record<number, { framePointer: number; stackPointer: number }>> = {
  [Machine.x86_64]: { framePointer: 6, stackPointer: 7 },
  [Machine.aarch64]: { framePointer: 29, stackPointer: 31 },
};

/** The top two bits of an instruction. With any of these, the other six are its operand. */
const enum Short {
  Advance = 1,
  Offset,
  Restore,
}
const SHORT_OPERAND = 0x3f;
const SHORT_SHIFT = 6;

const enum Op {
  Nop = 0x00,
  Advance1 = 0x02,
  Advance2,
  Advance4,
  Offset,
  Restore,
  Undefined,
  SameValue,
  Register,
  Remember,
  Recall,
  Base,
  BaseRegister,
  BaseOffset,
  BaseExpression,
  Expression,
  SignedOffset,
  SignedBase,
  SignedBaseOffset,
  ValueOffset,
  SignedValueOffset,
  ValueExpression,
  /** These two say that the return address is signed from here on, or no longer is. */
  ToggleSigningWithPc = 0x2c,
  ToggleSigning,
  ArgumentsSize,
}

const Expression = { dereference: 0x06, firstRegister: 0x70, lastRegister: 0x8f } as const;
/** In hex: add a word if the address is so many bytes, or more, into its entry. By then the entry has pushed one. */
const PLT_TAIL = /^80003f1a3([0-9a-f])2a332422$/;
const PLT_ENTRY_SIZE = 16;
const WORD_SIZE = 8;
const MAX_REMEMBERED = 64;

export class FrameRules {
  private readonly tables: (() => IntervalIndex<UnwindEntry>)[];
  private readonly directCalls = lazy(() =>
    unlessDamaged(
      () => findDirectCalls(this.code, readUnwindRanges(this.code)),
      () => new Map<number, DirectCalls>(),
    ),
  );

  /** Go, and code built with no unwind tables, have them only among the debug info. */
  constructor(
    readonly code: ElfFile,
    debug?: ElfFile,
  ) {
    const table = (...source: Parameters<typeof readUnwindEntries>): (() => IntervalIndex<UnwindEntry>) =>
      lazy(() => {
        const entries = unlessDamaged(
          () => readUnwindEntries(...source),
          () => [],
        );
        return new IntervalIndex(entries);
      });
    this.tables = [table(code, ".eh_frame"), table(debug ?? code, ".debug_frame")];
  }

  /** Undefined where no table covers the address, or its entry cannot be read. */
  at(address: ElfAddress): FrameRule | undefined {
    const registers = FRAME_REGISTERS[this.code.machine];
    const entry = registers && this.entryAt(address);
    if (!entry) return undefined;
    return unlessDamaged<FrameRule | undefined>(
      () => new RuleProgram(entry, registers.framePointer, registers.stackPointer, address).run(),
      () => undefined,
    );
  }

  callsTo(start: ElfAddress): DirectCalls | undefined {
    return this.directCalls().get(start);
  }

  /** The unwind entry of the function, or of its cold part. */
  entryAt(address: ElfAddress): UnwindEntry | undefined {
    return this.tables[0]().at(address) ?? this.tables[1]().at(address);
  }
}

/** Whether following frame pointers from here would miss the function's caller. */
export function lacksFramePointer(rule: FrameRule, machine: number, isGo: boolean): boolean {
  const isFromStack = rule.base?.register === FRAME_REGISTERS[machine]?.stackPointer;
  // Go's tables never mention the frame pointer, which it sets up in every function that has a frame.
  if (isGo && isFromStack && rule.framePointer === "unchanged") return (rule.base?.offset ?? 0) <= WORD_SIZE;
  return !hasFrameRecord(rule, machine);
}

/** Whether the frame pointer leads to this function's return address, which following frame pointers relies on. */
function hasFrameRecord({ base, framePointer, returnAddress }: FrameRule, machine: number): boolean {
  if (machine === Machine.x86_64) return base?.register === FRAME_REGISTERS[machine]?.framePointer;
  // AArch64 code often keeps the stack pointer as its base. Its record is the pair x29, x30.
  if (typeof framePointer === "string" || typeof returnAddress === "string") return false;
  return returnAddress.offset === framePointer.offset + WORD_SIZE;
}

class RuleProgram {
  private rule: FrameRule = { base: undefined, framePointer: "unchanged", returnAddress: "unchanged" };
  private initial = this.rule;
  private readonly remembered: FrameRule[] = [];
  private location: number;

  constructor(
    private readonly entry: UnwindEntry,
    private readonly framePointer: number,
    private readonly stackPointer: number,
    private readonly address: ElfAddress,
  ) {
    this.location = entry.start;
  }

  run(): FrameRule {
    const { common, rest } = this.entry;
    for (const shared = new Cursor(common.program); shared.remaining > 0;) this.step(shared);
    this.initial = this.rule;
    const own = new Cursor(rest.bytes, rest.position);
    if (common.isAugmented) own.skip(own.uleb());
    while (own.remaining > 0 && this.location <= this.address) this.step(own);
    return this.rule;
  }

  private step(program: Cursor): void {
    const byte = program.u8();
    const kind: Short = byte >> SHORT_SHIFT;
    if (kind === Short.Advance) this.advance(byte & SHORT_OPERAND);
    else if (kind === Short.Offset) this.saveAt(byte & SHORT_OPERAND, program.uleb());
    else if (kind === Short.Restore) this.restore(byte & SHORT_OPERAND);
    else this.stepLong(byte, program);
  }

  private stepLong(op: Op, program: Cursor): void {
    const { base } = this.rule;
    const { dataAlignment } = this.entry.common;
    switch (op) {
      case Op.Nop:
      case Op.ToggleSigning:
      case Op.ToggleSigningWithPc:
        return;
      case Op.ArgumentsSize:
        return void program.uleb();
      case Op.Advance1:
      case Op.Advance2:
      case Op.Advance4:
        return this.advance(program.word(2 ** (op - Op.Advance1)));
      case Op.Offset:
        return this.saveAt(program.uleb(), program.uleb());
      case Op.SignedOffset:
        return this.saveAt(program.uleb(), program.sleb());
      case Op.Restore:
        return this.restore(program.uleb());
      case Op.Undefined:
        return this.save(program.uleb(), "undefined");
      case Op.SameValue:
        return this.save(program.uleb(), "unchanged");
      case Op.Register:
      case Op.ValueOffset:
      case Op.SignedValueOffset:
        this.save(program.uleb(), "unknown");
        return void program.uleb();
      case Op.ValueExpression:
        this.save(program.uleb(), "unknown");
        return void program.skip(program.uleb());
      case Op.Expression:
        return this.saveBy(program.uleb(), readExpression(program, this.address));
      case Op.Remember:
        if (this.remembered.push(this.rule) > MAX_REMEMBERED) throw new DamageError("rules nest too deeply");
        return;
      case Op.Recall:
        this.rule = this.remembered.pop() ?? this.rule;
        return;
      case Op.Base:
        return this.setBase({ register: program.uleb(), offset: program.uleb() });
      case Op.SignedBase:
        return this.setBase({ register: program.uleb(), offset: program.sleb() * dataAlignment });
      case Op.BaseRegister:
        return this.setBase({ register: program.uleb(), offset: base?.offset ?? NaN });
      case Op.BaseOffset:
        return this.setBase({ register: base?.register ?? NaN, offset: program.uleb() });
      case Op.SignedBaseOffset:
        return this.setBase({ register: base?.register ?? NaN, offset: program.sleb() * dataAlignment });
      case Op.BaseExpression:
        return this.setBase(readExpression(program, this.address));
      default:
        throw new DamageError("an unwind instruction is unknown");
    }
  }

  private advance(units: number): void {
    this.location += units * this.entry.common.codeAlignment;
  }

  private setBase(base: FrameRule["base"]): void {
    this.rule = { ...this.rule, base };
  }

  private saveAt(register: number, units: number): void {
    this.save(register, { from: "base", offset: units * this.entry.common.dataAlignment });
  }

  /** The frame of a signal has its registers at offsets from the stack pointer. */
  private saveBy(register: number, place: FrameRule["base"]): void {
    const from = place?.register === this.framePointer ? "framePointer" : "stackPointer";
    const isPlain = place?.register === this[from] && !place.isIndirect;
    this.save(register, isPlain ? { from, offset: place.offset } : "unknown");
  }

  private restore(register: number): void {
    this.save(
      register,
      register === this.framePointer ? this.initial.framePointer : this.initial.returnAddress,
    );
  }

  private save(register: number, saved: Saved): void {
    if (register === this.framePointer) this.rule = { ...this.rule, framePointer: saved };
    if (register === this.entry.common.returnRegister) this.rule = { ...this.rule, returnAddress: saved };
  }
}

/** Reads what compilers write when they realign the stack (a register plus an offset, or the word there), and x86's PLT. */
function readExpression(program: Cursor, address: ElfAddress): FrameRule["base"] {
  const expression = new Cursor(program.take(program.uleb()));
  const first = expression.u8();
  if (first < Expression.firstRegister || first > Expression.lastRegister) return undefined;
  const place = { register: first - Expression.firstRegister, offset: expression.sleb() };
  if (expression.remaining === 0) return place;
  const pushed = PLT_TAIL.exec(expression.bytes.toString("hex", expression.position))?.[1];
  if (pushed)
    return {
      ...place,
      offset: place.offset + (address % PLT_ENTRY_SIZE >= parseInt(pushed, 16) ? WORD_SIZE : 0),
    };
  const isIndirect = expression.u8() === Expression.dereference && expression.remaining === 0;
  return isIndirect ? { ...place, isIndirect } : undefined;
}
