import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { Session } from "../../server/engine/session";
import { openProfile } from "../../server/measure/runs/openProfile";
import { Clock } from "../../server/read/perf/clock";
import { readRecording } from "../../server/read/perf/recording";
import { CounterClock } from "../../server/read/perf/spe/counterClock";
import { SpeRecord } from "../../server/read/perf/spe/record";
import { readUsualRecord, USUAL_REACH } from "../../server/read/perf/spe/usualRecord";
import { topJson } from "../../server/report/json/profile";
import { decode, parseDump } from "../oracle/speDump";
import { scratch, SHARED } from "../support/files";
import { damaged, runs } from "../support/random";
import { kernel, MIDR, speRecording, stretches, timeConversion } from "../support/syntheticSpe";
import { EVENT, packet, speRecord } from "../support/syntheticSpePackets";
import { codesOf, requires } from "../support/tools";

const file = path.join(scratch(), "synthetic.data");
const trace = (...operations) => Buffer.concat(operations.map(speRecord));
const mapped = (pid, name, time = 1) => kernel.mmap({ pid, start: 0x1000, size: 0x1000, path: name, time });
const LOAD = { pc: 0x1004, operation: "load", total: 9, issue: 2, virtual: 0x7000, source: 8 };

const readsAsUsual = (bytes: Buffer) =>
  readUsualRecord(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, new SpeRecord()) > 0;

/** Where each record lands, as "path+offset", and the codes of the problems. */
async function read(records: Buffer[], options = {}) {
  fs.writeFileSync(file, speRecording(records, options));
  const seen = [];
  const recording = await readRecording(file, { add: (_, module, offset) => seen.push([module, offset]) });
  return [seen.map(([module, offset]) => `${recording.modules[module].path}+${offset}`), codesOf(recording)];
}

async function top(records: Buffer[], options = {}) {
  fs.writeFileSync(file, speRecording([mapped(1, "[a]"), ...records], options));
  const profile = await openProfile(file);
  return topJson(new Session(profile).top());
}

describe("published SPE records", () => {
  requires("shared");
  const load = (name) => fs.readFileSync(path.join(SHARED, "spe", name));

  for (const name of ["arm-wperf-b1-ts0", "arm-wperf-b1-ts1", "quipper-2rec"]) {
    it(`${name} decodes as perf's dump says`, () => {
      const records = parseDump(String(load(`${name}.txt`)));
      assert.ok(records.length > 0);
      // Near the end of a piece, records are read packet by packet.
      for (const after of [0, USUAL_REACH].map((size) => Buffer.alloc(size))) {
        const bytes = Buffer.concat([load(`${name}.spe`), after]);
        assert.deepEqual(decode(bytes), { records, broken: 0, unknown: 0 });
        assert.ok(after.length === 0 || readsAsUsual(bytes));
      }
    });
  }

  it("arm-load-with-pa, which is printed with its timestamp first, decodes once that is last", () => {
    const bytes = load("arm-load-with-pa.spe");
    const expected = Object.assign({}, ...parseDump(String(load("arm-load-with-pa.txt"))));
    assert.deepEqual(decode(bytes.subarray(9), bytes.subarray(0, 9)).records, [expected]);
  });
});

