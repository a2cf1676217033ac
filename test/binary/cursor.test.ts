import assert from "node:assert/strict";
import fc from "fast-check";
import { formatAddress } from "../../server/base/address";
import { Cursor } from "../../server/base/cursor";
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

  it("reads each width as Buffer does", () =>
    fc.assert(
      fc.property(
        fc.uint8Array({ minLength: 6, maxLength: 6 }),
        fc.integer({ min: 1, max: 6 }),
        (list, size) => {
          const bytes = Buffer.from(list);
          assert.equal(new Cursor(bytes).word(size), bytes.readUIntLE(0, size));
          assert.equal(new Cursor(bytes, 1).i32(), bytes.readInt32LE(1));
          assert.throws(() => new Cursor(bytes, 7 - size).word(size), /outside its section/);
        },
      ),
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
