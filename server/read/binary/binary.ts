// One program or library: its functions, code and source lines. The way in to this folder.

import {
  type AddressRange,
  advance,
  type ElfAddress,
  type FileOffset,
  hexDigits,
  parseAddress,
} from "../../base/address";
import { groupBy, lazy } from "../../base/collections";
import { Cursor } from "../../base/cursor";
import { unlessDamaged } from "../../base/errors";
import { IntervalIndex } from "../../base/intervals";
import type { Problem } from "../../base/problem";
import type { Stretch } from "../../isa/instruction";
import type { Frame } from "../../model/frame";
import { findArmRoutines } from "./armLayout";
import { findCallTargets } from "./callTargets";
import { demangle } from "./demangle";
import { DebugInfo, type LinkedFile, type Surroundings } from "./dwarf/debugInfo";
import { hasDebugInfo } from "./dwarf/sections";
import { type ElfFile, Machine, type Section, SectionType } from "./elf";
import { FrameRules } from "./frameRules";
import { GoFunctions } from "./go/functions";
import { hasGoTables, readGoTables } from "./go/tables";
import type { CodeImage } from "./image";
import { findStubs, offsetTableOf, readSlots } from "./linkage";
import { CODE_TYPES, type Routine, Symbols } from "./symbols";
import { type ElfSymbol, SymbolTable } from "./symbolTable";
import { readUnwindRanges } from "./unwindTable";
import { VariableIndex } from "./variableIndex";

const UNNAMED_LABEL = /^sub_([0-9a-f]{1,16})$/;

export class Binary implements CodeImage {
  readonly frameRules = lazy(() => new FrameRules(this.code, this.debug));
  private readonly listed = lazy(() => this.readSymbolTable());
  private readonly symbols = lazy(() => this.readSymbols());
  private readonly variables = lazy(() => new VariableIndex(this.listed().table));
  private readonly bySymbol = lazy(() => groupBy(this.routines, ({ symbols }) => symbols[0].name));
  private readonly slots = lazy(() =>
    this.guard("relocations", () => readSlots(this.code, offsetTableOf(this.code))),
  );
  private readonly pointers = lazy(() => this.guard("relocations", () => readSlots(this.code)));
  private readonly unnamed = lazy(() => {
    const ranges = this.guard("unwind table", () => readUnwindRanges(this.code)) ?? [];
    const guessed =
      this.machine === Machine.arm ? this.guard("code", () => findArmRoutines(this.code, this.routines)) : [];
    return new IntervalIndex<Routine>([
      ...(guessed ?? []),
      ...ranges.map((range) => ({ ...range, symbols: [] })),
    ]);
  });
  private readonly go = lazy(() =>
    this.guard("Go function table", () => {
      const tables = hasGoTables(this.code)
        ? readGoTables(this.code, (slot) => this.pointerAt(slot))
        : undefined;
      return tables && new GoFunctions(this.code, tables);
    }),
  );
  readonly debugInfo?: DebugInfo;

  /** `name` is what messages call it. `report` gets the problems that lazy reading meets. */
  constructor(
    readonly name: string,
    readonly code: ElfFile,
    readonly debug: ElfFile | undefined,
    private readonly report: (problem: Problem) => void,
    private readonly linked?: Pick<Surroundings, "candidatesFor"> & { close(): void },
  ) {
    if (!hasDebugInfo(debug ?? code)) return;
    this.debugInfo = new DebugInfo(debug ?? code, {
      candidatesFor: (link) => linked?.candidatesFor(link) ?? [],
      functionAt: (address) => this.symbols().routineAt(address),
      reportGap: (gap) => this.reportDebugInfo(gap),
    });
  }

  /** A Go program has its lines even when it is stripped. */
  get hasDebugInfo(): boolean {
    return this.debugInfo !== undefined || this.go() !== undefined;
  }

  get machine(): number {
    return this.code.machine;
  }