describe("decoding synthetic SPE packets", () => {
  const plain = decode(trace(LOAD)).records;

  it("steps over unknown packets, and keeps unknown indexes apart from known ones", () => {
    const unknown = [packet([0x7f], 0x0101010101n), packet([0x22, 0x55], 0x0171)];
    const newer = [packet([0xb4], 1), packet([0x21, 0xb0], 2), packet([0x9e], 3), packet([0x21, 0x98], 4)];
    const extra = Buffer.concat([...unknown, ...newer]);
    assert.deepEqual(decode(trace({ ...LOAD, extra })), { records: plain, broken: 0, unknown: 2 });
  });

  it("takes no tag for part of a data address", () =>
    assert.deepEqual(decode(trace({ ...LOAD, virtual: 0x0b00_0000_0000_7000n })).records, plain));

  it("lets nothing of a broken record into the next", () => {
    const other = trace({ pc: 8, translation: 5, context: 3 });
    for (const wreck of [other.subarray(0, -1), other.subarray(9), Buffer.from(other).fill(5, 14, 16)])
      assert.deepEqual(decode(wreck, trace(LOAD)), { records: plain, broken: 1, unknown: 0 });
  });

  it("decodes any bytes the same, wherever they are split", () => {
    const whole = trace(LOAD, { ...LOAD, extended: true, timestamp: 7, context: 1 }, { pc: 4, padding: 3 });
    const property = fc.property(damaged(whole), fc.array(fc.nat(whole.length)), (copy, cuts) => {
      const [bytes, edges] = [copy(), [0, ...cuts.sort((a, b) => a - b)]];
      const pieces = edges.map((start, index) => bytes.subarray(start, edges[index + 1]));
      assert.deepEqual(decode(...pieces), decode(bytes));
    });
    fc.assert(property, runs(1000));
  });

  it("decodes records in the usual order as it does packet by packet, whole or damaged", () => {
    const [address, cycles] = [fc.bigInt(0n, 2n ** 64n - 1n), fc.nat(0xffff)];
    const often = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const operation = fc.record({
      pc: address,
      level: fc.nat(3),
      operation: fc.constantFrom("other", "load", "store", "branch"),
      events: fc.nat(0x3ff),
      total: often(cycles),
      issue: often(cycles),
      translation: often(cycles),
      virtual: often(address),
      physical: often(fc.nat()),
      target: fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, fc.nat()),
      source: often(fc.nat(0xff)),
      context: often(fc.nat()),
      timestamp: often(address),
      padding: fc.oneof(fc.constant(0), fc.nat(50)),
      isFixedSize: fc.boolean(),
    });
    const traces = fc.array(operation, { minLength: 1 }).map((operations) => trace(...operations));
    let usual = 0;
    const property = fc.property(
      traces.chain((bytes) =>
        fc.oneof(
          fc.constant(() => bytes),
          damaged(bytes),
        ),
      ),
      (copy) => {
        const bytes = Buffer.concat([copy(), Buffer.alloc(USUAL_REACH)]);
        if (readsAsUsual(bytes)) usual++;
        assert.deepEqual(decode(bytes), decode(...Array.from(bytes, (byte) => Buffer.of(byte))));
      },
    );
    fc.assert(property, runs(500));
    assert.ok(usual > 50, `only ${usual} traces began with a usual record`);
  });

  it("converts timestamps to the nanosecond", () => {
    const [ticks, step] = [fc.bigInt(2n ** 33n, 2n ** 55n), fc.bigInt(-(2n ** 32n), 2n ** 33n)];
    const property = fc.property(
      ticks,
      fc.array(step),
      fc.bigInt(1n, 2n ** 31n),
      (first, steps, multiplier) => {
        const [clock, shift, zero] = [new Clock(), 24n, 12345n];
        const counter = new CounterClock({ shift, multiplier, zero }, clock);
        for (const now of steps.map((step) => first + step)) {
          const time = counter.timeOf(Number(now >> 32n), Number(now % 2n ** 32n));
          assert.ok(Math.abs(time - clock.fromNanoseconds(zero + ((now * multiplier) >> shift))) <= 1);
        }
      },
    );
    fc.assert(property, runs(300));
  });
});

