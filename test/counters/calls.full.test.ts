import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { Client, startLink, startSshd } from "../remote/sshd";
import { ROOT, scratch } from "../support/files";
import { CALLS_SOURCES } from "../support/probes";
import { asmheatJson, assertFails, codesOf, eventually, requires, run } from "../support/tools";
import { calls, cwd, ours, PROGRAM, startEndless, useProbedProgram } from "./probedProgram";

describe("calls, further cases", () => {
  requires("perf", "root", "gcc", "unshare");
  useProbedProgram();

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
