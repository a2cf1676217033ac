// Each index is held against a plain search of its list.

import assert from "node:assert/strict";
import fc from "fast-check";
import { IntervalIndex, Partition } from "../../server/base/intervals";
import { Symbols } from "../../server/read/binary/symbols";
import { SymbolTable, SymbolType } from "../../server/read/binary/symbolTable";
import { VariableIndex } from "../../server/read/binary/variableIndex";
import { runs } from "../support/random";

const ROW_BYTES = 24;
const EXECUTABLE = 0x6;

const lastHolding = (intervals, value) =>
  intervals.findLast(({ start, end }) => start <= value && value < end);

/** A 64-bit table of unnamed symbols of one type, all in section 1. */
function tableOf(type: number, symbols: { start: number; size: number }[]) {
  const rows = Buffer.alloc(symbols.length * ROW_BYTES);
  symbols.forEach(({ start, size }, index) => {
    const row = rows.subarray(index * ROW_BYTES);
    row.writeUInt8(type, 4);
    row.writeUInt16LE(1, 6);
    row.writeUInt32LE(start, 8);
    row.writeUInt32LE(size, 16);
  });
  const elf = { wordSize: 8, sections: [{ bytes: Buffer.alloc(1) }], contentsOf: ({ bytes }) => bytes };
  return SymbolTable.read(elf, { link: 0, bytes: rows });
}

describe("look-ups by address", () => {
  const bound = fc.integer({ min: -20, max: 20 });
  const intervals = fc.array(fc.record({ start: bound, end: bound }));
  const values = fc.array(fc.integer({ min: -25, max: 25 }));

  it("find the last interval that holds a value, whatever was asked before", () => {
    const property = fc.property(intervals, values, (list, asked) => {
      const index = new IntervalIndex(list);
      for (const value of asked) assert.equal(index.at(value), lastHolding(list, value));
    });
    fc.assert(property, runs(2000));
  });

  it("give each value a piece that reaches to the next cuts, or for ever", () => {
    const property = fc.property(intervals, values, (list, asked) => {
      const partition = new Partition(list);
      const cuts = list.flatMap(({ start, end }) => [start, end]);
      for (const value of asked) {
        assert.deepEqual(partition.bounds(partition.pieceAt(value)), {
          start: Math.max(...cuts.filter((cut) => cut <= value)),
          end: Math.min(...cuts.filter((cut) => cut > value)),
        });
      }
    });
    fc.assert(property, runs(500));
  });

  it("find the last variable that holds an address, whether it is empty or spans pages", () => {
    const size = fc.oneof(fc.constantFrom(0, 1023, 1024, 1025), fc.nat(3000));
    const variables = fc.array(fc.record({ start: fc.nat(6000), size }));
    const property = fc.property(variables, (list) => {
      const index = new VariableIndex(tableOf(SymbolType.object, list));
      const spans = list.map(({ start, size }) => ({ start, size, end: start + Math.max(size, 1) }));
      for (const address of spans.flatMap(({ start, end }) => [start - 1, start, end - 1, end])) {
        const [found, expected] = [index.at(address), lastHolding(spans, address)];
        assert.deepEqual([found?.address, found?.size], [expected?.start, expected?.size]);
      }
    });
    fc.assert(property, runs(500));
  });

  it("find a stub, or else the innermost function, where they overlap", () => {
    const functions = fc.array(fc.record({ start: fc.nat(20), size: fc.nat(12) }));
    const sections = [{}, { flags: EXECUTABLE, start: 0, end: 24 }];
    const property = fc.property(functions, intervals, values, (list, stubs, asked) => {
      const listed = tableOf(SymbolType.function, list).ofTypes([SymbolType.function]);
      const symbols = new Symbols(listed, sections, stubs, (candidates) => candidates);
      assert.equal(symbols.routines.length, new Set(list.map(({ start }) => start)).size + stubs.length);
      for (const address of asked)
        assert.equal(symbols.routineAt(address), lastHolding(symbols.routines, address));
    });
    fc.assert(property, runs(1000));
  });
});
