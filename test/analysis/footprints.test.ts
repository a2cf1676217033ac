import assert from "node:assert/strict";
import fc from "fast-check";
import { footprintsOf, footprintFrom } from "../../server/analysis/registers/footprints";
import { runs } from "../support/random";
import { analysisOfListing } from "./check";

const BASE = 0x7f00_0000_0000;
const MIB = 2 ** 20;

const drawn = (count: number, below: number, seed = 1) =>
  fc.sample(fc.noBias(fc.nat(below - 1)), { seed, numRuns: count });

/** The footprints by line, from 200 synthetic samples on one line. `stateAt` gives the registers, and may give a thread. */
function footprints(listing: string, line: number, stateAt: (index: number) => Record<string, number>) {
  const { code } = analysisOfListing("neoverse-v1", listing);
  const states = Array.from({ length: 200 }, (_, time) => {
    const { tid = 1, ...registers } = stateAt(time);
    return { op: code.ops[line], pid: 1, tid, time, registers: (name) => registers[name] };
  });
  return new Map(footprintsOf(code, states).map((footprint) => [footprint.address / 4, footprint]));
}

describe("the range of sampled addresses", () => {
  it("is within a factor of four of the memory that they were drawn from", () => {
    const property = fc.property(
      fc.integer({ min: 10, max: 30 }),
      fc.integer({ min: 100, max: 800 }),
      fc.nat(),
      (bits, count, seed) => {
        const ratio = footprintFrom(drawn(count, 2 ** bits, seed).map((offset) => BASE + offset)) / 2 ** bits;
        assert.ok(ratio > 1 / 4 && ratio < 4, String(ratio));
      },
    );
    fc.assert(property, runs(60));
  });

  it("tells the second cache from memory by sixteen addresses", () => {
    const sizeOf = (bytes, seed) => footprintFrom(drawn(16, bytes, seed).map((offset) => BASE + offset));
    const property = fc.property(
      fc.nat(),
      (seed) => sizeOf(MIB / 8, seed) < MIB / 2 && sizeOf(16 * MIB, seed) > MIB,
    );
    fc.assert(property, runs(60));
  });

  it("does not count the gap between two small tables", () => {
    const addresses = drawn(300, 4096).map((offset, index) => (index % 2) * BASE + offset);
    assert.ok(footprintFrom(addresses) < 16 * 1024);
  });

  it("is not hidden by one address that has half of the samples", () => {
    assert.ok(footprintFrom([...Array(200).fill(BASE), ...drawn(200, 256 * MIB)]) > 64 * MIB);
  });

  it("is that of one block, where a large array is worked through a block at a time", () => {
    const blocks = drawn(400, 64 * 1024).map((offset, index) => BASE + (index >> 3) * 4 * MIB + offset);
    assert.ok(footprintFrom(blocks) <= 256 * 1024);
  });

  it("is the whole of a walk that skips cache lines, however slowly it moves", () => {
    const walk = Array.from({ length: 200 }, (_, index) => BASE + index * 80 * 1024);
    assert.ok(footprintFrom(walk, 8192) > 8 * MIB && footprintFrom(walk, 8) < MIB);
  });

  it("is the whole of such a walk where it keeps step with the timer, but one block where it stays in that", () => {
    let row = 0;
    const rows = drawn(400, 256).map((drift) => (row = (row + drift - 128 + 2048) % 2048));
    const columns = rows.map((each, index) => BASE + each * 8192 + index * 20);
    assert.ok(footprintFrom(columns, 8192) > 4 * MIB);
    const blocks = drawn(400, 64 * 1024).map((offset, index) => BASE + (index >> 4) * 4 * MIB + offset);
    assert.ok(footprintFrom(blocks, 512) <= 256 * 1024);
  });

  it("is no smaller for a thread that was now and then sampled twice before it moved", () => {
    const addresses = drawn(600, 64 * MIB).flatMap((offset, index) =>
      Array(index % 50 ? 1 : 2).fill(BASE + offset),
    );
    assert.ok(footprintFrom(addresses) > 16 * MIB);
    assert.equal(footprintFrom(Array(16).fill(BASE)), 64);
  });

  it("is not told from a few", () => assert.equal(footprintFrom(drawn(15, MIB)), undefined));
});