  get isGo(): boolean {
    return this.code.section(".go.buildinfo") !== undefined;
  }

  get builtMs(): number {
    return Math.min(this.code.builtMs, this.debug?.builtMs ?? Infinity);
  }

  get routines(): Routine[] {
    return this.symbols().routines;
  }

  addressOf(offset: FileOffset): ElfAddress | undefined {
    return this.code.addressOf(offset);
  }

  bytesAt(start: ElfAddress, end: ElfAddress): Buffer {
    return this.code.bytesAt(start, end);
  }

  routineAt(address: ElfAddress): Routine | undefined {
    // Code refers to data all the time, which is no reason to read the unwind table.
    return (
      this.symbols().routineAt(address) ?? (this.code.codeSectionAt(address) && this.unnamed().at(address))
    );
  }

  /** The functions whose best symbol this is. One without a symbol answers to its label, `sub_<address>`. */
  routinesWithSymbol(symbol: string): Routine[] {
    const named = this.bySymbol().get(symbol);
    const address = UNNAMED_LABEL.exec(symbol)?.[1];
    const unnamed = address === undefined ? undefined : this.routineAt(parseAddress(`0x${address}`));
    return named ?? (unnamed ? [unnamed] : []);
  }

  labelAt(address: ElfAddress): string | undefined {
    return this.symbols().labelAt(address);
  }

  routinesWithLabel(name: string): Routine[] {
    return this.symbols().routinesWithLabel(name);
  }

  stretchesIn(range: AddressRange): Stretch[] {
    return this.symbols().stretchesIn(range);
  }

  /** What an address is called: a function, a variable, or a place in one, as in `main+0x1c`. */
  describe(address: ElfAddress): string | undefined {
    const routine = this.routineAt(address);
    if (routine) return withOffset(routineLabel(routine), address - routine.start);
    const variable = this.variableAt(address);
    return variable && withOffset(demangle(variable.name), address - variable.address);
  }

  /** The global or static variable that holds an address. */
  variableAt(address: ElfAddress): ElfSymbol | undefined {
    return this.variables().at(address);
  }

  /** What the dynamic linker will put in a slot of the global offset table. */
  slotTarget(slot: ElfAddress): { name: string; address?: ElfAddress } | undefined {
    const target = this.slots()?.get(slot);
    if (typeof target !== "number") return target === undefined ? undefined : { name: demangle(target.name) };
    const name = this.describe(target);
    return name === undefined ? undefined : { name, address: target };
  }

  /** The slots of the global offset table that get one of these symbols or addresses. */
  slotsFor(targets: Set<string | ElfAddress>): ElfAddress[] {
    return [...(this.slots() ?? [])].flatMap(([slot, target]) =>
      targets.has(typeof target === "number" ? target : target.name) ? [slot] : [],
    );
  }

  /** An address that is stored in the binary's data. Some linkers leave it to a relocation alone. */
  pointerAt(slot: ElfAddress): number | undefined {
    const { wordSize } = this.code;
    const stored = unlessDamaged<number | undefined>(
      () => new Cursor(this.code.bytesAt(slot, advance(slot, wordSize))).word(wordSize),
      () => undefined,
    );
    // Indexing every relocation is slow, and outside the offset table only an empty word needs it.
    const target = (stored ? this.slots() : this.pointers())?.get(slot) ?? stored;
    return typeof target === "number" ? target : undefined;
  }

  /** The source lines that an instruction came from, innermost inlined function first. */
  framesAt(address: ElfAddress): Frame[] {
    // The symbol table names the copy that ran (`f.constprop.0`), and knows assembly functions too.
    const symbol = this.symbols().routineAt(address)?.symbols[0].name;
    if (this.debugInfo) return this.debugInfo.framesAt(address, symbol);
    return this.guard("Go function table", () => this.go()?.framesAt(address, symbol)) ?? [];
  }

