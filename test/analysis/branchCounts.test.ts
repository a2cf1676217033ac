import assert from "node:assert/strict";
import fc from "fast-check";
import { fromBranches } from "../../server/analysis/branchCounts";
import { Code } from "../../server/analysis/code";
import { tracesOf } from "../../server/analysis/traces";
import { runs } from "../support/random";
import { WALK_BYTES, walkHistories } from "../support/syntheticBranches";
import { restoreCode } from "./storedCode";

const START = 0x1000;
const isNear = (value, truth, part) => Math.abs(value / truth - 1) <= part;
/** Scattered evenly from 0 to 1, with no order that a sample could follow. */
const noise = (index) => Math.abs(Math.sin(index + 1) * 43_758.5) % 1;

describe("trips and cycles from synthetic branch records", () => {
  let code;
  before(async () => {
    const size = WALK_BYTES.length / 2;
    code = new Code(await restoreCode({ architecture: "aarch64", start: START, size, bytes: WALK_BYTES }));
  });
  const measure = (shape, change = (history) => history) => {
    const truth = walkHistories({ start: START, iterations: 50_000, ...shape });
    return { truth, ...fromBranches(code.loops[0], tracesOf(code, truth.histories.map(change))) };
  };

  it("gives the trips of a short walk whose lengths vary, though its first node takes most of the time", () => {
    const { truth, trips } = measure({
      lengthOf: (entry) => 1 + Math.floor(9 * noise(entry)),
      cyclesOf: (_, trip) => (trip === 1 ? 200 : 4),
    });
    assert.ok(isNear(trips, truth.trips, 0.05), `${trips} for ${truth.trips}`);
  });

  it("gives the cycles of a long walk that misses now and then, and no trips", () => {
    const { truth, trips, cycles } = measure({
      lengthOf: () => 5000,
      cyclesOf: (iteration) => (noise(iteration) < 0.5 ? 200 : 12),
    });
    assert.ok(isNear(cycles, truth.cycles, 0.05), `${cycles} for ${truth.cycles}`);
    assert.equal(trips, undefined);
  });

  it("gives no cycles where a rare stall lies beyond the records' reach, or the core counts none", () => {
    const stalling = { lengthOf: () => 5000, cyclesOf: (iteration) => (iteration % 40 === 0 ? 300 : 2) };
    assert.equal(measure(stalling).cycles, undefined);
    const even = { lengthOf: () => 5000, cyclesOf: () => 5 };
    const untimed = ({ address, branches }) => ({
      address,
      branches: branches.map((branch) => ({ ...branch, cycles: 0 })),
    });
    assert.deepEqual([Math.round(measure(even).cycles), measure(even, untimed).cycles], [5, undefined]);
  });

  it("gives no trips where a few long entries hide among short ones", () => {
    assert.equal(
      measure({ lengthOf: (entry) => (entry % 100 ? 3 : 500), cyclesOf: () => 4 }).trips,
      undefined,
    );
  });

  it("is within 15% for trips and 20% for cycles wherever it gives them", () => {
    const shapes = fc.record({
      length: fc.constantFrom(1, 2, 5, 8, 12, 20, 30, 45, 100, 1000),
      spread: fc.constantFrom(0, 0.5, 1),
      slow: fc.constantFrom(3, 10, 40, 300),
      stall: fc.constantFrom("first", "random", "regular"),
      every: fc.constantFrom(2, 4, 16, 50, 500),
      between: fc.constantFrom(0, 3, 40),
      depth: fc.constantFrom(16, 32),
    });
    let given = 0;
    const check = ({ length, spread, slow, stall, every, ...rest }) => {
      const isSlow = {
        first: (_, trip) => trip === 1,
        random: (iteration) => noise(iteration) * every < 1,
        regular: (iteration) => iteration % every === 0,
      }[stall];
      const { truth, trips, cycles } = measure({
        lengthOf: (entry) => Math.max(1, Math.round(length * (1 + spread * (2 * noise(entry) - 1)))),
        cyclesOf: (iteration, trip) => (isSlow(iteration, trip) ? slow : 3),
        ...rest,
      });
      given += Number(trips !== undefined || cycles !== undefined);
      assert.ok(!trips || isNear(trips, truth.trips, 0.15), `${trips} trips for ${truth.trips}`);
      assert.ok(!cycles || isNear(cycles, truth.cycles, 0.2), `${cycles} cycles for ${truth.cycles}`);
    };
    const options = runs(40);
    fc.assert(fc.property(shapes, check), options);
    assert.ok(given > options.numRuns / 3, `${given} were measured`);
  });
});