describe("footprints, from synthetic registers", () => {
  const indexes = drawn(200, 8 * MIB);
  const lookup = (destination) =>
    `ldr x3, [x2], #8\n ldr ${destination}, [x0, x3, lsl #3]\n add x5, x5, ${destination}\n subs x1, x1, #1\n b.ne #0\n ret`;

  it("come from the registers on the instruction after a load, where skid puts its samples", () => {
    const { bytes } = footprints(lookup("x4"), 2, (index) => ({ x0: BASE, x3: indexes[index] })).get(1);
    assert.ok(bytes > 32 * MIB && bytes < 128 * MIB);
  });

  it("never take loaded data for the index that it replaced", () => {
    const found = footprints(lookup("x3"), 2, (index) => ({
      x0: BASE,
      x2: BASE + 8 * index,
      x3: indexes[index],
    }));
    assert.deepEqual([found.get(0).stride, found.get(1)], [8, undefined]);
  });

  it("show a stride in a register, and a load of what the last iteration stored", () => {
    const loop =
      "ldr d0, [x0]\n fadd d0, d0, d1\n str d0, [x2]\n add x0, x0, x3\n add x2, x2, x3\n subs x1, x1, #1\n b.ne #0\n ret";
    const loadWhenAhead = (bytes) =>
      footprints(loop, 1, (index) => ({ x0: BASE + 24 * index, x2: BASE + 24 * index + bytes, x3: 24 })).get(
        0,
      );
    assert.deepEqual(
      [24, 96, -24].map((bytes) => loadWhenAhead(bytes).storeDistance),
      [1, 4, undefined],
    );
    assert.deepEqual([loadWhenAhead(24).stride, loadWhenAhead(24).readsStoreAt], [24, 8]);
    assert.deepEqual(
      [0, MIB].map((bytes) => loadWhenAhead(bytes).readsStoreAt),
      [undefined, undefined],
    );
  });

  it("keep only the size of a long stride, which may be a value or an address of the user's", () => {
    const strideOf = (x3) =>
      footprints("ldr x2, [x0]\n add x0, x0, x3\n subs x1, x1, #1\n b.ne #0\n ret", 1, () => ({
        x0: 4096,
        x3,
      })).get(0).stride;
    assert.deepEqual([48271, BASE + 1234].map(strideOf), [65536, MIB]);
  });

  it("call a line shared only if threads take turns at it", () => {
    const isShared = (stateAt) =>
      footprints("str x1, [x0]\n subs x1, x1, #1\n b.ne #0\n ret", 1, stateAt).get(0).isShared;
    assert.equal(
      isShared((index) => ({ tid: index % 2, x0: BASE + 8 * (index % 2) })),
      true,
    );
    assert.equal(
      isShared((index) => ({ tid: index % 2, x0: BASE + 64 * (index % 2) })),
      undefined,
    );
    assert.equal(
      isShared((index) => ({ tid: Math.floor(index / 50), x0: BASE })),
      undefined,
    );
  });
});

describe("an unrolled loop that works in place, from synthetic registers", () => {
  it("is not taken to read what its last iteration stored", () => {
    const listing =
      "ldr x2, [x0]\n str x2, [x0]\n ldr x3, [x0, #8]\n str x3, [x0, #8]\n add x0, x0, #0x10\n cmp x0, x1\n b.ne #0\n ret";
    const { stride, storeDistance } = footprints(listing, 0, (time) => ({ x0: BASE + 16 * time })).get(0);
    assert.deepEqual([stride, storeDistance], [16, undefined]);
  });
});
