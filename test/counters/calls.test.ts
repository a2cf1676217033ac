import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { callsOf } from "../../server/measure/runs/measurements";
import { RunStore } from "../../server/measure/runs/store";
import { Client, startLink, startSshd } from "../remote/sshd";
import { ROOT, scratch } from "../support/files";
import { CALLS_SOURCES, probeGroups } from "../support/probes";
import {
  asmheat,
  asmheatJson,
  assertFails,
  attempt,
  codesOf,
  eventually,
  requires,
  run,
  startAsmheat,
  sum,
} from "../support/tools";

describe("calls", () => {
  requires("perf", "root", "gcc", "unshare");
  let cwd, atStart;
  const PROGRAM = "./two wörds";
  const calls = (name, ...command) =>
    asmheatJson("calls", ["--clock", "time", "-f", name, "--", ...command], { cwd });
  const ours = () => probeGroups().filter((group) => !atStart.groups.includes(group));

  /** Resolves once the program has made some calls. */
  async function startEndless(...flags) {
    const started = startAsmheat([
      "calls",
      "--json",
      "-f",
      "naps",
      ...flags,
      "--",
      path.join(cwd, PROGRAM),
      "forever",
    ]);
    await once(started.child.stderr, "readable");
    return started;
  }

  before(() => {
    cwd = scratch();
    run("gcc", ["-g", "-O2", "-pthread", path.join(CALLS_SOURCES, "calls.c"), "-o", PROGRAM], { cwd });
    atStart = { groups: probeGroups(), hasTracefs: fs.existsSync("/sys/kernel/tracing/events") };
  });
  afterEach(() => {
    assert.deepEqual(ours(), []);
    assert.equal(fs.existsSync("/sys/kernel/tracing/events"), atStart.hasTracefs);
  });

  it("times each call on each thread, states the probes' bias, and keeps the result", () => {
    const { run, ...result } = calls("lasts", PROGRAM, "threads");
    const { unit, min, bias, corrected, threads, histogram, returns, recursion } = result;
    assert.deepEqual(
      [unit, result.calls, threads.map(({ calls }) => calls), returns, recursion],
      ["ns", 60, [30, 20, 10], "instructions", null],
    );
    assert.ok(min >= 20_000 && bias.min > 0 && bias.perCall > bias.median, JSON.stringify(result));
    assert.deepEqual([bias.calls, corrected.median], [2000, Math.max(0, result.median - bias.median)]);
    assert.equal(sum(histogram.map(({ calls }) => calls)), 60);
    assert.deepEqual(callsOf(new RunStore().get(run)), result);
  });

  it("gives a call only its own thread's cycles, with a timer standing in for the counter", () => {
    const rename = `for word do shift; set -- "$@" "$(echo "$word" | sed 's|^{cycles/|{cpu-clock/|')"; done`;
    const folder = scratch({
      perf: `#!/bin/sh\n${rename}\nexec ${ROOT}/test/fixtures/perf-with-fake-pmu "$@"\n`,
    });
    const counted = (name, mode) =>
      asmheatJson("calls", ["--perf", path.join(folder, "perf"), "-f", name, "--", PROGRAM, mode], { cwd });
    const bystander = spawn(PROGRAM, ["forever"], { cwd, stdio: "ignore" });
    try {
      // Each call sleeps for 50 ms.
      const { unit, median, bias, ...naps } = counted("naps", "naps");
      assert.deepEqual(
        [unit, naps.calls, median > 0 && median < 10e6, bias.calls],
        ["cycles", 5, true, 2000],
      );
    } finally {
      bystander.kill();
    }
    assert.deepEqual(
      counted("lasts", "threads").threads.map(({ calls }) => calls),
      [30, 20, 10],
    );
  });

  it("sees the return of a function that ends in a jump", () => {
    const { returns, min, p90, ...result } = calls("ends_in_jump", PROGRAM, "two-speeds");
    assert.deepEqual([returns, result.calls, min >= 50_000, p90 >= 1_000_000], ["callers", 100, true, true]);
  });

  it("follows recursion past the depth of a uretprobe", () => {
    const { recursion, unfinished, ...result } = calls("descend", PROGRAM, "recursion");
    assert.deepEqual(
      [result.calls, recursion.maxDepth, recursion.outermost.calls, unfinished],
      [300, 100, 3, 0],
    );
  });

  it("finds a function in a library, and keeps the calls before a crash", () => {
    const { module, min, ...result } = calls("usleep", PROGRAM, "naps");
    assert.deepEqual([module, result.calls, min >= 50e6], ["libc.so.6", 5, true]);
    const crashed = calls("lasts", PROGRAM, "crash");
    assert.deepEqual([crashed.calls, codesOf(crashed)[0]], [1, "program-crashed"]);
  });

  it("says why there is nothing to measure", () => {
    const fails = (name, message) => assertFails(["calls", "-f", name, "--", PROGRAM], 1, message, { cwd });
    fails("never_called", /never_called was never called/);
    fails("never_returns", /never returns/);
    fails("only_inlined", /inlined into main.*noinline/);
    fails("absent", /has no function "absent"/);
    assertFails(["calls", "--", PROGRAM], 2, /Name the function/);
  });

  it("gives two runs their own probes, and removes them on Ctrl-C and when it is killed", async () => {
    const [stopped, killed] = await Promise.all([startEndless(), startEndless()]);
    assert.equal(ours().length, 2);
    stopped.child.kill("SIGINT");
    const result = JSON.parse((await stopped.result).stdout);
    assert.deepEqual([result.calls >= 4, result.threads.length, ours().length], [true, 1, 1]);
    killed.child.kill("SIGKILL");
    await eventually(() => assert.deepEqual(ours(), []));
  });

  describe("in C++ and Go", () => {
    requires("g++", "go");

    it("lets an exception pass", () => {
      run("g++", ["-O2", path.join(CALLS_SOURCES, "throws.cpp"), "-o", "throws"], { cwd });
      const result = calls("price", "./throws");
      assert.deepEqual(
        [result.function, result.calls, result.unfinished, result.recursion],
        ["shop::price(int)", 15, 5, null],
      );
      assert.equal(codesOf(result)[0], "unfinished-calls");
    });

    describe("for a function that ends in a jump", () => {
      const measure = (name) =>
        asmheat(["calls", "--json", "--clock", "time", "-f", name, "--", "./tails"], { cwd });
      let undisturbed;

      before(() => {
        const source = path.join(CALLS_SOURCES, "tails.cpp");
        run("g++", ["-O2", "-shared", "-fPIC", "-DLIBRARY", source, "-o", "libtails.so"], { cwd });
        run("g++", ["-O2", source, "-L.", "-ltails", `-Wl,-rpath,${cwd}`, "-o", "tails"], { cwd });
        undisturbed = attempt("./tails", [], { cwd }).stderr;
      });

      for (const [name, returns] of [
        ["direct", "callers"],
        ["pointed_to", "instructions"],
        ["Relay::run", "callers"],
        ["in_library", "callers"],
      ]) {
        it(`leaves exceptions and backtraces alone, and times ${name} to its end`, () => {
          const { stdout, stderr } = measure(name);
          assert.ok(stderr.includes(undisturbed), stderr);
          const result = JSON.parse(stdout);
          assert.deepEqual(
            [result.returns, result.calls, result.unfinished, result.min >= 200_000],
            [returns, 15, 5, true],
          );
        });
      }

      it("probes the return address only where nothing can unwind, and otherwise says what it cannot see", () => {
        const result = JSON.parse(measure("compare").stdout);
        assert.deepEqual([result.returns, result.calls], ["uretprobe", 20]);
        const { status, stderr } = measure("compare_by_work");
        assert.deepEqual([status, stderr.includes(undisturbed)], [1, true]);
        assert.match(stderr, /entered 20 times, but no call was seen to return/);
      });
    });

    it("follows goroutines whose stacks move", () => {
      run("go", ["build", "-o", "deep", path.join(CALLS_SOURCES, "deep.go")], { cwd });
      const { recursion, unfinished, problems, ...result } = calls("descend", "./deep");
      assert.deepEqual(
        [result.calls, recursion.maxDepth, recursion.outermost.calls, unfinished, problems],
        [800, 200, 4, 0, []],
      );
    });
  });

  describe("over SSH", () => {
    requires("ssh", "sshd");
    let client, sshd, link;

    before(async () => {
      client = new Client();
      sshd = await startSshd(client.publicKey);
      link = await startLink(sshd.port);
      client.addHost("box", link.port, sshd.hostKey);
    });
    after(() => (link?.stop(), sshd?.stop()));

    it("removes its probes and files when the connection drops", async () => {
      const { result } = await startEndless(...client.flags("box"));
      assert.equal(ours().length, 1);
      link.cut();
      assert.equal((await result).status, 1);
      await eventually(() => assert.deepEqual([ours(), sshd.leftovers()], [[], []]));
    });
  });
});