  /** A quick test that spares decoding: whether `framesAt(address)` could name a file with this base name. */
  mayComeFrom(address: ElfAddress, baseName: string): boolean {
    if (this.debugInfo) return this.debugInfo.mayComeFrom(address, baseName);
    return this.guard("Go function table", () => this.go()?.mayComeFrom(address, baseName)) === true;
  }

  checksumsOf(file: string): string[] {
    return this.debugInfo?.checksumsOf(file) ?? [];
  }

  /** The `.dwo`, `.dwp` and dwz files that these addresses need. */
  linkedFiles(addresses: ElfAddress[]): LinkedFile[] {
    return this.debugInfo?.linkedFiles(addresses) ?? [];
  }

  close(): void {
    this.code.close();
    this.debug?.close();
    this.linked?.close();
  }

  private readSymbols(): Symbols {
    const stubs = this.guard("PLT", () => this.readStubs()) ?? [];
    const callTargets = (candidates: Set<number>): Set<number> =>
      this.guard("code", () => findCallTargets(this.code, candidates)) ?? new Set();
    const { table, sections } = this.listed();
    const isStripped = ![this.code, this.debug].some((elf) => elf?.section(".symtab"));
    const go = isStripped ? this.guard("Go function table", () => this.go()?.routines()) : undefined;
    return new Symbols(table.ofTypes(CODE_TYPES), sections, stubs, callTargets, go);
  }

  /** The fullest one that can be read, with the sections that its rows refer to. */
  private readSymbolTable(): { table: SymbolTable; sections: Section[] } {
    const sources = [
      { elf: this.code, type: SectionType.symbols },
      { elf: this.debug, type: SectionType.symbols },
      { elf: this.code, type: SectionType.dynamicSymbols },
    ];
    for (const { elf, type } of sources) {
      const section = elf?.sections.find((section) => section.type === type);
      const table = elf && section && this.guard("symbol table", () => SymbolTable.read(elf, section));
      if (table) return { table, sections: elf.sections };
    }
    return { table: SymbolTable.EMPTY, sections: [] };
  }

  private readStubs(): Routine[] {
    return findStubs(this.code).flatMap(({ start, end, slot }) => {
      const target = this.slots()?.get(slot);
      if (!target) return [];
      // A stub for an indirect function points to its resolver, whose name is known once the symbols are.
      const nameOf = (): string => (typeof target === "number" ? this.resolverName(target) : target.name);
      const symbols = [new StubSymbol(nameOf)];
      return { start, end, symbols, mode: undefined };
    });
  }

  private resolverName(address: ElfAddress): string {
    const isInCode = this.code.codeSectionAt(address)?.name.includes("plt") === false;
    return (
      (isInCode && this.symbols().routineAt(address)?.symbols[0].name) || `*ABS*+0x${hexDigits(address)}`
    );
  }

  private guard<T>(part: string, read: () => T): T | undefined {
    return unlessDamaged<T | undefined>(read, (cause) => {
      const message =
        `The ${part} of ${this.name} cannot be read: ${cause}. ` +
        "Some names or lines are missing. Rebuild or copy it again.";
      this.report({ code: "damaged-binary", message });
      return undefined;
    });
  }

  private reportDebugInfo(gap: string): void {
    this.report({
      code: "partial-debug-info",
      message: `Some debug info of ${this.name} is not shown: ${gap}.`,
    });
  }
}

class StubSymbol {
  constructor(private readonly targetName: () => string) {}

  get name(): string {
    return `${this.targetName()}@plt`;
  }
}

/** The readable name of a function, or null if it has no symbol. */
export function routineName(routine: Routine): string | null {
  return routine.symbols.length > 0 ? demangle(routine.symbols[0].name) : null;
}

/** Something to call any function by. */
export function routineLabel(routine: Routine): string {
  return routineName(routine) ?? `sub_${hexDigits(routine.start)}`;
}

export function withOffset(name: string, offset: number): string {
  return offset === 0 ? name : `${name}+0x${hexDigits(offset)}`;
}
