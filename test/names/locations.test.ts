// Location expressions, against an encoder that knows what each one means.

import assert from "node:assert/strict";
import fc from "fast-check";
import { parseLocation } from "../../server/read/binary/dwarf/locations";
import { damaged, runs } from "../support/random";

const [DEREF, CONSTU, MINUS, MUL, PLUS_UCONST, REG0, BREG0] = [0x06, 0x10, 0x1c, 0x1e, 0x23, 0x50, 0x70];
const [REGX, FBREG, BREGX, PIECE, STACK_VALUE, ENTRY_VALUE] = [0x90, 0x91, 0x92, 0x93, 0x9f, 0xa3];

function uleb(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...uleb(Math.floor(value / 128))];
}

function sleb(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) + 128, ...sleb(value >> 7)];
}

const register = fc.nat(95);
const offset = fc.integer({ min: -(2 ** 30), max: 2 ** 30 });

const inRegister = register.map((base) => ({
  bytes: base < 32 ? [REG0 + base] : [REGX, ...uleb(base)],
  location: { kind: "value", base, offset: 0 },
}));

const computed = fc
  .tuple(fc.oneof(register, fc.constant("frame")), offset, fc.nat(1000), fc.nat(1000), fc.boolean())
  .map(([base, start, added, taken, isValue]) => ({
    bytes: [
      ...(typeof base === "string" ? [FBREG] : base < 32 ? [BREG0 + base] : [BREGX, ...uleb(base)]),
      ...sleb(start),
      ...(added ? [PLUS_UCONST, ...uleb(added)] : []),
      ...(taken ? [CONSTU, ...uleb(taken), MINUS] : []),
      ...(isValue ? [STACK_VALUE] : []),
    ],
    location: { kind: isValue ? "value" : "memory", base, offset: start + added - taken },
  }));

/** Optimised out, behind a pointer, a constant, and what a register held on entry. */
const elsewhere = fc
  .constantFrom([], [FBREG, 8, DEREF], [CONSTU, 5, STACK_VALUE], [ENTRY_VALUE, 1, REG0, STACK_VALUE])
  .map((bytes) => ({ bytes, location: undefined }));

const simple = fc.oneof(inRegister, computed, elsewhere);

const pieces = fc.array(fc.tuple(simple, fc.integer({ min: 1, max: 300 })), { minLength: 1 }).map((list) => {
  let start = 0;
  return {
    bytes: list.flatMap(([{ bytes }, size]) => [...bytes, PIECE, ...uleb(size)]),
    locations: list.flatMap(([{ location }, size]) => {
      const piece = { start, size };
      start += size;
      return location ? [{ ...location, piece }] : [];
    }),
  };
});

const parse = (bytes: number[]) => parseLocation(Buffer.from(bytes));

describe("a location expression", () => {
  it("gives its register and offset", () => {
    const property = fc.property(simple, ({ bytes, location }) =>
      assert.deepEqual(parse(bytes), location ? [location] : []),
    );
    fc.assert(property, runs(500));
  });

  it("gives each piece its place in the variable", () => {
    fc.assert(
      fc.property(pieces, ({ bytes, locations }) => assert.deepEqual(parse(bytes), locations)),
      runs(300),
    );
  });

  it("gives nothing from an operation that is not understood", () => {
    assert.deepEqual(parse([BREG0, 0, CONSTU, 2, MUL, STACK_VALUE]), []);
    assert.deepEqual(parse([BREG0, 0, BREG0 + 1, 0, MINUS, STACK_VALUE]), []);
    assert.deepEqual(parse([REG0, PLUS_UCONST, 8]), []);
    assert.deepEqual(parse([FBREG, 0x80]), []);
  });

  it("gives only whole numbers, and pieces in order, when it is damaged or cut short", () => {
    const spoiled = pieces.chain(({ bytes }) => fc.tuple(damaged(Buffer.from(bytes)), fc.nat(3)));
    const property = fc.property(spoiled, ([copy, cut]) => {
      let end = 0;
      for (const { offset, piece } of parseLocation(copy().subarray(0, -cut || undefined))) {
        assert.ok(Number.isSafeInteger(offset));
        if (!piece) continue;
        assert.ok(piece.start >= end && piece.size > 0 && Number.isSafeInteger(piece.start + piece.size));
        end = piece.start + piece.size;
      }
    });
    fc.assert(property, runs(2000));
  });
});
