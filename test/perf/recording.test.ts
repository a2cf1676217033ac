import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UNKNOWN_TIME } from "../../server/api/outcome";
import { UserError } from "../../server/base/errors";
import { openProfile } from "../../server/measure/runs/openProfile";
import { footerOf } from "../../server/read/perf/footer";
import { readRecording } from "../../server/read/perf/recording";
import { scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import {
  CACHE_MISSES,
  CYCLES,
  exec,
  fork,
  lost,
  mmap,
  record,
  sample,
  syntheticRecording,
  u32,
  u64,
} from "../support/synthetic";
import { codesOf } from "../support/tools";

const file = path.join(scratch(), "synthetic.data");

/** Where each sample lands, as "path+offset", sorted. */
async function read(bytes: Buffer) {
  fs.writeFileSync(file, bytes);
  const seen = [];
  const add = (_event, module, offset, _period, _isExact, samples) =>
    seen.push(...Array(samples).fill([module, offset]));
  const recording = await readRecording(file, { add });
  return {
    ...recording,
    places: seen.map(([module, offset]) => `${recording.modules[module].path}+${offset}`).sort(),
  };
}

async function check(records: Buffer[], expected: string[]) {
  assert.deepEqual((await read(syntheticRecording(records))).places, expected.toSorted());
}

function open(records: Buffer[], events = undefined) {
  fs.writeFileSync(file, syntheticRecording(records, events));
  return openProfile(file);
}

describe("reading synthetic recordings", () => {
  const a = mmap({ start: 1000, size: 100, offset: 4096, path: "/a" });

  it("turns an address into a file offset", () =>
    check([a, sample({ address: 1010 }), sample({ address: 1100 })], ["/a+4106", "[unknown]+0"]));

  it("orders by time, not by place in the file", () =>
    check(
      [
        sample({ address: 1010, time: 9 }),
        mmap({ start: 1000, size: 50, path: "/b", time: 5 }),
        sample({ address: 1010, time: 3 }),
        sample({ address: 1060, time: 9 }),
        a,
      ],
      ["/b+10", "/a+4106", "/a+4156"],
    ));

  it("tells nanoseconds apart after years of uptime", () => {
    const time = 2n ** 60n;
    const maps = [
      mmap({ start: 0, size: 9, path: "/a", time }),
      mmap({ start: 0, size: 9, path: "/b", time: time + 2n }),
    ];
    return check(
      [...maps, sample({ address: 1, time: time + 1n }), sample({ address: 1, time: time + 3n })],
      ["/a+1", "/b+1"],
    );
  });

  it("gives a child its parent's mappings as of the fork, until it execs", () =>
    check(
      [
        ...[
          a,
          fork({ pid: 2, parent: 1, time: 3 }),
          mmap({ start: 1000, size: 100, path: "/b", time: 4 }),
          exec({ pid: 2, time: 8 }),
        ],
        ...[
          sample({ pid: 2, address: 1000, time: 5 }),
          sample({ pid: 1, address: 1000, time: 5 }),
          sample({ pid: 2, address: 1000, time: 9 }),
        ],
      ],
      ["/a+4096", "/b+0", "[unknown]+0"],
    ));

  it("agrees with replaying the records one by one, in any file order", () => {
    const [pid, address] = [fc.integer({ min: 1, max: 3 }), fc.nat(24)];
    const step = fc.oneof(
      {
        arbitrary: fc.record({
          kind: fc.constant("map"),
          pid,
          start: address,
          size: fc.integer({ min: 1, max: 12 }),
        }),
        weight: 3,
      },
      { arbitrary: fc.record({ kind: fc.constant("sample"), pid, address }), weight: 8 },
      fc.record({ kind: fc.constant("fork"), pid, parent: pid }),
      fc.record({ kind: fc.constant("exec"), pid }),
    );
    const property = fc.asyncProperty(
      fc.array(fc.tuple(step, fc.nat()), { minLength: 1, maxLength: 60, size: "max" }),
      async (steps) => {
        const spaces = { 1: [], 2: [], 3: [] };
        const entries = steps.map(([step, order], index) => {
          const fields = { ...step, time: index + 1, path: `/${index}` };
          if (step.kind === "map") spaces[step.pid] = [fields, ...spaces[step.pid]];
          if (step.kind === "fork") spaces[step.pid] = spaces[step.parent];
          if (step.kind === "exec") spaces[step.pid] = [];
          const found = spaces[step.pid].find(
            ({ start, size }) => start <= step.address && step.address < start + size,
          );
          const place = found ? `${found.path}+${step.address - found.start}` : "[unknown]+0";
          return {
            order,
            bytes: { map: mmap, sample, fork, exec }[step.kind](fields),
            places: step.kind === "sample" ? [place] : [],
          };
        });
        entries.sort((a, b) => a.order - b.order);
        await check(
          entries.map(({ bytes }) => bytes),
          entries.flatMap(({ places }) => places),
        );
      },
    );
    return fc.assert(property, runs(300));
  });

  it("counts every sample of a file larger than its buffers, past trace data that spans them", async () => {
    const trace = Buffer.concat([record(71, 0, u64(3_000_000, 0, 0, 0, 0)), Buffer.alloc(3_000_000, 9)]);
    const samples = Array.from({ length: 60_000 }, (_, index) =>
      sample({ address: index % 20_000, period: 3 }),
    );
    const profile = await open([mmap({ start: 0, size: 20_000, path: "/a" }), ...samples, trace, ...samples]);
    assert.deepEqual([profile.total.samples, profile.total.periods], [[120_000], [360_000]]);
    assert.deepEqual(profile.recording.problems, []);
  });

  it("keeps apart the counts of more addresses than it remembers, as they evict each other", () => {
    const scattered = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed: 1, numRuns: 25_000 });
    // Each comes again soon, and some come all the time.
    const addresses = scattered.flatMap((at, index) => [at, scattered[index & ~63], scattered[index % 3000]]);
    return check(
      [mmap({ start: 0, size: 2 ** 31, path: "/a" }), ...addresses.map((address) => sample({ address }))],
      addresses.map((address) => `/a+${address}`),
    );
  });

  it("calls an event precise only if the hardware marked its samples so", async () => {
    const profile = await open(
      [a, sample({ address: 1000, exact: true }), sample({ address: 1000, event: 1 })],
      [CYCLES, CACHE_MISSES],
    );
    assert.deepEqual(
      profile.events.map(({ name, isPrecise }) => [name, isPrecise]),
      [
        ["cycles", true],
        ["cache-misses", false],
      ],
    );
  });

  it("takes cycles as the main event wherever they stand, and weighs shares by period", async () => {
    const b = mmap({ start: 0, size: 9, path: "/b" });
    const light = sample({ address: 1000, event: 1, period: 1 });
    const profile = await open(
      [a, b, sample({ address: 1 }), light, light, sample({ address: 1, event: 1, period: 8 })],
      [CACHE_MISSES, CYCLES],
    );
    assert.equal(profile.mainEvent.name, "cycles");
    assert.deepEqual(
      profile.functions().map(({ module, cost }) => [module.name, cost.shareOf(profile.total, 1)]),
      [
        ["b", 0.8],
        ["a", 0.2],
      ],
    );
  });

  describe("that are damaged", () => {
    const whole = syntheticRecording(
      [
        a,
        fork({ pid: 2, parent: 1, time: 2 }),
        lost(7),
        sample({ address: 1001 }),
        sample({ address: 1002 }),
      ],
      [CYCLES, CACHE_MISSES],
    );

    it("states lost samples", async () =>
      assert.match((await read(whole)).problems[0].message, /^7 samples went missing/));

    it("takes what perf no longer read after a stop for no loss", async () => {
      const closingCount = record(13, 0, u64(900), u32(0, 0), u64(0, 100));
      const codesAfter = async (ending) => {
        const recording = syntheticRecording([a, sample({ address: 1001 }), closingCount]);
        return codesOf(await read(Buffer.concat([recording, footerOf({ time: UNKNOWN_TIME, ending })])));
      };
      assert.deepEqual(await codesAfter({ kind: "exited", status: 0 }), ["lost-samples"]);
      assert.deepEqual(await codesAfter({ kind: "stopped", by: "user" }), []);
    });

    it("gives what is there of a file cut short", async () => {
      const result = await read(whole.subarray(0, -5));
      assert.deepEqual([result.places, codesOf(result)], [["/a+4097"], ["truncated", "lost-samples"]]);
    });

    it("reads on when perf was killed before it wrote the data's size", async () => {
      const result = await read(Buffer.from(whole).fill(0, 48, 56));
      assert.deepEqual([result.places.length, codesOf(result)[0]], [2, "unfinished"]);
    });

    it("never fails but with a message", () =>
      fc.assert(
        fc.asyncProperty(damaged(whole), fc.nat(whole.length * 2), (copy, length) =>
          read(copy().subarray(0, length)).then(
            () => true,
            (error) => assert.ok(error instanceof UserError, error),
          ),
        ),
        runs(500),
      ));
  });
});
