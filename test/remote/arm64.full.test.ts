import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { buildCalls, ourStacks } from "../stacks/support";
import { splitFile } from "../support/syntheticFile";
import { codesOf, requires } from "../support/tools";
import { fakeSpe, GUEST_NEEDS } from "./guest";
import { attempt, calls, folder, guest, json, leftovers, probes, useGuest } from "./guestProject";

const THROTTLE_RECORD = 5;

describe("an emulated arm64 host, further cases", () => {
  requires(...GUEST_NEEDS, "arm64 perf-current");
  useGuest(["perf-current"]);
  afterEach(() => guest && assert.deepEqual([probes(), leftovers()], [[], []]));

  it("tells a user who is not root about the paranoid level, and changes nothing", async () => {
    const checkup = await json("doctor", "as-user");
    assert.deepEqual([checkup.mode, codesOf(checkup)[0]], [null, "paranoid"]);
    assert.match(
      (await attempt("record", "as-user", "--upload", "--", "./grid")).stderr,
      /paranoid is 3.*sysctl kernel\.perf_event_paranoid=2.*--sudo/,
    );
    assert.equal(guest.client.ssh("graviton", "cat /proc/sys/kernel/perf_event_paranoid"), "3\n");
  });

  it("counts and records with a current perf, which drops the events that the PMU lacks", async () => {
    const flags = ["--perf", "perf-current"];
    const counting = [...flags, "-r", "1", "--warmup", "0", "-e", "duration_time,cycles,instructions"];
    const { counters } = await json("stat", "graviton", ...counting, "--", "sleep", "0.1");
    assert.deepEqual(
      counters.map(({ mean, unit }) => [mean && mean > 1e5, unit]),
      [
        [true, "ns"],
        [true, ""],
        [null, ""],
      ],
    );
    assert.match((await attempt("stat", "as-user", ...counting, "--", "true")).stderr, /paranoid is 3/);
    const top = await json("record", "graviton", ...flags, "--upload", "--", "./grid", "1");
    assert.deepEqual([top.functions[0].name, top.events.length], ["sum_by_columns", 1]);
    // The guest allows few samples a second, so its kernel may throttle them.
    const { records } = splitFile(fs.readFileSync(path.join(folder, "perf.data")));
    const wasThrottled = records.some((record) => record.readUInt32LE(0) === THROTTLE_RECORD);
    assert.deepEqual(codesOf(top), ["events-missing", ...(wasThrottled ? ["throttled"] : [])]);
  });

  it("records with sudo when asked to, and never waits for its password", async () => {
    const top = await json("record", "as-user", "--sudo", "--upload", "--", "./grid", "1");
    assert.equal(top.functions[0].name, "sum_by_columns");
    assert.deepEqual(leftovers(), []);
    assert.match(
      (await attempt("record", "as-guest", "--sudo", "--", "true")).stderr,
      /sudo does not work without a password/,
    );
  });

  it("finds a leaf function's caller, by default, by frame pointers and by copies of the stack", async () => {
    const program = buildCalls("aarch64-linux-gnu-gcc");
    for (const method of [undefined, "fp", "dwarf"]) {
      const flags = [
        ...(method ? ["--call-graph", method] : []),
        "-F",
        "200",
        "-o",
        "stacks.data",
        "--upload",
      ];
      const { stacks } = await json("record", "graviton", ...flags, "--", program, "15000000");
      assert.deepEqual([stacks.method, stacks.estimate], [method ?? "fp", null]);
      const all = await ourStacks(path.join(folder, "stacks.data"));
      const callers = (leaf) =>
        new Set(all.filter((names) => names[0] === leaf).map((names) => names.slice(1, 3).join()));
      assert.deepEqual(callers("bare_leaf"), new Set(["hidden,main"]));
      assert.deepEqual(
        callers("work"),
        new Set(["light,main", "heavy,main", "recurse,recurse", "finish,ends_in_call"]),
      );
    }
  });

  it("counts cycles by any name, and gives no number for what the PMU lacks", async () => {
    const flags = [
      "-r",
      "2",
      "--topdown",
      "-e",
      "cycles,CPU_CYCLES,instructions,L1D_CACHE_REFILL",
      "--upload",
    ];
    const { counters, topDown, cpu } = await json(
      "stat",
      "graviton",
      ...flags,
      "--",
      "./calls",
      "two-speeds",
    );
    const [cycles, armCycles, ...absent] = counters.slice(0, 4);
    assert.ok(cycles.min > 1e6 && Math.abs(armCycles.mean / cycles.mean - 1) < 0.1, JSON.stringify(counters));
    assert.deepEqual(
      absent.map(({ status, mean }) => [status, mean]),
      [
        ["not-supported", null],
        ["unconfirmed", null],
      ],
    );
    assert.deepEqual([cpu, topDown.metrics.map(({ percent }) => percent)], ["Neoverse N1", [null, null]]);
  });

  it("needs root for probes, and uses sudo when asked to", async () => {
    assert.match(
      (await attempt("calls", "as-user", "-f", "lasts", "--upload", "--", "./calls")).stderr,
      /only root may set uprobes.*--sudo/,
    );
    assert.match(
      (await attempt("stat", "as-user", "--", "true")).stderr,
      /Cannot count events.*paranoid is 3/,
    );
    const result = await calls("as-user", "ends_in_jump", "two-speeds", "--sudo", "--clock", "time");
    assert.deepEqual(
      [result.unit, result.returns, result.calls, result.min >= 50_000],
      ["ns", "callers", 100, true],
    );
  });

  it("measures calls in cycles, on every thread", async () => {
    const { unit, threads, min, bias, unfinished } = await calls("graviton", "lasts", "threads");
    assert.deepEqual(
      [unit, threads.map(({ calls }) => calls), unfinished, bias.calls],
      ["cycles", [30, 20, 10], 0, 2000],
    );
    assert.ok(min > 0 && bias.median > 0);
  });

  it("refuses to upload a program for another architecture", async () => {
    assert.match(
      (await attempt("record", "graviton", "--upload", "--", "/bin/true")).stderr,
      /built for x86_64, but the host is aarch64/,
    );
  });

  describe("with SPE faked", () => {
    let undo;
    before(() => (undo = fakeSpe(guest.client)));
    after(() => undo?.());

    it("passes perf the period, filters and minimum latency that were asked for", async () => {
      const flags = ["--spe-period", "1", "--spe-filter", "load,store", "--spe-min-latency", "30"];
      const { events } = await json("record", "graviton", ...flags, "--upload", "--", "./grid", "1");
      assert.deepEqual(
        events.map(({ name }) => name),
        ["cycles", "spe"],
      );
      // The synthetic records are made from the samples and the stack copies, and must outlast the copies.
      assert.ok(events[1].samples > events[0].samples, JSON.stringify(events));
      assert.ok(!fs.readFileSync(path.join(folder, "perf.data")).includes("asmheat-stack-512\0"));
      const expected =
        "arm_spe_0/ts_enable=1,jitter=1,period=1024,load_filter=1,store_filter=1,min_latency=30/u\n";
      assert.equal(guest.client.ssh("graviton", "cat /tmp/spe-event"), expected);
    });
  });
});
