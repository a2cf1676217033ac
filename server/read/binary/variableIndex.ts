// Finds the variable that holds an address. A function names a few among thousands, so they are only sorted into
// pages, and a page is indexed when it is first asked about.

import type { ElfAddress } from "../../base/address";
import { getOrCreate, maxBy } from "../../base/collections";
import { type Interval, IntervalIndex } from "../../base/intervals";
import type { ElfSymbol, SymbolTable } from "./symbolTable";

interface Variable extends Interval {
  row: number;
  symbol: ElfSymbol;
}

const PAGE_BYTES = 1024;
/** In place of a page, for the variables that are larger than one. */
const LARGE = Infinity;

export class VariableIndex {
  /** By the page that they start in. */
  private readonly rows = new Map<number, number[]>();
  private readonly indexes = new Map<number, IntervalIndex<Variable>>();

  constructor(private readonly table: SymbolTable) {
    const noRows = (): number[] => [];
    table.forEachVariable((row, address, size) =>
      getOrCreate(this.rows, size > PAGE_BYTES ? LARGE : pageOf(address), noRows).push(row),
    );
  }

  /** The variable at an address. If there are several, it is the last in the table. */
  at(address: ElfAddress): ElfSymbol | undefined {
    const page = pageOf(address);
    const holders = [page - 1, page, LARGE].flatMap((key) => this.indexOf(key)?.at(address) ?? []);
    return maxBy(holders, ({ row }) => row)?.symbol;
  }

  private indexOf(page: number): IntervalIndex<Variable> | undefined {
    const rows = this.rows.get(page);
    return rows && getOrCreate(this.indexes, page, () => new IntervalIndex(rows.map(this.variableIn)));
  }

  private readonly variableIn = (row: number): Variable => {
    const symbol = this.table.symbolAt(row);
    return { start: symbol.address, end: symbol.address + Math.max(symbol.size, 1), row, symbol };
  };
}

function pageOf(address: number): number {
  return Math.floor(address / PAGE_BYTES);
}
