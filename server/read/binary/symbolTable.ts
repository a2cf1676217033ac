// The rows of `.symtab` and `.dynsym`, as they are in the file.

import type { ElfAddress } from "../../base/address";
import { int64At } from "../../base/bits";
import { nameAt } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import type { Mode } from "../../isa/arm/set";
import { type ElfFile, Machine, type Section } from "./elf";

export const SymbolType = { none: 0, object: 1, function: 2, file: 4, indirectFunction: 10 } as const;
export const Binding = { local: 0, global: 1, weak: 2 } as const;

/** Longer names are cut, and so stay mangled. */
const MAX_NAME_BYTES = 16 * 1024;
const SHORT_NAME_BYTES = 64;

/** Names may share their ends, but not so much that they add up to many times their table. */
const MAX_NAME_SHARING = 16;

class NameTable {
  private allowance: number;

  constructor(private readonly bytes: Buffer) {
    this.allowance = bytes.length * MAX_NAME_SHARING + MAX_NAME_BYTES * 1024;
  }

  isEmptyAt(offset: number): boolean {
    return !this.bytes[offset];
  }

  at(offset: number): string {
    const name = nameAt(this.bytes, offset, this.allowance > 0 ? MAX_NAME_BYTES : SHORT_NAME_BYTES);
    this.allowance -= name.length;
    return name;
  }
}

/** Where a row's fields are, by the size of a word. The 64-bit format moved two of them to the end, for alignment. */
const ROWS = {
  narrow: { address: 4, size: 8, info: 12, sectionIndex: 14, length: 16 },
  wide: { info: 4, sectionIndex: 6, address: 8, size: 16, length: 24 },
};
const TYPE_MASK = 0xf;
const BINDING_SHIFT = 4;

export class ElfSymbol {
  private decodedName: string | undefined = undefined;

  constructor(
    readonly address: ElfAddress,
    readonly size: number,
    readonly type: number,
    readonly binding: number,
    readonly sectionIndex: number,
    /** On 32-bit Arm, a function's symbol gives it in the lowest bit of its value. */
    readonly mode: Mode | undefined,
    /** For a local symbol, the symbol that names the source or object file it came from. */
    readonly file: ElfSymbol | undefined,
    private readonly nameOffset: number,
    private readonly names: NameTable,
  ) {}

  /** Decoded on demand: most of a large binary's names are never shown. */
  get name(): string {
    return (this.decodedName ??= this.names.at(this.nameOffset));
  }
}

/** A row becomes an object only when it is asked for. */
export class SymbolTable {
  static readonly EMPTY = new SymbolTable(Buffer.alloc(0), Buffer.alloc(0), ROWS.wide, false);
  private readonly rows: DataView;
  private readonly names: NameTable;

  static read(elf: ElfFile, section: Section | undefined): SymbolTable {
    if (!section) return SymbolTable.EMPTY;
    const namesSection = elf.sections.at(section.link);
    const names = namesSection && elf.contentsOf(namesSection);
    if (names?.at(-1) !== 0) throw new DamageError("a symbol table has no names");
    const layout = elf.wordSize === 4 ? ROWS.narrow : ROWS.wide;
    const rows = elf.contentsOf(section);
    if (rows.length % layout.length !== 0) throw new DamageError("a symbol table ends within a row");
    return new SymbolTable(rows, names, layout, elf.machine === Machine.arm);
  }

  private constructor(
    rows: Buffer,
    names: Buffer,
    private readonly layout: typeof ROWS.wide,
    private readonly isArm: boolean,
  ) {
    this.rows = new DataView(rows.buffer, rows.byteOffset, rows.length);
    this.names = new NameTable(names);
  }

  /** Undefined for a symbol with no name. */
  namedAt(index: number): ElfSymbol | undefined {
    const row = index * this.layout.length;
    const isNamed = row < this.rows.byteLength && !this.names.isEmptyAt(this.rows.getUint32(row, true));
    return isNamed ? this.symbolAt(row) : undefined;
  }

  /** In the file's order. */
  ofTypes(types: readonly number[]): ElfSymbol[] {
    const { rows, layout } = this;
    const symbols: ElfSymbol[] = [];
    let file: ElfSymbol | undefined;
    for (let row = 0, end = rows.byteLength; row < end; row += layout.length) {
      const type = rows.getUint8(row + layout.info) & TYPE_MASK;
      if (type === SymbolType.file) file = this.symbolAt(row);
      else if (types.includes(type)) symbols.push(this.symbolAt(row, file));
    }
    return symbols;
  }

  /** Visits the variables that the binary defines, without making an object of each. `row` is for `symbolAt`. */
  forEachVariable(visit: (row: number, address: number, size: number) => void): void {
    const { rows } = this;
    const { info, sectionIndex, address, size, length } = this.layout;
    for (let row = 0, end = rows.byteLength; row < end; row += length) {
      const isVariable = (rows.getUint8(row + info) & TYPE_MASK) === SymbolType.object;
      if (isVariable && rows.getUint16(row + sectionIndex, true) > 0)
        visit(row, this.wordAt(row + address), this.wordAt(row + size));
    }
  }

  symbolAt(row: number, file?: ElfSymbol): ElfSymbol {
    const { rows, layout } = this;
    const info = rows.getUint8(row + layout.info);
    const type = info & TYPE_MASK;
    const binding = info >> BINDING_SHIFT;
    const value = this.wordAt(row + layout.address);
    const hasMode = this.isArm && (type === SymbolType.function || type === SymbolType.indirectFunction);
    const mode = hasMode ? (value % 2 === 1 ? "thumb" : "a32") : undefined;
    return new ElfSymbol(
      (mode === "thumb" ? value - 1 : value) as ElfAddress,
      this.wordAt(row + layout.size),
      type,
      binding,
      rows.getUint16(row + layout.sectionIndex, true),
      mode,
      binding === Binding.local ? file : undefined,
      rows.getUint32(row, true),
      this.names,
    );
  }

  private wordAt(offset: number): number {
    return this.layout === ROWS.wide ? int64At(this.rows, offset) : this.rows.getUint32(offset, true);
  }
}
