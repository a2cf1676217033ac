// Names, bounds, lines and inlined calls from Go's own tables. The layouts are `_func` and `inlinedCall` in its runtime.

import { advance, type ElfAddress } from "../../../base/address";
import { getOrCreate, lastIndexAtMost, lazy } from "../../../base/collections";
import { alignUp, Cursor, nameAt } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { baseName } from "../../../base/text";
import type { Frame } from "../../../model/frame";
import type { ElfFile } from "../elf";
import type { Routine } from "../symbols";
import type { GoTables } from "./tables";

/** A value for each stretch of a function's code. */
interface Steps {
  /** From the function's start. */
  ends: number[];
  values: number[];
}

interface Details {
  unit: number;
  files: Steps;
  baseNames: () => Set<string>;
  lines: Steps;
  /** Indexes into the array at `inlinedCalls`, or -1 in the function's own code. */
  inlined: Steps;
  inlinedCalls?: ElfAddress;
  /** Neighbouring instructions mostly come from one line, and then share their frames. */
  last?: { place: string; frames: Frame[] };
}

const MAX_NAME_BYTES = 16 * 1024;
/** The compiler stops inlining far sooner. */
const MAX_INLINE_DEPTH = 200;
/** Offsets in a function's record, after its address. */
const Field = { name: 0, files: 16, lines: 20, tableCount: 24, unit: 28 } as const;
/** Where the inlining information is, among the tables and among the data that follow a record. */
const [INLINED_TABLE, INLINED_DATA] = [2, 3];
const NO_OFFSET = 0xffffffff;
const INLINED_CALL = { old: { size: 20, name: 12 }, new: { size: 16, name: 4 } };

export class GoFunctions {
  private readonly starts: number[] = [];
  private readonly records: number[] = [];
  private readonly details = new Map<number, Details>();
  /** Go 1.18 made the addresses of functions and their data into 32-bit offsets. */
  private readonly addressSize: number;

  constructor(
    private readonly elf: ElfFile,
    private readonly tables: GoTables,
  ) {
    this.addressSize = tables.version === 16 ? tables.wordSize : 4;
    const index = new Cursor(tables.functions);
    for (let left = tables.functionCount; left > 0; left--) {
      this.starts.push(tables.textStart + index.word(this.addressSize));
      this.records.push(index.word(this.addressSize) + this.addressSize);
    }
    this.starts.push(tables.textStart + index.word(this.addressSize));
    if (this.starts.some((start, at) => start > this.starts[at + 1]))
      throw new DamageError("its functions are out of order");
  }

  /** In address order. A function ends where its lines do, before any padding. C code has an entry with no lines. */
  routines(): Routine[] {
    return this.records.flatMap((_, index) => {
      const start = this.starts[index] as ElfAddress;
      const size = Math.min(
        this.steps(this.field(index, Field.lines), index).ends.at(-1) ?? 0,
        this.sizeOf(index),
      );
      const nameOffset = this.field(index, Field.name);
      const name = lazy(() => this.nameAt(nameOffset));
      const symbol = {
        get name(): string {
          return name();
        },
      };
      return size > 0 ? { start, end: advance(start, size), symbols: [symbol], mode: this.mode } : [];
    });
  }

  /** Innermost first. `outerSymbol` names the last, if it is known. */
  framesAt(address: ElfAddress, outerSymbol?: string): Frame[] {
    const index = lastIndexAtMost(this.starts, address);
    const details = this.detailsOf(index);
    if (!details) return [];
    const offset = address - this.starts[index];
    const place = [details.inlined, details.files, details.lines]
      .map((steps) => valueAt(steps, offset))
      .join();
    if (details.last?.place !== place) {
      const symbol = outerSymbol ?? this.nameAt(this.field(index, Field.name));
      details.last = { place, frames: this.chainFrom(offset, details, symbol) };
    }
    return details.last.frames;
  }

  mayComeFrom(address: ElfAddress, fileBaseName: string): boolean {
    return this.detailsOf(lastIndexAtMost(this.starts, address))?.baseNames().has(fileBaseName) === true;
  }

  private detailsOf(index: number): Details | undefined {
    const isFunction = index >= 0 && index < this.records.length;
    return isFunction ? getOrCreate(this.details, index, () => this.readDetails(index)) : undefined;
  }

