import assert from "node:assert/strict";
import fc from "fast-check";
import { Returns } from "../../server/analysis/registers/returns";
import { Walker } from "../../server/analysis/registers/walker";
import { runs } from "../support/random";
import { analysisOfListing } from "./check";

const BASE = 0x7f00_0000_0000;
const NODE_BYTES = 16;
const node = (index: number) => BigInt(BASE + NODE_BYTES * index);

/** Each node has the address of the next, and then its own index. */
const listOf = (length: number) => (address: number) => {
  const index = Math.floor((address - BASE) / NODE_BYTES);
  if (index < 0 || index >= length) return undefined;
  return address % NODE_BYTES ? BigInt(index) : index + 1 < length ? node(index + 1) : 0n;
};

/** Walks the loop from synthetic samples on one line. Undefined if it cannot be walked at all. */
function walks(listing: string, line: number, states: object[], memory?, budget = 1e6) {
  const { ops, loops } = analysisOfListing("neoverse-v1", listing.replaceAll(";", "\n")).code;
  const starts = states.map((state) => ({
    op: ops[line],
    address: ops[line].address,
    state: { register: (name: string) => state[name], stack: (at: number) => state[at] },
  }));
  return Walker.of(loops[0], new Returns())?.walkAll(starts, budget, memory);
}
const tripsLeft = (...args: Parameters<typeof walks>) => walks(...args)?.map(({ left }) => left);

describe("walking a loop with no counter", () => {
  const WALK = "ldr x0, [x0]; cbnz x0, #0; ret";
  const SEARCH = "ldr x2, [x0, #8]; cmp x2, x1; b.eq #0x14; ldr x0, [x0]; cbnz x0, #0; ret";

  it("finds the nodes that are left, in whatever order the walks meet", () => {
    const property = fc.property(fc.integer({ min: 1, max: 5000 }), fc.array(fc.nat()), (length, drawn) => {
      const places = drawn.map((each) => each % length);
      const states = places.map((index) => ({ x0: node(index) }));
      assert.deepEqual(
        tripsLeft(WALK, 0, states, listOf(length)),
        places.map((index) => length - index),
      );
    });
    fc.assert(property, runs(20));
  });

  it("walks a long list about once, however many samples there are", () => {
    const states = Array.from({ length: 50 }, (_, index) => ({ x0: node(100 * index) }));
    assert.equal(tripsLeft(WALK, 0, states, listOf(20_000), 60_000).length, 50);
  });

  it("stops where a search finds its own key, from between a comparison and its branch too", () => {
    const states = [900n, 300n, 5000n].map((x1) => ({ x0: node(100), x1, x2: 100n }));
    for (const line of [0, 2])
      assert.deepEqual(tripsLeft(SEARCH, line, states, listOf(1000)), [801, 201, 900]);
  });

  it("finds the whole entry too, if the code before the loop can be run again", () => {
    const state = { x0: node(7), x1: node(2) };
    const walk = (setup: string) => walks(`${setup}; ldr x0, [x0]; cbnz x0, #4; ret`, 1, [state], listOf(10));
    assert.deepEqual(walk("ldr x0, [x1]"), [{ left: 3, trips: 7 }]);
    assert.deepEqual(walk("ldr x0, [x0]"), [{ left: 3, trips: undefined }]);
  });

  it("passes over floats, calls and inner loops that do not bear on the exit", () => {
    const listing =
      "fcmp d8, d9; b.gt #0x14; bl #0x800; subs x3, x3, #1; b.ne #0xc; ldr x19, [x19]; cbnz x19, #0; ret";
    for (const line of [0, 3])
      assert.deepEqual(tripsLeft(listing, line, [{ x19: node(3) }], listOf(10)), [7]);
  });

  it("follows a pointer that is kept on the stack", () => {
    const listing = "ldr x0, [sp]; ldr x0, [x0]; str x0, [sp]; ldr x1, [sp]; cbnz x1, #0; ret";
    assert.deepEqual(tripsLeft(listing, 0, [{ sp: 64n, 64: node(4) }], listOf(10)), [6]);
  });

  it("needs no memory for a loop of registers, and follows its branches", () => {
    const collatz =
      "tbz x0, #0, #0x10; add x0, x0, x0, lsl #1; add x0, x0, #1; b #0x14; lsr x0, x0, #1; cmp x0, #1; b.ne #0; ret";
    assert.deepEqual(tripsLeft(collatz, 0, [{ x0: 27n }, { x0: 2n }]), [111, 1]);
  });

  it("gives nothing for memory that cannot be read, a ring, or an exit that a call or a float decides", () => {
    assert.deepEqual(tripsLeft(WALK, 0, [{ x0: node(-1) }], listOf(10)), [undefined]);
    assert.deepEqual(
      tripsLeft(WALK, 0, [{ x0: node(0) }], () => node(0), 1000),
      [],
    );
    assert.equal(tripsLeft("bl #0x800; cbnz x0, #0; ret", 0, []), undefined);
    assert.equal(tripsLeft("fmul d0, d0, d0; fcmp d0, d1; b.lt #0; ret", 0, []), undefined);
  });
});
