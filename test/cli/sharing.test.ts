// `sharing` and `tiers`, on synthetic SPE records over a real AArch64 program.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { UserError } from "../../server/base/errors";
import { Session } from "../../server/engine/session";
import { sharingJson } from "../../server/report/json/memory";
import { overviewPage } from "../../server/report/worksheet/pages";
import { EXAMPLE, lineOf } from "../support/files";
import { damaged, runs } from "../support/random";
import { kernel, MIDR, stretches } from "../support/syntheticSpe";
import { speRecord } from "../support/syntheticSpePackets";
import {
  accesses,
  BASE,
  buildSharing,
  CHASE_TIERS,
  chaseWorkload,
  HEAP,
  HIT,
  mixedWorkload,
  PID,
  SOURCE,
  STORE,
  writeAccesses,
} from "../support/syntheticSpeSharing";
import { asmheat, asmheatJson, assertFails, attempt, CLI, codesOf, sum } from "../support/tools";

const hex = (address) => `0x${address.toString(16)}`;
const kindsOf = ({ lines }) => lines.map(({ kind, variable }) => [kind, variable]);

describe("loads and stores, in synthetic SPE", () => {
  let program, code, at, mixed;
  const sharingIn = async (all, { lineSize = 64, built = program, ...options } = {}) => {
    const session = await Session.open({ path: writeAccesses(built, all, options) });
    const sharing = await session.sharing({}, lineSize);
    session.close();
    return JSON.parse(JSON.stringify(sharingJson(sharing, sharing.problems)));
  };
  /** A thread that keeps adding to a counter. */
  const bumps = (tid, address, count = 30, more = {}) => [
    ...accesses(tid, code.bumpLoad, address, count, more),
    ...accesses(tid, code.bumpStore, address, count, { ...more, ...STORE }),
  ];

  before(() => {
    program = buildSharing();
    ({ code, at } = program);
    mixed = writeAccesses(program, mixedWorkload(program));
  });

  describe("sharing", () => {
    it("tells false from true sharing, and leaves out private and read-only lines", () => {
      const sharing = asmheatJson("sharing", [mixed]);
      assert.deepEqual(kindsOf(sharing), [
        ["false", "counters"],
        ["false", "buf"],
        ["true", "total"],
      ]);
      assert.deepEqual(sharing.problems, []);
      const [counters, buf, total] = sharing.lines;
      const line = lineOf(path.join(program.folder, "sharing.c"), "&buf.lock0");
      assert.deepEqual(
        buf.accesses.map(({ offset, size, field, tid, cpu, writes, address }) => [
          offset,
          size,
          field,
          tid,
          cpu,
          writes,
          address,
        ]),
        [
          ...[102, 104].map((tid) => [0, 8, "buf.lock0", tid, tid % 8, true, hex(code.lock)]),
          ...[101, 103].map((tid) => [16, 8, "buf.reader1", tid, tid % 8, false, hex(code.field)]),
        ],
      );
      assert.deepEqual([buf.accesses[0].source[0].line, buf.accesses[0].meanLatency], [line, 150]);
      assert.deepEqual([counters.falseShare, buf.falseShare, total.falseShare], [1, 160 / 280, 0]);
      assert.match(counters.summary, /`counters\[2\]` and 1 more are in one cache line, and 4 threads each/);
      assert.match(counters.advice[0], /each element of `counters` from 8 to 64 bytes/);
      assert.match(
        buf.advice.join(" "),
        /`buf.reader1` on a new cache line.*_Alignas\(64\).*Split `buf.lock0`/,
      );
      assert.match(total.advice[0], /Padding will not help.*`total`.*each thread or CPU/);
    });

    it("keeps annotate from advising a prefetch for a contended load", () => {
      const { findings } = asmheatJson("annotate", [mixed, "-f", "bump"]);
      const { message } = findings.find(({ rule }) => rule === "missing-load");
      assert.match(message, /another core's cache.*asmheat sharing/s);
    });

    it("draws each thread's bytes", () => {
      const { stdout } = asmheat(["sharing", mixed, "--limit", "2"]);
      assert.match(stdout, /^program 102 {2}·{8} B{8}( ·{8}){6}$/m);
      assert.match(stdout, /^program 101 {2}·{8} ·{8} r{8}( ·{8}){5}$/m);
      assert.doesNotMatch(stdout, /Padding will not help/);
    });

    it("follows arrays and nested structs in .data, from stores alone", async () => {
      const stores = [1, 2].flatMap((index) =>
        accesses(100 + index, code.short, at("shards", 12 * index + 10), 20, STORE),
      );
      const [line] = (await sharingIn(stores)).lines;
      assert.deepEqual([line.kind, line.peerHits], ["false", 0]);
      assert.deepEqual(
        line.fields,
        [1, 2].map((index) => ({
          name: `shards[${index}].stats[1].misses`,
          offset: 12 * index + 10,
          size: 2,
        })),
      );
      assert.match(line.advice[0], /`shards` from 12 to 64 bytes/);
    });

    it("keeps a library's lock whole", async () => {
      const lockers = [101, 102].flatMap((tid) => [
        ...accesses(tid, code.lock, at("guarded"), 20),
        ...accesses(tid, code.peek, at("guarded", 16), 20),
      ]);
      assert.deepEqual(kindsOf(await sharingIn(lockers)), [["true", "guarded"]]);
      const [{ advice }] = (await sharingIn([...lockers, ...accesses(103, code.peek, at("guarded", 48), 40)]))
        .lines;
      assert.match(advice[0], /^Start `guarded.setting` on a new cache line/);
    });

    it("goes by the bytes that each instruction covers", async () => {
      const against = (offset) =>
        sharingIn([
          ...accesses(101, code.short, HEAP + offset, 20, STORE),
          ...accesses(102, code.peek, HEAP, 20),
        ]);
      assert.deepEqual(kindsOf(await against(6)), [["true", null]]);
      const apart = await against(8);
      assert.deepEqual(kindsOf(apart), [["false", null]]);
      assert.match(apart.lines[0].advice[0], /56 bytes of padding before byte 8.*aligned_alloc\(64/);
    });

    it("names the variable with lld's layout, with no PIE, and with no debug info", async () => {
      const lld = ["-g", "-fuse-ld=lld", "-B/usr/lib/llvm-19/bin"];
      for (const [flags, field] of [
        [lld, "counters[1]"],
        [["-g", "-no-pie"], "counters[1]"],
        [[], "counters"],
      ] as const) {
        const built = buildSharing({}, [...flags]);
        const { lines } = await sharingIn(
          [0, 1].flatMap((index) =>
            accesses(101 + index, built.code.lock, built.at("counters", 8 * index), 20),
          ),
          { built },
        );
        assert.deepEqual(
          [lines[0].variable, lines[0].accesses[1].field],
          ["counters", field],
          flags.join(" "),
        );
      }
    });

    it("keeps processes, and a process before and after exec, apart", async () => {
      assert.deepEqual(
        kindsOf(await sharingIn([...bumps(100, at("counters")), ...bumps(200, at("counters", 8))])),
        [],
      );
      const inTurn = [...bumps(101, HEAP, 30, { until: 5000 }), ...bumps(102, HEAP + 8, 30, { from: 7000 })];
      assert.deepEqual(kindsOf(await sharingIn(inTurn)), [["false", null]]);
      assert.deepEqual(
        kindsOf(await sharingIn(inTurn, { records: [kernel.exec({ pid: PID, time: 6000 })] })),
        [],
      );
    });

    it("joins processes that map one file at different addresses", async () => {
      const withInodes = (...inodes) =>
        sharingIn([...bumps(100, HEAP + 0x1040), ...bumps(200, HEAP + 0x8048)], {
          records: [
            kernel.dataMmap({ pid: 100, start: HEAP, size: 0x2000, path: "/dev/shm/ring", inode: inodes[0] }),
            kernel.dataMmap({
              pid: 200,
              start: HEAP + 0x8000,
              offset: 0x1000,
              size: 0x1000,
              path: "/dev/shm/ring",
              inode: inodes[1],
            }),
          ],
        });
      const { lines } = await withInodes(7, 7);
      assert.deepEqual(
        lines.map(({ kind, mapping }) => [kind, mapping]),
        [["false", "/dev/shm/ring"]],
      );
      assert.deepEqual([(await withInodes(7, 8)).lines, (await withInodes(0, 0)).lines], [[], []]);
    });

    it("names the heap and the stack, which have no variable", async () => {
      const places = { "[heap]": BASE + 0x21000, "[stack]": 0xffff_f000_0000 };
      const records = Object.entries(places).map(([path, start]) =>
        kernel.dataMmap({ pid: PID, start, size: 0x1000, path }),
      );
      const all = Object.values(places).flatMap((start, index) => [
        ...bumps(101, start, 30 - index),
        ...bumps(102, start + 8),
      ]);
      const { lines } = await sharingIn(all, { records });
      assert.deepEqual(
        lines.map(({ variable, mapping }) => [variable, mapping]),
        Object.keys(places).map((name) => [null, name]),
      );
    });

    it("is quiet about readers, a thread that moves, threads that take turns, and a line that stays cached", async () => {
      const FAR = { source: SOURCE.systemCache };
      const sharing = await sharingIn([
        ...[101, 102].flatMap((tid) => accesses(tid, code.peek, at("limits"), 30)),
        ...[1, 2].flatMap((cpu) => bumps(101, at("mine"), 30, { cpu })),
        ...bumps(101, HEAP, 30, { ...FAR, until: 5000 }),
        ...bumps(102, HEAP + 8, 30, { ...FAR, from: 7000 }),
        ...[0, 1].flatMap((index) => bumps(103 + index, HEAP + 64 + 8 * index, 30, { ...FAR, cpu: 3 })),
        ...[0, 1].flatMap((index) => bumps(103 + index, HEAP + 128 + 8 * index, 30, HIT)),
      ]);
      assert.deepEqual([sharing.lines, codesOf(sharing)], [[], ["sharing-read-only"]]);
    });

    it("lets CPUs stand for threads that the recording does not name", async () => {
      const sharing = await sharingIn(mixedWorkload(program), { context: false });
      assert.deepEqual([sharing.lines.length, codesOf(sharing)], [3, ["sharing-no-threads"]]);
    });

    it("takes another line size, and a choice of threads", async () => {
      const neighbours = [...bumps(101, HEAP), ...bumps(102, HEAP + 64)];
      assert.deepEqual(kindsOf(await sharingIn(neighbours)), []);
      assert.deepEqual(kindsOf(await sharingIn(neighbours, { lineSize: 128 })), [["false", null]]);
      assert.deepEqual(kindsOf(asmheatJson("sharing", [mixed, "--tid", "102,104"]))[1], ["true", "buf"]);
    });

    it("finds a contended line amid a stream of a million lines, in a heap too small to hold them", () => {
      const LINES = 2 ** 20;
      const address = Buffer.from(new BigUint64Array([BigInt(HEAP)]).buffer);
      const streams = [105, 106].flatMap((context) => {
        const one = speRecord({ pc: BASE + code.bumpStore, operation: "store", virtual: HEAP, context });
        const [bytes, place] = [Buffer.alloc(one.length * LINES, one), one.indexOf(address)];
        for (let line = 0; line < LINES; line++)
          bytes.writeUIntLE(HEAP + 64 * line, line * one.length + place, 6);
        return stretches(bytes, { cpu: context % 8 });
      });
      const threads = [105, 106].map((tid) => kernel.newThread({ pid: PID, tid, time: 3 }));
      // The stream lies between the two threads of the contended line.
      const first = accesses(101, code.lock, at("counters"), 30).map(({ pc, tid, ...rest }) =>
        speRecord({ ...rest, pc: BASE + pc, context: tid } as never),
      );
      const records = [
        ...threads,
        kernel.newThread({ pid: PID, tid: 101, time: 3 }),
        ...stretches(Buffer.concat(first), { cpu: 5 }),
        ...streams,
      ];
      const file = writeAccesses(program, accesses(102, code.lock, at("counters", 8), 30), { records });
      const { stdout, stderr } = attempt(process.execPath, [
        "--max-old-space-size=40",
        CLI,
        "sharing",
        "--json",
        file,
      ]);
      fs.rmSync(file);
      assert.equal(stderr, "");
      assert.deepEqual(
        [kindsOf(JSON.parse(stdout)), JSON.parse(stdout).samples],
        [[["false", "counters"]], 2 * LINES + 60],
      );
    });

    it("says what to record where there are no data addresses, and refuses bad options", () => {
      const timed = path.join(EXAMPLE, "recorded/perf.data");
      assertFails(["sharing", timed], 1, /no loads or stores with data addresses.*--mode sharing/);
      assertFails(["tiers", timed], 1, /does not say where loads got their data/);
      assertFails(["sharing", mixed, "--line-size", "48"], 2, /32, 64, 128 or 256/);
      assertFails(["tiers", mixed, "--load", "main"], 2, /takes an address/);
    });

    it("gives a result or a plain refusal for a damaged recording", async () => {
      const records = [
        kernel.dataMmap({ pid: PID, start: HEAP, size: 0x1000, path: "/dev/shm/ring", inode: 7 }),
      ];
      const all = [HEAP, at("buf")].flatMap((start) => [
        ...bumps(101, start, 5),
        ...bumps(102, start + 8, 5),
      ]);
      const file = writeAccesses(program, all, { records });
      const property = fc.asyncProperty(damaged(fs.readFileSync(file)), async (copy) => {
        fs.writeFileSync(file, copy());
        let session;
        try {
          session = await Session.open({ path: file });
          overviewPage(await session.overview(DEFAULT_VIEW, { limit: 1 }));
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
        } finally {
          session?.close();
        }
      });
      await fc.assert(property, runs(25));
    });

    it("gives the overview its sections, unless the file has changed", async () => {
      const file = writeAccesses(program, mixedWorkload(program));
      const [profile, stale, timed] = await Promise.all(
        [file, file, path.join(EXAMPLE, "recorded/perf.data")].map((name) => Session.open({ path: name })),
      );
      const sectionsOf = async (session) =>
        overviewPage(await session.overview(DEFAULT_VIEW, { limit: 1 })).sections.filter(({ title }) =>
          /^(Contended|\d\. |Memory tiers|Sharing)/.test(title),
        );
      assert.deepEqual(
        (await sectionsOf(profile)).map(({ title }) => title),
        ["Memory tiers of the whole recording", "Contended cache lines", "1. counters", "2. buf", "3. total"],
      );
      assert.deepEqual(await sectionsOf(timed), []);
      fs.utimesSync(file, 1, 1);
      assert.match(JSON.stringify(await sectionsOf(stale)), /has changed since it was opened/);
    });
  });

  describe("tiers", () => {
    let chase;
    const LOADS = sum(CHASE_TIERS.map(({ loads }) => loads));
    before(() => (chase = writeAccesses(program, chaseWorkload(program))));

    it("shows the distinct tiers of a pointer chase over growing lists", () => {
      const { tiers, buckets } = asmheatJson("tiers", [chase, "--load", code.chase.toString(16)]);
      assert.deepEqual(
        tiers.map(({ source, tlbMiss, median, loads, share }) => ({
          source,
          tlbMiss,
          cycles: median,
          loads,
          share,
        })),
        CHASE_TIERS.map((tier) => ({ ...tier, share: tier.loads / LOADS })),
      );
      assert.deepEqual(
        tiers.map(({ histogram }) => sum(histogram)),
        tiers.map(({ loads }) => loads),
      );
      assert.ok(
        buckets.every((_, bucket) => tiers.filter(({ histogram }) => histogram[bucket] > 0).length <= 1),
      );
      const totals = chaseWorkload(program)
        .filter(({ tlbMiss }) => tlbMiss)
        .map(({ total }) => total)
        .sort((a, b) => a - b);
      assert.equal(tiers.at(-1).medianTotal, totals[(totals.length - 1) / 2]);
    });

    it("takes a loop, a function or the whole recording", () => {
      const loadsIn = (...args) => asmheatJson("tiers", [chase, ...args]).loads;
      assert.deepEqual(
        [loadsIn("--loop", hex(code.chase + 4)), loadsIn("-f", "chase"), loadsIn()],
        [LOADS, LOADS + 7, LOADS + 18],
      );
      assertFails(
        ["tiers", chase, "--loop", hex(code.limit)],
        1,
        /in no loop of chase. Its loops start at 0x/,
      );
    });

    it("falls back on miss events where the core's sources are unknown", () => {
      const loads = [SOURCE.l1, SOURCE.dram].flatMap((source) =>
        accesses(PID, code.chase, HEAP, 5, { source }),
      );
      const { stdout } = asmheat(["tiers", writeAccesses(program, loads, { midr: MIDR.ampereOne })]);
      assert.match(stdout, /^L1 +5 +50\.0%.*\nBeyond L1 +5 +50\.0%/m);
    });
  });
});