describe("reading synthetic SPE recordings", () => {
  const [a, b] = [mapped(1, "/a"), mapped(2, "/b")];
  const at = (...times) => trace(...times.map((timestamp) => ({ pc: 0x1004, timestamp })));

  it("joins a record that two stretches split at any byte, with another CPU's between them", async () => {
    const bytes = trace({ ...LOAD, extended: true, timestamp: 5 }, { pc: 0x1008 });
    for (let cut = 1; cut < bytes.length; cut++) {
      const [first, second] = stretches(bytes, { cuts: [cut] });
      const [places, codes] = await read([a, first, ...stretches(trace({ pc: 0x100c }), { cpu: 1 }), second]);
      assert.deepEqual([places.sort(), codes], [["/a+12", "/a+4", "/a+8"], []], `cut at ${cut}`);
    }
  });

  it("counts every record of a stretch larger than its read buffers", async () => {
    const bytes = Buffer.concat(Array(90_000).fill(trace(LOAD)));
    const { events, functions, problems } = await top(stretches(bytes, { cuts: [1001] }));
    assert.deepEqual([events[0].samples, functions[0].spe.latency.total, problems], [90_000, 810_000, []]);
  });

  it("finds what follows a stretch that the first pass hops over", async () => {
    const long = stretches(Buffer.concat(Array(200_000).fill(trace(LOAD))));
    const [places, codes] = await read([...long, a]);
    assert.deepEqual([new Set(places), places.length, codes], [new Set(["/a+4"]), 200_000, []]);
  });

  it("does not join records across a gap, or across a place where the hardware stopped", async () => {
    const [start, next] = [trace(LOAD).subarray(0, 4), trace({ pc: 0x1008 })];
    const after = (offset) => [a, ...stretches(start), ...stretches(next, { offset })];
    assert.deepEqual(await read(after(64)), [["/a+8"], ["spe-damaged"]]);
    assert.deepEqual(await read([kernel.aux({ size: 4, flags: 5 }), ...after(4)]), [
      ["/a+8"],
      ["spe-truncated", "spe-damaged"],
    ]);
  });

  it("finds the process by the thread that a per-thread buffer names", async () => {
    const buffers = [7, 1].flatMap((tid, buffer) => stretches(trace(LOAD), { cpu: -1, tid, buffer }));
    assert.deepEqual(await read([a, b, ...buffers, kernel.newThread({ pid: 2, tid: 7, time: 2 })]), [
      ["/b+4", "/a+4"],
      [],
    ]);
  });

  it("finds the process by an unprivileged user's switch records, in any file order", async () => {
    const switches = [
      kernel.switchIn({ pid: 2, tid: 7, time: 30 }),
      kernel.switchOut({ pid: 1, time: 20 }),
      kernel.traceStart({ pid: 2, time: 5, cpu: 1 }),
    ];
    assert.deepEqual(
      await read([a, b, ...stretches(at(10, 25, 40)), ...stretches(at(10), { cpu: 1 }), ...switches]),
      [["/a+4", "[unknown]+0", "/b+4", "/b+4"], ["spe-no-process"]],
    );
  });

  it("gives a record the same process among others as on its own, in any order of times", async () => {
    const time = fc.integer({ min: 2, max: 30 });
    const change = fc.record({
      kind: fc.constantFrom("switchIn", "switchOut", "newThread"),
      pid: fc.constantFrom(1, 2),
      time,
    });
    const operation = fc.record({
      pc: fc.constant(0x1004),
      timestamp: fc.option(time, { nil: undefined }),
      context: fc.constantFrom(undefined, 7, 999),
    });
    const property = fc.asyncProperty(
      fc.array(change),
      fc.array(operation, { minLength: 2 }),
      fc.constantFrom(0, -1),
      async (changes, operations, cpu) => {
        const setup = [a, b, ...changes.map(({ kind, ...fields }) => kernel[kind]({ ...fields, tid: 7 }))];
        const placesOf = async (...some) =>
          (await read([...setup, ...stretches(trace(...some), { cpu, tid: 7 })]))[0];
        const alone = [];
        for (const each of operations) alone.push(...(await placesOf(each)));
        assert.deepEqual(await placesOf(...operations), alone);
      },
    );
    await fc.assert(property, runs(50));
  });

  it("follows a thread id that passes from one process to another", async () => {
    const births = [
      kernel.newThread({ pid: 2, tid: 7, time: 20 }),
      kernel.newThread({ pid: 1, tid: 7, time: 5 }),
    ];
    const bytes = trace(...[10, 30].map((timestamp) => ({ pc: 0x1004, context: 7, timestamp })));
    assert.deepEqual(await read([a, b, ...births, ...stretches(bytes)]), [["/a+4", "/b+4"], []]);
  });

  it("falls back on switch records where context packets hold ids from outside a container", async () => {
    const bytes = trace({ pc: 0x1004, context: 999, timestamp: 9 });
    assert.deepEqual(await read([a, b, kernel.switchIn({ pid: 2, time: 5 }), ...stretches(bytes)]), [
      ["/b+4"],
      [],
    ]);
  });

  it("gives records that name nobody to the only process, but does not guess between two", async () => {
    const buffer = stretches(trace(LOAD), { tid: 1 });
    assert.deepEqual(await read([a, ...buffer], { clock: null }), [["/a+4"], []]);
    assert.deepEqual(await read([a, b, ...buffer]), [["[unknown]+0"], ["spe-no-process"]]);
  });

  it("uses the mapping of the record's time, across a wrap of a short counter", async () => {
    const reference = 2n ** 56n - 10n;
    const clock = timeConversion({ zero: 100n - reference, reference, mask: 2n ** 56n - 1n });
    const records = [a, mapped(1, "/b", 112), ...stretches(at(reference + 1n, 1, 3))];
    assert.deepEqual(await read(records, { clock }), [["/a+4", "/a+4", "/b+4"], []]);
  });

  it("puts records from EL1 and EL2 in the kernel, with no need for a process", async () => {
    const start = 0xffff_8000_0800_0000n;
    const text = kernel.mmap({ pid: -1, start, size: 0x1000, path: "[kernel.kallsyms]_text" }).fill(1, 4, 5);
    const bytes = trace({ pc: start + 8n, level: 1 }, { pc: start + 8n, level: 2 });
    assert.deepEqual(await read([a, b, text, ...stretches(bytes)]), [
      Array(2).fill(`[kernel.kallsyms]+${BigInt.asIntN(64, start + 8n)}`),
      [],
    ]);
  });

  it("takes rates out of accesses, and means over the records that have the counter", async () => {
    const bytes = trace(
      { ...LOAD, events: EVENT.l1Access | EVENT.l1Miss, total: 100, translation: 6 },
      ...Array(3).fill({ ...LOAD, events: EVENT.l1Access, total: 4 }),
      { pc: 0x1008, operation: "branch", events: EVENT.mispredict, total: 8, issue: 7 },
      { pc: 0x1008, operation: "branch" },
    );
    assert.deepEqual((await top(stretches(bytes))).functions[0].speRatios, {
      "l1-miss-rate": 0.25,
      "mispredict-rate": 0.5,
      "mean-latency": 24,
      "mean-issue": 3,
      "mean-execution": 21,
      "mean-translation": 6,
    });
  });

  it("adds up each latency over the records that have its counters, whichever those are", async () => {
    const cycles = fc.option(fc.nat(300), { nil: undefined });
    const operation = fc.record({ pc: fc.constant(0x1004), total: cycles, issue: cycles });
    const property = fc.asyncProperty(fc.array(operation, { minLength: 1 }), async (operations) => {
      fs.writeFileSync(file, speRecording([mapped(1, "[a]"), ...stretches(trace(...operations))]));
      const { spe } = (await openProfile(file)).total;
      const expected = {
        total: operations.map(({ total }) => total),
        issue: operations.map(({ issue }) => issue),
        execution: operations.map(({ total, issue }) => Math.max(0, total - issue)),
      };
      for (const [kind, all] of Object.entries(expected)) {
        const known = all.filter(Number.isFinite);
        assert.deepEqual(spe.latency(kind), {
          amount: known.reduce((a, b) => a + b, 0),
          records: known.length,
        });
      }
    });
    await fc.assert(property, runs(100));
  });

  it("names the data sources of loads, by each CPU's kind of core", async () => {
    const bytes = trace(LOAD, { ...LOAD, source: 14 }, { ...LOAD, operation: "store", source: 0 });
    const sourcesOn = async (cpu, options) => {
      const result = await top(stretches(bytes, { cpu, buffer: 0, tid: 1 }), options);
      return [result.functions[0].spe.sources, codesOf(result)];
    };
    const [named, unnamed] = [
      [{ l2: 1, dram: 1 }, []],
      [{ unnamed: 2 }, ["spe-unnamed-sources"]],
    ];
    for (const midr of [MIDR.fixedN1, MIDR.v1, MIDR.v2, MIDR.v3])
      assert.deepEqual(await sourcesOn(0, { midr }), named);
    assert.deepEqual(await sourcesOn(0, { midr: MIDR.ampereOne }), unnamed);
    const midrs = [MIDR.ampereOne, MIDR.v2];
    assert.deepEqual(await sourcesOn(0, { midrs }), unnamed);
    assert.deepEqual(await sourcesOn(1, { midrs }), named);
    assert.deepEqual(await sourcesOn(-1, { midrs }), unnamed);
  });

  const slow = (...totals) => stretches(trace(...totals.map((total) => ({ ...LOAD, total }))));
  for (const [records, options, code, message] of [
    [[kernel.aux({ flags: 8 }), kernel.aux({ flags: 0 })], {}, "spe-collisions", /in 1 of 2 buffers/],
    [[kernel.aux({ flags: 1 })], {}, "spe-truncated", /in 1 of 1 buffer,/],
    [slow(4095, 4095), {}, "spe-saturated", /4,095 cycles in 2 SPE records/],
    [slow(4095, 4095, 65535), {}, "spe-saturated", /65,535 cycles in 1 SPE record,/],
    [[], { filters: 6 }, "spe-filtered", /only loads and stores, so its shares/],
    [
      [],
      { filters: 2, minLatency: 30 },
      "spe-filtered",
      /loads that took at least 30 cycles.*not miss rates/,
    ],
    [[], { eventFilter: 8 }, "spe-filtered", /event filter.*not miss rates/],
    [[], { midr: MIDR.n1 }, "spe-erratum", /1694299/],
  ]) {
    it(`reports ${code}: ${message.source}`, async () => {
      const result = await top([...records, ...stretches(trace(LOAD), { cpu: 1 })], options);
      assert.deepEqual(codesOf(result), [code]);
      assert.match(result.problems[0].message, message);
    });
  }

  it("gives what is there of a file that is cut short within a stretch", async () => {
    const bytes = speRecording([a, ...stretches(trace(LOAD, LOAD))]);
    fs.writeFileSync(file, bytes.subarray(0, bytes.lastIndexOf(trace(LOAD)) + 12));
    const { total, recording } = await openProfile(file);
    assert.deepEqual([total.sampleCount, codesOf(recording).slice(0, 2)], [1, ["truncated", "spe-damaged"]]);
  });

  it("never fails on damage but with a message", () => {
    const bytes = trace({ ...LOAD, timestamp: 9 }, { ...LOAD, context: 2, extended: true });
    const whole = speRecording(
      [a, b, kernel.switchIn({ pid: 1 }), kernel.aux({ flags: 1 }), ...stretches(bytes, { cuts: [13] })],
      { midrs: [MIDR.v2], cycles: true },
    );
    const property = fc.asyncProperty(damaged(whole), async (copy) => {
      fs.writeFileSync(file, copy());
      await openProfile(file).catch((error) => assert.ok(error instanceof UserError, error));
    });
    return fc.assert(property, runs(350));
  });
});
