// Turns a symbol table into functions with bounds, labels inside them, and stretches of data in code.

import { type AddressRange, contains, type ElfAddress } from "../../base/address";
import { lastIndexAtMost, lazy } from "../../base/collections";
import { IntervalIndex } from "../../base/intervals";
import type { Mode } from "../../isa/arm/set";
import type { Stretch } from "../../isa/instruction";
import { isCodeSection, type Section } from "./elf";
import type { ManagedCode } from "./managedNames";
import { Binding, type ElfSymbol, SymbolType } from "./symbolTable";

/** A stretch of code that is shown as one function. */
export interface Routine extends AddressRange {
  /** The symbols at its start, best first. None for code known only from its unwind table. */
  symbols: { readonly name: string; type?: number; file?: { readonly name: string } }[];
  /** On 32-bit Arm, the encoding that it starts in, if that is known. */
  mode?: Mode;
  /** Set for the code of .NET and the JVM. */
  managed?: ManagedCode;
}

/** Arm marks where code (`$x`, `$a`, `$t`) and data (`$d`) begin. */
const MAPPING_SYMBOL = /^\$[xatd](\.|$)/;
const MARKED_KINDS: Partial<Record<string, Stretch["kind"]>> = { a: "a32", t: "thumb", d: "data" };
export const CODE_TYPES: number[] = [SymbolType.none, SymbolType.function, SymbolType.indirectFunction];

export class Symbols {
  readonly routines: Routine[] = [];
  /** The start addresses of the routines that have symbols. Those come first, in address order. */
  private readonly starts: ElfAddress[];
  /** The routines that go on past the start of the next, which is an entry point within them. */
  private readonly enclosing: IntervalIndex<Routine>;
  private readonly stubs: IntervalIndex<Routine>;
  private readonly labels = new Map<ElfAddress, string>();
  private readonly markers: ElfSymbol[] = [];
  private readonly markerStarts = lazy(() => this.markers.map(({ address }) => address));

  /**
   * `listed` are the symbols of the `CODE_TYPES`. `stubs` are routines that the symbol table does not list: PLT entries.
   * `unlisted` are those that a stripped Go program names in a table of its own.
   */
  constructor(
    listed: ElfSymbol[],
    private readonly sections: Section[],
    stubs: Routine[],
    findCallTargets: (candidates: Set<number>) => Set<number>,
    unlisted: Routine[] = [],
  ) {
    const symbols = this.codeSymbols(listed);
    const called = lazy(() =>
      findCallTargets(new Set(symbols.filter(({ size }) => size === 0).map(({ address }) => address))),
    );
    this.addRoutines(symbols, (address) => called().has(address));
    if (unlisted.length > 0) this.merge(unlisted);
    const starts = (this.starts = this.routines.map(({ start }) => start));
    this.enclosing = new IntervalIndex(this.routines.filter(({ end }, index) => end > starts[index + 1]));
    this.stubs = new IntervalIndex(stubs);
    for (const stub of stubs) this.routines.push(stub);
  }

  /** The routine at an address. Where two overlap, a stub wins, or else the one that starts later. */
  routineAt(address: ElfAddress): Routine | undefined {
    const stub = this.stubs.at(address);
    const index = stub ? -1 : lastIndexAtMost(this.starts, address);
    if (index < 0) return stub;
    return address < this.routines[index].end ? this.routines[index] : this.enclosing.at(address);
  }

  /** The name that the author of an assembly file gave to a place inside a function. */
  labelAt(address: ElfAddress): string | undefined {
    return this.labels.get(address);
  }

  routinesWithLabel(name: string): Routine[] {
    return [...this.labels].flatMap(([address, label]) => (label === name && this.routineAt(address)) || []);
  }

