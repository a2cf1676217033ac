import assert from "node:assert/strict";
import fc from "fast-check";
import { readLoops } from "../../server/analysis/registers/loops";
import { Machine } from "../../server/analysis/registers/machine";
import { Returns } from "../../server/analysis/registers/returns";
import { runs } from "../support/random";
import { analysisOfListing } from "./check";

const BASE = 0x7f00_0000_0000;
const SAMPLES = 600;

const drawn = (below: number, seed = 1, count = SAMPLES) =>
  fc.sample(fc.noBias(fc.nat(below - 1)), { seed, numRuns: count });
const assertNear = (value: number, expected: number, part: number) =>
  assert.ok(Math.abs(value / expected - 1) <= part, `${value} is not ${expected}`);

/** What synthetic samples on one line show of the innermost loop there. Each state is one sample's registers. */
function reading(listing: string, line: number, states: Record<string, number>[], slide = 0) {
  const op = analysisOfListing("neoverse-v1", listing.replaceAll(";", "\n")).code.ops[line];
  const samples = states.map((state, index) => ({
    time: state.time ?? 1000 * index,
    activations: [{ op, machine: new Machine({ registers: (name) => state[name] }, slide) }],
  }));
  return readLoops([samples], new Returns()).find(({ loop }) => loop === op.block.loop);
}

/** Each iteration of the entries is as likely to be sampled as any other. */
function positionsIn(lengths: number[], seed = 1) {
  const all = lengths.flatMap((length) => Array.from({ length }, (_, index) => ({ index, length })));
  return drawn(all.length, seed).map((at) => all[at]);
}

describe("a loop's trips, from synthetic registers", () => {
  const WALK = "ldr x2, [x0], #8; cmp x0, x1; b.ne #0; ret";
  const walking = ({ index, length }) => ({ x0: BASE + 8 * index, x1: BASE + 8 * length });
  const indexed = ({ index, length }) => ({ x0: index, x1: length });

  it("are exact where the counter's start and end are known, however the exit is written", () => {
    const shapes = [
      ["mov x0, #0; nop; add x0, x0, #1; cmp x0, x1; b.ne #4; ret", 1],
      ["mov w0, #0; nop; add w0, w0, #1; cmp w1, w0; b.gt #4; ret", 1],
      ["mov x0, #0; sub x2, x1, #1; nop; add x0, x0, #1; cmp x0, x2; b.le #8; ret", 2],
      ["mov x0, #0; cmp x0, x1; b.ge #0x1c; nop; add x0, x0, #1; nop; b #4; ret", 3],
      [
        "mov x0, #0; cbz x5, #0x18; add x0, x0, #1; cmp x0, x1; b.ne #4; ret; add x0, x0, #1; cmp x0, x1; b.ne #4; ret",
        1,
      ],
    ] as const;
    const property = fc.property(
      fc.constantFrom(...shapes),
      fc.integer({ min: 2, max: 100_000 }),
      ([listing, line], length) => {
        const states = drawn(length, 1, 30).map((index) => ({
          ...indexed({ index, length }),
          x2: length - 1,
        }));
        assertNear(reading(listing, line, states).trips, length, 1e-9);
      },
    );
    fc.assert(property, runs(40));
  });

  it("do not give a long entry the weight of its samples", () => {
    const listing = "mov x0, #0; nop; add x0, x0, #1; cmp x0, x1; b.ne #4; ret";
    assertNear(reading(listing, 1, positionsIn([100, 100, 100, 500]).map(indexed)).trips, 200, 0.1);
  });

  it("are found from the end alone, for one length and for many", () => {
    for (const lengths of [[5], [1000], [1, 1, 1, 2], [50, 150], [20, 40, 60, 80, 100]]) {
      const mean = lengths.reduce((a, b) => a + b) / lengths.length;
      assertNear(reading(WALK, 0, positionsIn(lengths).map(walking)).trips, mean, 0.15);
    }
  });

  it("are not known from the end alone where a few long entries hide many short ones", () => {
    const lengths = Array.from({ length: 200 }, (_, index) => Math.ceil(2000 / (index + 1)));
    assert.equal(reading(WALK, 0, positionsIn(lengths).map(walking)).trips, undefined);
  });

  it("are not the bound of a loop that leaves early", () => {
    const search = "ldr x2, [x3, x0, lsl #3]; cbz x2, #0x18; add x0, x0, #1; cmp x0, x1; b.ne #4; ret";
    const states = positionsIn([40]).map(({ index }) => ({ x0: index, x1: 1e6 }));
    assert.equal(reading(`mov x0, #0; ${search}`, 1, states).trips, 40);
    assert.equal(reading(`ldr x0, [x4]; ${search}`, 1, states).trips, undefined);
  });

  it("take a global's address as it was at run time", () => {
    const listing = "adr x0, #0x800; ldr x2, [x0], #8; cmp x0, x1; b.ne #4; ret";
    assertNear(reading(listing, 1, positionsIn([64]).map(walking), BASE - 0x800).trips, 64, 1e-9);
  });

  it("are not known for a list from its registers", () => {
    assert.equal(
      reading("ldr x0, [x0]; cbnz x0, #0; ret", 0, positionsIn([50]).map(walking)).trips,
      undefined,
    );
  });
});

