import assert from "node:assert/strict";
import fc from "fast-check";
import { histogramOf, spreadOf } from "../../server/measure/calls/figures";
import { familyOf, pairCalls } from "../../server/measure/calls/pairing";
import { runs } from "../support/random";
import { sum } from "../support/tools";

const [ENTRY, EXIT, SWITCH] = [0, 1, 2];
const ANY = { loopsAtEntry: false, isOurs: () => true };

/** Each hit is [kind, time, thread, position], and then its cycles and its goroutine where it has those. */
function traceOf(hits, gaps = []) {
  const column = (index) => hits.map((hit) => hit[index]);
  const [kinds, times, threads, positions, cycles] = [0, 1, 2, 3, 4].map(column);
  const stacks = hits.map((hit) => hit[5] ?? hit[2]);
  return {
    kinds,
    times,
    threads,
    positions,
    returnAddresses: hits.map(() => 0),
    stacks,
    cycles: cycles.filter((count) => count !== undefined),
    processes: hits.map(() => 1),
    gaps: new Set(gaps),
  };
}

describe("pairing calls", () => {
  it("finds every call of any threads, recursion and escapes, in whatever order CPUs wrote them", () => {
    const { call } = fc.letrec((tie) => ({
      call: fc.record({
        work: fc.integer({ min: 1, max: 99 }),
        escapes: fc.boolean(),
        inner: fc.oneof({ maxDepth: 4 }, fc.constant([]), fc.array(tie("call"), { maxLength: 3 })),
      }),
    }));
    const check = (threads, order) => {
      const [hits, expected] = [[], []];
      for (const [thread, calls] of threads.entries()) {
        let time = 0;
        const play = ({ work, escapes, inner }, depth) => {
          const start = ++time;
          hits.push([ENTRY, start, thread, -depth]);
          for (const call of inner) play(call, depth + 1);
          time += work;
          if (escapes) return;
          hits.push([EXIT, time, thread, -depth]);
          expected.push([thread, time - start, depth].join());
        };
        for (const call of calls) play(call, 1);
      }
      const found = pairCalls(
        traceOf(hits.toSorted((a, b) => ((a[1] * order) % 7) - ((b[1] * order) % 7))),
        ANY,
      );
      assert.deepEqual(
        found.costs.map((cost, index) => [found.threads[index], cost, found.depths[index]].join()).sort(),
        expected.sort(),
      );
      assert.equal(found.strays, 0);
    };
    fc.assert(
      fc.property(fc.array(fc.array(call, { maxLength: 4 }), { maxLength: 3 }), fc.nat(6), check),
      runs(200),
    );
  });

  it("gives a thread only its own cycles", () => {
    const hits = [
      [ENTRY, 1, 7, 0, 5],
      [SWITCH, 2, 7, 0, 100],
      [ENTRY, 3, 8, 0, 9000],
      [EXIT, 4, 8, 0, 40],
      [SWITCH, 5, 8, 0, 9000],
      [EXIT, 6, 7, 0, 11],
    ];
    assert.deepEqual(pairCalls(traceOf(hits), ANY).costs, [40, 111]);
  });

  it("follows a goroutine to another thread in time, but not in cycles", () => {
    const moved = (cycles) =>
      pairCalls(
        traceOf([
          [ENTRY, 1, 7, 0, cycles, 99],
          [EXIT, 5, 8, 0, cycles, 99],
        ]),
        ANY,
      ).costs;
    assert.deepEqual([moved(undefined), moved(3)], [[4], []]);
  });

  it("never joins an entry to a return across lost events", () => {
    const hits = [
      [ENTRY, 1, 7, 0],
      [EXIT, 900, 7, 0],
      [ENTRY, 901, 7, 0],
      [EXIT, 903, 7, 0],
    ];
    assert.deepEqual(pairCalls(traceOf(hits, [1]), ANY).costs, [2]);
  });

  it("takes a loop at the entry for one call", () => {
    const { costs, entered, innerHits } = pairCalls(
      traceOf([
        [ENTRY, 1, 7, 0],
        [ENTRY, 2, 7, 0],
        [EXIT, 9, 7, 0],
      ]),
      { ...ANY, loopsAtEntry: true },
    );
    assert.deepEqual([costs, entered, innerHits], [[8], 1, [1]]);
  });

  it("knows a process's descendants", () => {
    assert.deepEqual(
      [1, 2, 3, 4, 5].filter(
        familyOf(
          2,
          new Map([
            [4, 3],
            [3, 2],
            [2, 1],
            [5, 1],
          ]),
        ),
      ),
      [2, 3, 4],
    );
  });
});

describe("the figures of calls", () => {
  it("are the usual ones", () => {
    const costs = Array.from({ length: 100 }, (_, index) => 100 - index);
    assert.deepEqual(spreadOf(costs), {
      calls: 100,
      min: 1,
      median: 50.5,
      mean: 50.5,
      p90: 90,
      p99: 99,
      max: 100,
    });
  });

  it("put each call in the one bucket that holds its cost", () => {
    const check = (costs) => {
      const buckets = histogramOf(costs, spreadOf(costs));
      assert.equal(sum(buckets.map(({ calls }) => calls)), costs.length);
      for (const { from, to, calls } of buckets)
        assert.deepEqual(
          [from < to, calls],
          [true, costs.filter((cost) => from <= cost && cost < to).length],
        );
    };
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.nat(20), fc.nat()), { minLength: 1, size: "large" }), check),
      runs(200),
    );
  });
});