  /** The parts of a range that are marked as data, such as literal pools, or as A32 or Thumb code. */
  stretchesIn(range: AddressRange): Stretch[] {
    const stretches: Stretch[] = [];
    const starts = this.markerStarts();
    for (let index = Math.max(lastIndexAtMost(starts, range.start), 0); starts[index] < range.end; index++) {
      const start = Math.max(starts[index], range.start) as ElfAddress;
      const end = Math.min(starts.at(index + 1) ?? Infinity, range.end) as ElfAddress;
      const kind = MARKED_KINDS[this.markers[index].name[1]];
      // No function starts with data: such a mark is left over from code that was linked in before it.
      if (kind && start < end && !(kind === "data" && start === range.start))
        stretches.push({ start, end, kind });
    }
    return stretches;
  }

  /** The symbols that may name code, by address. Mapping symbols are set aside on the way. */
  private codeSymbols(listed: ElfSymbol[]): ElfSymbol[] {
    const code = this.sections.map((section) => (isCodeSection(section) ? section : undefined));
    const inCode = listed.filter(({ sectionIndex, address }) => {
      const section = code[sectionIndex];
      return section !== undefined && contains(section, address);
    });
    return inCode
      .sort((a, b) => a.address - b.address)
      .filter((symbol) => {
        if (symbol.type !== SymbolType.none) return true;
        if (MAPPING_SYMBOL.test(symbol.name)) this.markers.push(symbol);
        return this.markers.at(-1) !== symbol && symbol.name !== "";
      });
  }

  /** Adds routines that the symbol table lacks. Exported ones have a symbol already. */
  private merge(unlisted: Routine[]): void {
    const listed = new Set(this.routines.map(({ start }) => start));
    for (const routine of unlisted) if (!listed.has(routine.start)) this.routines.push(routine);
    this.routines.sort((a, b) => a.start - b.start);
  }

  private addRoutines(symbols: ElfSymbol[], isCalled: (address: ElfAddress) => boolean): void {
    let current: { routine: Routine; symbol: ElfSymbol } | undefined;
    for (let first = 0, next = 0; first < symbols.length; first = next) {
      const start = symbols[first].address;
      while (next < symbols.length && symbols[next].address === start) next++;
      const aliases = next === first + 1 ? [symbols[first]] : symbols.slice(first, next).sort(byPreference);
      const symbol = aliases[0];
      // Without `.size`, a function runs until the next one starts, or until what it lies in ends.
      let limit = this.sections[symbol.sectionIndex].end;
      if (current && start < current.routine.end) {
        if (isLabel(symbol, current.symbol, isCalled)) {
          this.labels.set(start, symbol.name);
          continue;
        }
        if (current.symbol.size === 0) current.routine.end = start;
        else if (symbol.size === 0) limit = current.routine.end;
      }
      const end = symbol.size > 0 ? (Math.min(start + symbol.size, limit) as ElfAddress) : limit;
      const routine = { start, end, symbols: aliases, mode: symbol.mode };
      current = { routine, symbol };
      this.routines.push(routine);
    }
  }
}

/** Assembly often gives a symbol neither a type nor a size. */
function isBare({ type, size }: ElfSymbol): boolean {
  return type === SymbolType.none && size === 0;
}

/** Whether a symbol after the start of `owner` only marks a place in it. */
function isLabel(symbol: ElfSymbol, owner: ElfSymbol, isCalled: (address: ElfAddress) => boolean): boolean {
  // Inline assembly may give a marker the type of a function. Only a call makes it an entry point.
  if (owner.size > 0) return isBare(symbol) || (symbol.size === 0 && !isCalled(symbol.address));
  if (!isBare(symbol)) return false;
  const isFromOtherFile = owner.file !== undefined && owner.file !== symbol.file;
  return symbol.binding === Binding.local && !isFromOtherFile && !isCalled(symbol.address);
}

/** Chooses among aliases by the same criteria as perf, so that both show the same name. */
function byPreference(a: ElfSymbol, b: ElfSymbol): number {
  return (
    Number(b.size > 0) - Number(a.size > 0) ||
    Number(b.type !== SymbolType.none) - Number(a.type !== SymbolType.none) ||
    Number(b.binding !== Binding.weak) - Number(a.binding !== Binding.weak) ||
    Number(b.binding === Binding.global) - Number(a.binding === Binding.global) ||
    a.name.search(/[^_]|$/) - b.name.search(/[^_]|$/) ||
    b.name.length - a.name.length
  );
}
