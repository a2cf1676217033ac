import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { analyzeFunction } from "../../server/engine/open/analyzedFunction";
import { openProfile } from "../../server/measure/runs/openProfile";
import { annotate } from "../../server/profile/annotation";
import { Placements } from "../../server/read/locate/runtime/jit/placements";
import { tally } from "../oracle/compare";
import { scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { exec, fork, mmap, sample, syntheticRecording } from "../support/synthetic";
import { codesOf, run, sum } from "../support/tools";
import { jitdump, lines, load, move, onMonotonicClock, PID as pid } from "./jitFiles";

const [DUMP, MAP] = [`jit-${pid}.dump`, `perf-${pid}.map`];
const AT = 0x7f00_0000_1000;
/** `dec ecx; jne $-2; ret`, and `nop; inc rax; ret`. */
const [LOOP, STEP] = ["ffc975fcc3", "9048ffc0c3"].map((hex) => Buffer.from(hex, "hex"));
const at = (time, offset = 0, process = pid) => sample({ pid: process, time, address: AT + offset });
const anonymous = (time, process = pid) =>
  mmap({ pid: process, time, start: AT, size: 0x1000, path: "//anon" });

/** A synthetic recording, with `files` beside it. */
function recordingWith(files, records: Buffer[], { isMonotonic = true, dumpPath = `/gone/${DUMP}` } = {}) {
  const marker = mmap({ pid, time: 3, start: 0x1000, size: 0x1000, path: dumpPath });
  const bytes = syntheticRecording([exec({ pid, time: 2 }), marker, anonymous(4), ...records]);
  return path.join(
    scratch({ ...files, "perf.data": isMonotonic ? onMonotonicClock(bytes) : bytes }),
    "perf.data",
  );
}

async function summary(recording: string, options = {}) {
  const profile = await openProfile(recording, options);
  const counts = tally(
    profile.functions(),
    ({ name, module }) => name ?? module.name,
    ({ cost }) => cost.sampleCount,
  );
  profile.close();
  return { counts, codes: codesOf(profile), text: profile.problems.map(({ message }) => message).join("\n") };
}

async function listing(recording: string, name: string) {
  const profile = await openProfile(recording);
  const { instructions } = await annotate(
    profile,
    profile.functions().find((entry) => entry.name === name),
  );
  profile.close();
  return instructions.map(({ address, mnemonic, cost, frames }) =>
    [address - AT, mnemonic, cost.sampleCount, ...frames.map(({ file, line }) => `${file}:${line}`)].join(
      " ",
    ),
  );
}

const REUSED = jitdump([
  lines(AT, [
    [AT, 7, "a.js"],
    [AT + 4, 9, Buffer.of(0xff)],
  ]),
  load({ time: 10, address: AT, name: "first", code: LOOP }),
  move({ time: 20, from: AT, to: AT + 0x100, size: 5, index: 10 }),
  load({ time: 30, address: AT, name: "second", code: STEP }),
]);
const OVER_TIME = [
  at(35, 1),
  at(5),
  at(15, 2),
  at(25),
  at(25, 0x102),
  at(36, 0x104),
  anonymous(40),
  at(45, 1),
];

describe("synthetic jitdumps", () => {
  it("follow loads and moves by time, through a later mapping of the same memory", async () => {
    const recording = recordingWith({ [DUMP]: REUSED }, OVER_TIME);
    assert.deepEqual((await summary(recording)).counts, { first: 3, second: 2, "[anonymous]": 2 });
    assert.deepEqual(await listing(recording, "first"), [
      "0 dec 0 a.js:7",
      "2 jne 2 a.js:7",
      "4 ret 1 a.js:9",
    ]);
    assert.deepEqual(await listing(recording, "second"), ["0 nop 0", "1 inc 2", "4 ret 0"]);
  });

  it("name only the addresses that were used once, if the clocks differ", async () => {
    const { counts, text } = await summary(
      recordingWith({ [DUMP]: REUSED }, OVER_TIME, { isMonotonic: false }),
    );
    assert.deepEqual(counts, { first: 2, "[anonymous]": 5 });
    assert.match(text, /perf record -k mono/);
  });

  it("give a child the code that its parent had at the fork, and another process none", async () => {
    const records = [
      fork({ pid: 7, parent: pid, time: 15 }),
      at(35, 0, 7),
      at(35),
      anonymous(4, 8),
      at(35, 0, 8),
    ];
    const { counts } = await summary(recordingWith({ [DUMP]: REUSED }, records));
    assert.deepEqual(counts, { first: 1, second: 1, "[anonymous]": 1 });
  });

  it("are refused if they are older than the process", async () => {
    const dump = jitdump([load({ time: 1, address: AT, name: "old", code: LOOP })]);
    const { counts, text } = await summary(recordingWith({ [DUMP]: dump }, [at(5)]));
    assert.deepEqual(counts, { "[anonymous]": 1 });
    assert.match(text, /older than the process/);
  });

  it("are refused, with the reason, if they are another process's or end in the header", async () => {
    const foreign = jitdump([load({ time: 10, address: AT, name: "other", code: LOOP })], { pid: 77 });
    for (const [dump, reason] of [
      [foreign, /another process, 77/],
      [REUSED.subarray(0, 20), /cut short/],
    ] as const) {
      const { counts, text } = await summary(recordingWith({ [DUMP]: dump }, [at(15)]));
      assert.deepEqual(counts, { "[anonymous]": 1 });
      assert.match(text, reason);
      assert.doesNotMatch(text, /beside the recording/);
    }
  });

  it("give what comes before a cut", async () => {
    const { counts, codes } = await summary(recordingWith({ [DUMP]: REUSED.subarray(0, -3) }, [at(15)]));
    assert.deepEqual([counts, codes], [{ first: 1 }, ["damaged-jit-file"]]);
  });

  it("recover the script names that Node.js 20 spoils, and undo V8's shift of lines", async () => {
    const [script, name] = ["/app/lib/numbers/sum.js", "JS:*sum /app/lib/numbers/sum.js:1:1"];
    const spoiled = Buffer.from(script).fill("19d051230000000038043db96cda1122", 0, 16, "hex");
    const rows = lines(AT, [
      [AT + 0x40, 1, spoiled],
      [AT + 0x42, 8, "node:path"],
      [AT + 0x44, 2, spoiled],
    ]);
    const dump = jitdump([rows, load({ time: 10, address: AT, name, code: LOOP })], { padding: 0xdeadbeef });
    assert.deepEqual(await listing(recordingWith({ [DUMP]: dump }, [at(15)]), name), [
      `0 dec 1 ${script}:1`,
      "2 jne 0 node:path:8",
      `4 ret 0 ${script}:2`,
    ]);
  });

  it("do not block on a pipe or a device", async () => {
    const folder = scratch();
    run("mkfifo", [path.join(folder, DUMP)]);
    const recording = recordingWith({}, [at(15)], { dumpPath: path.join(folder, DUMP) });
    fs.symlinkSync("/dev/zero", path.join(path.dirname(recording), MAP));
    assert.deepEqual((await summary(recording)).codes, ["jit-code-unnamed"]);
  });
});

describe("synthetic perf maps", () => {
  const line = (offset, size, name) => `${(AT + offset).toString(16)} ${size.toString(16)} ${name}\n`;

  it("are found under a supplied folder, and say that they cannot be confirmed", async () => {
    const folder = scratch({ [`deep/${MAP}`]: `${line(0, 16, "a b::c")}0x${line(16, 16, "next")}` });
    fs.utimesSync(path.join(folder, "deep", MAP), 1000, 1000);
    const { counts, codes } = await summary(recordingWith({}, [at(5, 15), at(5, 16), at(5, 32)]), {
      binaryPaths: [folder],
    });
    assert.deepEqual(counts, { "a b::c": 1, next: 1, "[anonymous]": 1 });
    assert.deepEqual(codes, ["jit-code-unnamed", "unverified-jit-file"]);
  });

  it("give a reused address to none of its functions alone", async () => {
    const { counts, codes } = await summary(
      recordingWith({ [MAP]: line(0, 32, "old") + line(8, 8, "new") }, [at(5), at(5, 8), at(5, 20)]),
    );
    assert.deepEqual(counts, { old: 2, "new or old": 1 });
    assert.ok(codes.includes("jit-address-reused"));
  });

  it("stop at overlaps that would take quadratic memory", async () => {
    const nested = Array.from({ length: 20_000 }, (_, index) => line(index, 2 ** 20, `f${index}`)).join("");
    assert.match((await summary(recordingWith({ [MAP]: nested }, [at(5)]))).text, /overlap far more/);
  });
});

describe("JIT files under fuzzing", () => {
  it("find the same placement as a search of them all", () => {
    const placements = fc.array(fc.tuple(fc.nat(30), fc.integer({ min: 1, max: 9 })), { size: "medium" });
    const property = fc.property(placements, fc.nat(40), fc.nat(40), (spans, address, time) => {
      const all = spans.map(([start, size], time) => ({ start, end: start + size, time, code: time }));
      const search = (address, time) =>
        all.findLast((one) => one.start <= address && address < one.end && one.time <= time);
      const valid = { start: 0, end: 50, from: 0, until: 50 };
      assert.equal(new Placements(all).at(address, time, valid), search(address, time));
      for (const corner of [valid.start, valid.end - 1])
        for (const moment of [valid.from, valid.until - 1])
          assert.equal(search(corner, moment), search(address, time));
    });
    fc.assert(property, runs(300));
  });

  const map = Buffer.from(
    `${AT.toString(16)} 20 JS:*one a.js:1:1\n${(AT + 0x100).toString(16)} 8 py::two:/b.py\n`,
  );
  for (const [name, bytes] of [
    [DUMP, REUSED],
    [MAP, map],
  ] as const) {
    it(`lose no sample to damage in ${path.extname(name)} files`, async () => {
      const recording = recordingWith({}, OVER_TIME);
      const property = fc.asyncProperty(damaged(bytes), async (make) => {
        fs.writeFileSync(path.join(path.dirname(recording), name), make());
        const profile = await openProfile(recording);
        assert.equal(sum(profile.functions().map(({ cost }) => cost.sampleCount)), 7);
        for (const subject of profile.functions())
          await annotate(profile, subject).then(analyzeFunction, (error) =>
            assert.ok(error instanceof UserError, error),
          );
        profile.close();
      });
      await fc.assert(property, runs(150));
    });
  }
});
