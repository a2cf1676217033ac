// Turns a symbol table into functions with bounds, labels inside them, and stretches of data in code.

import { type AddressRange, advance, contains, type ElfAddress } from "../support/address";
import { groupBy, lastIndexAtMost, lazy } from "../support/collections";
import { IntervalIndex } from "../support/intervals";
import { isCodeSection, type Section } from "./elf";
import { Binding, type ElfSymbol, SymbolType } from "./symbolTable";

/** A stretch of code that is shown as one function. */
export interface Routine extends AddressRange {
  /** The symbols at its start, best first. None for code known only from its unwind table. */
  symbols: { readonly name: string }[];
}

/** Arm marks where code (`$x`, `$a`, `$t`) and data (`$d`) begin. */
const MAPPING_SYMBOL = /^\$[xatd](\.|$)/;
const CODE_TYPES: number[] = [SymbolType.none, SymbolType.function, SymbolType.indirectFunction];

export class Symbols {
  readonly routines: Routine[] = [];
  private readonly index: IntervalIndex<Routine>;
  private readonly labels = new Map<ElfAddress, string>();
  private readonly markers: ElfSymbol[] = [];
  private readonly variables: () => IntervalIndex<AddressRange & { symbol: ElfSymbol }>;

  /** `stubs` are routines that the symbol table does not list: PLT entries. */
  constructor(
    table: ElfSymbol[],
    private readonly sections: Section[],
    stubs: Routine[],
  ) {
    this.addRoutines(this.codeSymbols(table));
    // Of two that overlap, the index prefers the later: a nested entry point, or a stub.
    for (const stub of stubs) this.routines.push(stub);
    this.index = new IntervalIndex(this.routines);
    this.variables = lazy(() => {
      const variables = table.filter(
        ({ type, sectionIndex }) => type === SymbolType.object && sectionIndex > 0,
      );
      return new IntervalIndex(variables.map((symbol) => ({ ...rangeOf(symbol), symbol })));
    });
  }

  routineAt(address: ElfAddress): Routine | undefined {
    return this.index.at(address);
  }

  /** The name that the author of an assembly file gave to a place inside a function. */
  labelAt(address: ElfAddress): string | undefined {
    return this.labels.get(address);
  }

  variableAt(address: ElfAddress): ElfSymbol | undefined {
    return this.variables().at(address)?.symbol;
  }

  /** The parts of a range that are marked as data, such as literal pools. */
  dataIn(range: AddressRange): AddressRange[] {
    const data: AddressRange[] = [];
    const starts = this.markers.map(({ address }) => address);
    for (let index = lastIndexAtMost(starts, range.start) + 1; starts[index] < range.end; index++) {
      const end = Math.min(starts.at(index + 1) ?? Infinity, range.end) as ElfAddress;
      if (this.markers[index].name.startsWith("$d")) data.push({ start: starts[index], end });
    }
    return data;
  }

  /** The symbols that may name code, by address. Mapping symbols are set aside on the way. */
  private codeSymbols(table: ElfSymbol[]): ElfSymbol[] {
    const inCode = table.filter(({ type, sectionIndex, address }) => {
      const section = this.sections.at(sectionIndex);
      return CODE_TYPES.includes(type) && section && isCodeSection(section) && contains(section, address);
    });
    return inCode
      .sort((a, b) => a.address - b.address)
      .filter((symbol) => {
        if (symbol.type !== SymbolType.none) return true;
        if (MAPPING_SYMBOL.test(symbol.name)) this.markers.push(symbol);
        return this.markers.at(-1) !== symbol && symbol.name !== "";
      });
  }

  private addRoutines(symbols: ElfSymbol[]): void {
    let current: { routine: Routine; isSized: boolean } | undefined;
    for (const [start, aliases] of groupBy(symbols, ({ address }) => address)) {
      const [best] = aliases.sort(byPreference);
      if (current && start < current.routine.end) {
        if (isLabel(best, current.isSized)) {
          this.labels.set(start, best.name);
          continue;
        }
        if (!current.isSized) current.routine.end = start;
      }
      // Without `.size`, a function runs until the next one starts.
      const sectionEnd = this.sections[best.sectionIndex].end;
      const end = best.size > 0 ? (Math.min(start + best.size, sectionEnd) as ElfAddress) : sectionEnd;
      const routine = { start, end, symbols: aliases };
      this.routines.push(routine);
      if (current?.isSized && start < current.routine.end && best.size === 0)
        routine.end = current.routine.end;
      current = { routine, isSized: best.size > 0 };
    }
  }
}

/** Whether a symbol inside a function only marks a place in it. Assembly often has neither type nor size. */
function isLabel(symbol: ElfSymbol, isInSizedFunction: boolean): boolean {
  const isBare = symbol.type === SymbolType.none && symbol.size === 0;
  return isBare && (isInSizedFunction || symbol.binding === Binding.local);
}

/** Chooses among aliases by the same criteria as perf, so that both show the same name. */
function byPreference(a: ElfSymbol, b: ElfSymbol): number {
  const [scoresA, scoresB] = [a, b].map(({ size, type, binding, name }) => [
    Number(size > 0),
    Number(type !== SymbolType.none),
    Number(binding !== Binding.weak),
    Number(binding === Binding.global),
    -name.search(/[^_]|$/),
    name.length,
  ]);
  return scoresB.map((score, index) => score - scoresA[index]).find(Boolean) ?? 0;
}

function rangeOf({ address, size }: ElfSymbol): AddressRange {
  return { start: address, end: advance(address, Math.max(size, 1)) };
}
