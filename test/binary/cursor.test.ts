import assert from "node:assert/strict";
import fc from "fast-check";
import { formatAddress } from "../../server/support/address";
import { Cursor } from "../../server/support/cursor";
import { IntervalIndex } from "../../server/support/intervals";
import { runs } from "../support/random";
import { u64 } from "../support/synthetic";

function leb(value: bigint, signed: boolean) {
  const [byte, rest] = [Number(value & 0x7fn), value >> 7n];
  const isLast = signed ? rest === (byte & 0x40 ? -1n : 0n) : rest === 0n;
  return isLast ? [byte] : [byte | 0x80, ...leb(rest, signed)];
}

describe("reading numbers", () => {
  const exact = fc.bigInt(-(2n ** 53n), 2n ** 53n);

  it("decodes LEB128", () =>
    fc.assert(
      fc.property(exact, (value) => {
        assert.equal(new Cursor(Buffer.from(leb(value, true))).sleb(), Number(value));
        assert.equal(new Cursor(Buffer.from(leb(BigInt.asUintN(64, value), false))).uleb(), Number(value));
      }),
      runs(1000),
    ));

  it("keeps every digit of user and kernel addresses", () =>
    fc.assert(
      fc.property(
        exact,
        (value) =>
          formatAddress(new Cursor(u64(value)).i64()) === `0x${BigInt.asUintN(64, value).toString(16)}`,
      ),
      runs(1000),
    ));
});

describe("an interval index", () => {
  it("finds the last interval that holds a value", () => {
    const interval = fc.record({
      start: fc.integer({ min: -20, max: 20 }),
      end: fc.integer({ min: -20, max: 20 }),
    });
    const property = fc.property(
      fc.array(interval),
      fc.integer({ min: -25, max: 25 }),
      (intervals, value) => {
        assert.equal(
          new IntervalIndex(intervals).at(value),
          intervals.findLast(({ start, end }) => start <= value && value < end),
        );
      },
    );
    fc.assert(property, runs(2000));
  });
});
