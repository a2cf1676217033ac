// Memory samples as PEBS and IBS give them. But for one public recording, they are synthetic.

import assert from "node:assert/strict";
import path from "node:path";
import fc from "fast-check";
import { Session } from "../../server/engine/session";
import { openProfile } from "../../server/measure/runs/openProfile";
import { topJson } from "../../server/report/json/profile";
import { scratch, SHARED } from "../support/files";
import { runs } from "../support/random";
import { mmap, sample, syntheticRecording, u32, u64 } from "../support/synthetic";
import { requires, run, sum } from "../support/tools";

const FIELD = { callChain: 1 << 5, raw: 1 << 10, branches: 1 << 11, registers: 1 << 12, stack: 1 << 13 };
const [WEIGHT, WEIGHT_PARTS, DATA_SOURCE] = [1 << 14, 1 << 24, 1 << 15];
const [LOAD, STORE] = [2n, 4n];
const level = (bits) => BigInt(bits) << 5n;
const number = (value) => BigInt(value) << 33n;
const [HIT, MISS, HITM, REMOTE] = [level(2), level(4), 0x10n << 19n, 1n << 37n];
const [TLB_HIT, TLB_MISS] = [0x1an << 26n, 0x14n << 26n];

function write(event, rests: Buffer[][]) {
  const records = [
    mmap({ start: 0x1000, size: 0x1000, path: "/no/program" }),
    ...rests.map((rest) => sample({ address: 0x1010, exact: true, rest })),
  ];
  return path.join(
    scratch({ "perf.data": syntheticRecording(records, [{ type: 4, config: 0x1cd, ...event }]) }),
    "perf.data",
  );
}

async function rowsOf(file: string) {
  const profile = await openProfile(file);
  return topJson(new Session(profile).top()).functions;
}

describe("memory samples", () => {
  const SOURCES = [
    ["an L1 hit", LOAD | HIT | level(0x8) | TLB_HIT, "l1", [0, 0, 0]],
    ["a line on its way", LOAD | HIT | level(0x10), "fillBuffer", [1, 0, 0]],
    ["an L2 hit by number alone", LOAD | number(2), "l2", [1, 0, 0]],
    ["an L3 hit", LOAD | HIT | level(0x40) | number(3), "systemCache", [1, 0, 0]],
    ["a line that a peer had changed", LOAD | HIT | level(0x40) | HITM, "peer", [1, 0, 0]],
    ["DRAM after a page walk", LOAD | HIT | level(0x80) | TLB_MISS, "dram", [1, 1, 1]],
    ["another socket's DRAM", LOAD | HIT | number(13) | REMOTE, "remote", [1, 1, 0]],
    [
      "another complex of the same chip",
      LOAD | HIT | number(11) | REMOTE | (1n << 43n),
      "peerCluster",
      [1, 1, 0],
    ],
    ["an L3 miss of no known source", LOAD | MISS | level(0x40) | number(3), "unnamed", [1, 1, 0]],
    ["a store that missed L1", STORE | MISS | level(0x8), undefined, [1, 0, 0]],
  ] as const;
  for (const [what, word, source, misses] of SOURCES) {
    it(`reads ${what}`, async () => {
      const [{ spe }] = await rowsOf(write({ moreFields: WEIGHT | DATA_SOURCE }, [[u64(70, word)]]));
      assert.deepEqual([spe.l1Miss, spe.llcMiss, spe.tlbMiss], misses);
      assert.deepEqual([spe.latency.total, spe.sources], [70, source ? { [source]: 1 } : {}]);
    });
  }

  it("offers no miss views where the data source is empty, as with perf record -d", async () => {
    const [row] = await rowsOf(write({ moreFields: DATA_SOURCE }, [[u64(0x5080021)]]));
    assert.equal(row.spe, undefined);
  });

  describe("against perf", () => {
    requires("perf", "shared");
    const perfWeights = (file) =>
      run("perf", ["script", "-f", "-i", file, "-F", "weight"]).trim().split(/\s+/).map(Number);

    it("finds the weight behind any fields of variable length", async () => {
      const layout = fc.record({
        fields: fc.subarray(Object.keys(FIELD)),
        count: fc.nat(3),
        hasIndex: fc.boolean(),
        isSplit: fc.boolean(),
      });
      const property = fc.asyncProperty(layout, async ({ fields, count, hasIndex, isSplit }) => {
        const words = (length) => Array(length).fill(0x1010);
        const bytes = {
          callChain: u64(count, ...words(count)),
          raw: Buffer.concat([u32(4 + 8 * count, 7), u64(...words(count))]),
          branches: u64(count, ...words(Number(hasIndex) + 3 * count)),
          registers: count ? u64(2, ...words(3)) : u64(0),
          stack: count ? u64(8 * count, ...words(count), 8) : u64(0),
        };
        const moreFields =
          sum(fields.map((name) => FIELD[name])) | DATA_SOURCE | (isSplit ? WEIGHT_PARTS : WEIGHT);
        const rest = [
          ...fields.map((name) => bytes[name]),
          u32(321, isSplit ? 99 : 0),
          u64(LOAD | number(2)),
        ];
        const file = write({ moreFields, tail: [0, 0, hasIndex ? 1 << 17 : 0, 0b1011] }, [rest, rest]);
        const [{ spe }] = await rowsOf(file);
        assert.deepEqual([spe.latency.total, spe.sources], [sum(perfWeights(file)), { l2: 2 }]);
      });
      await fc.assert(property, runs(25));
    });

    it("agrees on a real PEBS recording", async () => {
      const file = path.join(SHARED, "recordings/quipper/perf.data.weight_struct");
      const rows = await rowsOf(file);
      const levels = run("perf", ["script", "-f", "-i", file, "-F", "data_src"]).trim().split("\n");
      assert.equal(sum(rows.map(({ spe }) => spe.latency.total)), sum(perfWeights(file)));
      for (const [source, pattern] of Object.entries({
        l1: /LVL L1 /,
        l2: /LVL L2 /,
        fillBuffer: /LVL LFB/,
        systemCache: /LVL L3 .*hit\|SNP (?!HitM)/,
      }))
        assert.equal(
          sum(rows.map(({ spe }) => spe.sources[source] ?? 0)),
          levels.filter((line) => pattern.test(line)).length,
          source,
        );
    });
  });
});
