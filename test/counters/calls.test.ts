import assert from "node:assert/strict";
import path from "node:path";
import { callsOf } from "../../server/measure/runs/measurements";
import { RunStore } from "../../server/measure/runs/store";
import { CALLS_SOURCES } from "../support/probes";
import { asmheat, attempt, requires, run, sum } from "../support/tools";
import { calls, cwd, PROGRAM, useProbedProgram } from "./probedProgram";

describe("calls", () => {
  requires("perf", "root", "gcc", "unshare");
  useProbedProgram();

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

  describe("for a C++ function that ends in a jump", () => {
    requires("g++");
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
});