  /** Go compiles for 32-bit Arm in this encoding only. */
  private get mode(): Routine["mode"] {
    return this.tables.wordSize === 4 && this.tables.quantum === 4 ? "a32" : undefined;
  }

  private chainFrom(start: number, details: Details, outerSymbol: string): Frame[] {
    const frames: Frame[] = [];
    for (let offset = start; frames.length < MAX_INLINE_DEPTH;) {
      const [file, line] = [valueAt(details.files, offset), valueAt(details.lines, offset)];
      if (file < 0 || line < 0) break;
      const call = this.inlinedCall(details, valueAt(details.inlined, offset));
      frames.push({ file: this.fileOf(details.unit + file), line, symbol: call?.name ?? outerSymbol });
      if (!call) break;
      offset = call.callOffset;
    }
    return frames;
  }

  /** `callOffset` is that of an instruction that has the line of the call. */
  private inlinedCall(
    { inlinedCalls }: Details,
    index: number,
  ): { name: string; callOffset: number } | undefined {
    if (inlinedCalls === undefined || index < 0) return undefined;
    const { size, name } = this.tables.version < 20 ? INLINED_CALL.old : INLINED_CALL.new;
    const start = advance(inlinedCalls, index * size);
    const entry = new Cursor(this.elf.bytesAt(start, advance(start, size)), name);
    const [nameOffset, callOffset] = [entry.u32(), entry.u32()];
    if (nameOffset > 0 && this.tables.names[nameOffset - 1] !== 0)
      throw new DamageError("an inlined call has no name");
    return { name: this.nameAt(nameOffset), callOffset };
  }

  private readDetails(index: number): Details {
    const { functions, version, dataStart } = this.tables;
    const tableCount = this.field(index, Field.tableCount);
    // Go 1.20 added the function's first line. The count of its data is the last of four single bytes.
    const rest = new Cursor(functions, this.records[index] + Field.unit + (version < 20 ? 7 : 11));
    const dataCount = rest.u8();
    const tables = new Cursor(rest.take(4 * tableCount), 4 * INLINED_TABLE);
    rest.position = alignUp(rest.position, this.addressSize) + INLINED_DATA * this.addressSize;
    const data = dataCount > INLINED_DATA ? rest.word(this.addressSize) : NO_OFFSET;
    const [unit, files] = [this.field(index, Field.unit), this.steps(this.field(index, Field.files), index)];
    return {
      unit,
      files,
      baseNames: lazy(
        () => new Set([...new Set(files.values)].map((file) => baseName(this.fileOf(unit + file)))),
      ),
      lines: this.steps(this.field(index, Field.lines), index),
      inlined: this.steps(tableCount > INLINED_TABLE ? tables.u32() : 0, index),
      inlinedCalls:
        data === NO_OFFSET || dataStart === undefined ? undefined : ((dataStart + data) as ElfAddress),
    };
  }

  /** Each step is a change of the value, with its sign in the lowest bit, and then a length. */
  private steps(offset: number, index: number): Steps {
    const steps: Steps = { ends: [], values: [] };
    const cursor = new Cursor(this.tables.values, offset);
    const size = offset === 0 ? 0 : this.sizeOf(index);
    for (let end = 0, value = -1; end < size && steps.ends.length < size;) {
      const change = cursor.uleb();
      if (change === 0 && end > 0) break;
      steps.values.push((value += change % 2 === 1 ? -(change + 1) / 2 : change / 2));
      steps.ends.push((end += cursor.uleb() * this.tables.quantum));
    }
    return steps;
  }

  private sizeOf(index: number): number {
    const start = this.starts[index];
    return Math.min(this.starts[index + 1], this.elf.codeSectionAt(start)?.end ?? start) - start;
  }

  private field(index: number, offset: number): number {
    return new Cursor(this.tables.functions, this.records[index] + offset).u32();
  }

  private nameAt(offset: number): string {
    return nameAt(this.tables.names, offset, MAX_NAME_BYTES);
  }

  private fileOf(index: number): string {
    return nameAt(this.tables.files, new Cursor(this.tables.units, 4 * index).u32(), MAX_NAME_BYTES);
  }
}

/** -1 where there is none. */
function valueAt({ ends, values }: Steps, offset: number): number {
  return values[lastIndexAtMost(ends, offset) + 1] ?? -1;
}
