// The loops that count repeats must give just what reading each sample or record on its own gives.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { SiteCounter } from "../../server/profile/siteCounter";
import { readRecording } from "../../server/read/perf/recording";
import { SpeReader } from "../../server/read/perf/spe/reader";
import { ROOT, scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { CACHE_MISSES, CYCLES, mmap, sample, syntheticRecording, u64 } from "../support/synthetic";
import { kernel, speRecording, stretches } from "../support/syntheticSpe";
import { EVENT, speRecord } from "../support/syntheticSpePackets";
import { CLI, run } from "../support/tools";

const FOLDER = path.join(ROOT, "server/read/perf/repeats");
const file = path.join(scratch(), "synthetic.data");
const [pid, time] = [fc.constantFrom(1, 2), fc.integer({ min: 2, max: 30 })];
const mapping = fc.record({ pid, time, path: fc.constantFrom("/c", "/d") });
const FIRST_MAPPINGS = [1, 2].map((pid) => ({ pid, time: 1, path: `/${pid}` }));
const RANGE = { start: 0x1000, size: 0x1000 };
const SETUPS = [
  {},
  { choice: { threads: ["2"] } },
  { choice: { time: { from: 5e-9, to: 15e-9 } } },
  { clock: null },
  // A core whose data source codes are not known.
  { midr: 0x481fd010 },
];

/** `calls` is how often the sink was called. */
async function countsIn(reading, more = {}) {
  const counter = Object.assign(new SiteCounter(), more);
  const add = counter.add.bind(counter);
  let calls = 0;
  counter.add = (...values) => (calls++, add(...values));
  const { threads, problems, activeSeconds } = await readRecording(file, counter, {}, reading);
  const tallies = {};
  counter.tallies.forEach((module, offset, tally) => (tallies[`${module}+${offset}`] = tally.counts()));
  const byThread = threads.toSorted((a, b) => a.tid - b.tid || a.pid - b.pid);
  const { exactSamples } = counter;
  return { calls, costs: counter.costs(32, []), exactSamples, tallies, byThread, problems, activeSeconds };
}

describe("the loops over repeats", () => {
  it("were built from today's sources", () => {
    for (const name of ["samples", "spe"]) {
      const sources = ["loop.h", `${name}.c`].map((each) => fs.readFileSync(path.join(FOLDER, each)));
      const digest = createHash("sha256").update(Buffer.concat(sources)).digest("hex");
      const built = fs.readFileSync(path.join(FOLDER, `${name}.wasm`));
      assert.ok(built.includes(digest), "Run scripts/build-repeats.sh.");
    }
  });

  it("are done without where addresses are too few for them", () => {
    const samples = Array(1000).fill(sample({ address: 0x1004 }));
    fs.writeFileSync(file, syntheticRecording([mmap({ ...FIRST_MAPPINGS[0], ...RANGE }), ...samples]));
    const limited = [
      "-c",
      'ulimit -v 4000000; exec "$@"',
      "sh",
      process.execPath,
      CLI,
      "top",
      file,
      "--json",
    ];
    assert.equal(JSON.parse(run("sh", limited)).events[0].samples, 1000);
  });

  it("count synthetic samples as if each were read alone, with chains of any length, whole or damaged", async () => {
    const taken = fc.record({
      ...{ pid, event: fc.constantFrom(0, 1), exact: fc.constantFrom(true, true, true, false) },
      time: fc.oneof({ arbitrary: time, weight: 9 }, fc.constantFrom(0, 2 ** 23, 2 ** 33)),
      address: fc.constantFrom(0x1004, 0x1008, 0x9000),
      period: fc.constantFrom(1, 1, 7, 2 ** 31, 2 ** 32 + 5),
      // The last is shorter than it says.
      rest: fc.constantFrom([u64(0)], [u64(1, 0x1010)], [u64(2, 0x1010, 0x1020)], [u64(2, 0x1010)]),
    });
    const events = [CYCLES, CACHE_MISSES].map((event) => ({ ...event, moreFields: 1 << 5 }));
    let spared = 0;
    const property = fc.asyncProperty(
      fc.array(mapping, { maxLength: 3 }),
      fc.array(taken, { minLength: 200, maxLength: 300 }).chain(wholeOrDamaged(sample)),
      fc.constantFrom({}, { threads: ["2"] }),
      async (mappings, samples, choice) => {
        const setup = [...FIRST_MAPPINGS, ...mappings].map((each) => mmap({ ...each, ...RANGE }));
        fs.writeFileSync(file, syntheticRecording([...setup, samples()], events));
        const reading = { choice, skipsStacks: true };
        // A sink that wants each sample's time is given no repeats.
        const [alone, summed] = [await countsIn(reading, { addTimed() {} }), await countsIn(reading)];
        assert.deepEqual({ ...summed, calls: 0 }, { ...alone, calls: 0 });
        spared += alone.calls - summed.calls;
      },
    );
    await fc.assert(property, { ...runs(40), endOnFailure: true });
    assert.ok(spared > 0);
  });

  it("count synthetic SPE records as if each were read alone, whole or damaged", async () => {
    const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 8 });
    const latency = fc.oneof({ arbitrary: fc.nat(20), weight: 9 }, fc.constantFrom(300, 4094, 4095, 5000));
    const operation = fc.record({
      pc: fc.constantFrom(0x1004, 0x1004, 0x1008, 0x9000, -0x7000),
      level: fc.constantFrom(0, 0, 0, 1),
      operation: fc.constantFrom("load", "load", "store", "branch", "other"),
      events: fc.constantFrom(EVENT.retired, EVENT.l1Access | EVENT.llcMiss, EVENT.mispredict),
      ...{ issue: maybe(latency), total: maybe(latency), translation: maybe(fc.nat(3)) },
      ...{ virtual: maybe(fc.constant(0x7000)), physical: maybe(fc.constant(0x8000)) },
      source: maybe(fc.constantFrom(0, 8, 14, 99)),
      timestamp: maybe(time),
      context: fc.constantFrom(undefined, undefined, undefined, 1, 2),
      isFixedSize: fc.boolean(),
    });
    const { takeRun } = SpeReader.prototype;
    let spared = 0;
    const property = fc.asyncProperty(
      fc.array(mapping, { maxLength: 3 }),
      fc.array(operation, { minLength: 200, maxLength: 300 }).chain(wholeOrDamaged(speRecord)),
      fc.constantFrom(...SETUPS),
      async (mappings, trace, { choice, ...machine }) => {
        const setup = [...FIRST_MAPPINGS, ...mappings].map((each) => kernel.mmap({ ...each, ...RANGE }));
        const switches = [1, 2].map((pid) => kernel.switchIn({ pid, time: 10 * pid }));
        const ends = [1, 31].map((time) => kernel.cycles({ pid: 1, address: 0x1004, time }));
        const parts = stretches(trace(), { cuts: [5000] });
        fs.writeFileSync(
          file,
          speRecording([...setup, ...ends, ...switches, ...parts], { ...machine, cycles: true }),
        );
        const summed = await countsIn({ choice });
        SpeReader.prototype.takeRun = (_, start) => start;
        const alone = await countsIn({ choice }).finally(() => (SpeReader.prototype.takeRun = takeRun));
        assert.deepEqual({ ...summed, calls: 0 }, { ...alone, calls: 0 });
        spared += alone.calls - summed.calls;
      },
    );
    await fc.assert(property, { ...runs(40), endOnFailure: true });
    assert.ok(spared > 0);
  });
});

/** Each record comes three times, so that there are repeats. */
function wholeOrDamaged(write) {
  return (items) => {
    const bytes = Buffer.concat([...items, ...items, ...items].map(write));
    return fc.oneof(
      fc.constant(() => bytes),
      damaged(bytes),
    );
  };
}