describe("the time of an iteration, from synthetic registers", () => {
  const nest = (guard: string) =>
    `${guard}; mov x0, #0; nop; add x0, x0, #1; cmp x0, x1; b.ne #0xc; add x2, x2, #1; cmp x2, x3; b.ne #0; ret`;
  /** 1,000 inner iterations make an outer one, and 12,345 run between two samples. */
  const states = Array.from({ length: SAMPLES }, (_, sample) => {
    const iterations = 12_345 * sample;
    return { x0: iterations % 1000, x1: 1000, x2: Math.floor(iterations / 1000), x3: 1e9 };
  });

  it("comes from the counter of a loop around it", () => {
    for (const guard of ["nop; nop", "cmp x1, #0; b.le #0x1c"])
      assertNear(1 / reading(nest(guard), 3, states).samplesPerIteration, 12_345, 0.01);
  });

  it("is not known if only some outer iterations enter it", () => {
    for (const guard of ["tst x2, #7; b.ne #0x1c", "ldr x5, [x6, x2]; cbz x5, #0x1c"])
      assert.equal(reading(nest(guard), 3, states).samplesPerIteration, undefined, guard);
  });

  it("is not taken from a counter that starts again between samples", () => {
    const alone = "mov x0, #0; nop; add x0, x0, #1; cmp x0, x1; b.ne #4; ret";
    assert.equal(reading(alone, 1, states).samplesPerIteration, undefined);
    const long = states.map((_, sample) => ({ x0: 777 * sample, x1: 1e9 }));
    assertNear(1 / reading(alone, 1, long).samplesPerIteration, 777, 1e-9);
  });

  it("comes from one that does, if it moves in proportion to the time between them, and is never a wrong one", () => {
    const alone = "mov x0, #0; nop; add x0, x0, #1; cmp x0, x1; b.ne #4; ret";
    // Samples come from two timers, as the copies of the stack do.
    const times = [2003, 14_083].flatMap((period) =>
      Array.from({ length: 1e6 / period }, (_, tick) => tick * period + period),
    );
    const perSample = (trips: number, rate: number) => {
      const taken = times
        .toSorted((a, b) => a - b)
        .map((time) => ({ time, x0: Math.round(rate * time) % trips, x1: trips }));
      return (1 / reading(alone, 1, taken).samplesPerIteration / rate / 1e6) * times.length;
    };
    assertNear(perSample(1e6, 200), 1, 0.02);
    const property = fc.property(
      fc.integer({ min: 100, max: 1e6 }),
      fc.integer({ min: 100, max: 3000 }),
      (trips, rate) => {
        const ratio = perSample(trips, rate);
        if (!Number.isNaN(ratio)) assertNear(ratio, 1, 0.1);
      },
    );
    fc.assert(property, runs(25));
  });
});
