import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { clockProgram } from "../../server/measure/capture/clockRate";
import { newMachine } from "../runs/machine";
import { PROGRAMS, scratch } from "../support/files";
import { requires, run } from "../support/tools";

describe("measuring the loops of a real program", () => {
  requires("x86-64", "gcc", "perf");
  let machine;

  before(() => {
    machine = newMachine();
    run("gcc", ["-O2", "-g", path.join(PROGRAMS, "trips.c"), "-o", "program"], machine.options);
  });
  const loopOf = (shape: string, trips: number) =>
    machine.json(
      "record",
      "--no-keep",
      "-f",
      shape.split("-")[0],
      "--",
      "./program",
      shape,
      String(trips),
      "300000000",
    ).loops[0];

  it("counts five trips of a pointer whose start only the caller still has", () => {
    assert.ok(Math.abs(loopOf("walking", 5).trips - 5) < 1e-6);
  });

  it("gives a loop that starts again between samples its cycles, with no PMU", () => {
    const { trips, measuredCycles, cycles } = loopOf("indexed", 1000);
    assert.ok(Math.abs(trips - 1000) < 1e-6);
    assert.ok(
      measuredCycles > cycles / 2 && measuredCycles < 2 * cycles,
      `${measuredCycles} against ${cycles}`,
    );
  });

  it("gives no cycles where it cannot tell how often a loop is entered", () => {
    const { trips, measuredCycles } = loopOf("walking-seldom", 1000);
    assert.deepEqual([Math.round(trips / 100), measuredCycles], [10, null]);
  });
});

describe("measuring the walk of a real list", () => {
  requires("x86-64", "gcc", "perf");
  let machine;

  before(() => {
    machine = newMachine();
    run("gcc", ["-O2", "-g", path.join(PROGRAMS, "list.c"), "-o", "program"], machine.options);
  });
  const tripsOf = (shape: string) =>
    machine.json("record", "--no-keep", "-f", "walk", "--", "./program", shape).loops[0].trips;

  it("follows it through the running program's memory", () => {
    const trips = tripsOf("steady");
    assert.ok(Math.abs(trips / 700 - 1) < 0.15, String(trips));
  });

  for (const shape of ["growing", "pausing"])
    it(`gives no trips for one that keeps ${shape}`, () => assert.equal(tripsOf(shape), null));
});

describe("measuring the loop of a goroutine that moves between threads", () => {
  requires("x86-64", "go", "perf");

  it("counts each iteration once", () => {
    const { json, options } = newMachine();
    run("go", ["build", "-o", "program", path.join(PROGRAMS, "moving.go")], { cwd: options.cwd });
    const [{ trips, measuredCycles, cycles }] = json(
      "record",
      "--no-keep",
      "-f",
      "hash",
      "--",
      "./program",
    ).loops;
    assert.ok(Math.abs(trips / 1000 - 1) < 0.15, String(trips));
    assert.ok(
      measuredCycles > 0.6 * cycles && measuredCycles < 2 * cycles,
      `${measuredCycles} against ${cycles}`,
    );
  });
});

describe("the AArch64 program that times the clock, emulated", () => {
  requires("qemu-aarch64");

  it("writes twelve rising times", () => {
    const cwd = scratch();
    fs.writeFileSync(path.join(cwd, "clock"), clockProgram("aarch64"), { mode: 0o755 });
    const numbers = run("sh", ["-c", "qemu-aarch64 ./clock | od -An -v -tu8"], { cwd }).trim().split("\n");
    const times = numbers
      .map((line) => line.trim().split(/ +/))
      .map(([seconds, nanoseconds]) => 1e9 * +seconds + +nanoseconds);
    assert.equal(times.length, 12);
    assert.ok(times.slice(1).every((time, before) => time - times[before] > 1e5));
  });
});
