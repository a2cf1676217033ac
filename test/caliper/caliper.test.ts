import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { asmheat, asmheatJson, assertFails, codesOf, requires, run } from "../support/tools";
import { buildKernels, byName, NAMES, SUM } from "./kernels";

describe("the caliper with no operating system, emulated", () => {
  requires("aarch64-linux-gnu-gcc", "qemu-system-aarch64");
  const BARE =
    "-DBARE_METAL -ffreestanding -nostdlib -static -mstrict-align -Wl,-Ttext=0x40100000 start.S".split(" ");

  /** With `-icount`, the emulator gives each instruction exactly one cycle. */
  function measure(machine: string, cpu: string, ...flags: string[]) {
    const cwd = buildKernels("aarch64-linux-gnu-gcc", ...BARE, ...flags);
    const board = `-M ${machine} -cpu ${cpu} -icount shift=0 -nographic -nic none -semihosting -kernel kernels`;
    fs.writeFileSync(path.join(cwd, "serial.log"), run("qemu-system-aarch64", board.split(" "), { cwd }));
    return asmheatJson("caliper", ["--from", "serial.log", "--program", "kernels"], { cwd });
  }

  for (const [machine, cpu, core] of [
    ["virt", "neoverse-n1", "Neoverse N1"],
    ["virt,virtualization=on", "cortex-a53", "Cortex-A53"],
  ])
    it(`counts each instruction once on a ${core}, and estimates the loop for that core`, () => {
      const result = measure(machine, cpu);
      assert.deepEqual(
        result.regions.slice(0, 3).map(({ clock, unit, min, median }) => [clock, unit, min, median]),
        [0, 20, 200].map((cycles) => ["pmu", "cycles", cycles, cycles]),
      );
      const [loop] = byName(result)[SUM].loops;
      assert.deepEqual(
        [result.cpu, loop.core, loop.function, loop.bytesPerIteration],
        [core, core, "total", 4],
      );
      assert.deepEqual(codesOf(result), ["caliper-empty"]);
    });

  it("falls back to the timer where there is no PMU, and says so", () => {
    const result = measure("virt", "neoverse-n1,pmu=off");
    const { clock, unit, median } = byName(result)["200 adds"];
    assert.deepEqual([clock, unit, Math.round(median)], ["timer", "ns", 200]);
    assert.match(result.problems.at(-1).message, /timer, because this machine has no cycle counter/);
  });

  it("has its runs compared, region by region, and can fail a build", () => {
    const [before, after] = [[], ["-Os"]].map((flags) => measure("virt", "neoverse-n1", ...flags).run);
    const { regions, verdict, problems } = asmheatJson("diff", [before, after, "--noise", "1"]);
    assert.deepEqual(
      [verdict, regions.map(({ name, verdict }) => [name, verdict])],
      [
        "worse",
        [
          ["20 adds", "noise"],
          ["200 adds", "noise"],
          [SUM, "worse"],
        ],
      ],
    );
    assert.match(problems[0].message, /nothing.*optimised away/);
    const gate = (...runs) => asmheat(["diff", ...runs, "--noise", "1", "--threshold", "10"]).status;
    assert.deepEqual([gate(before, after), gate(after, before)], [3, 0]);
  });
});

const SWEEP = `#include <string>
#include "asmheat-caliper.h"
volatile int sink;
__attribute__((noipa)) void spin(int count) { while (count--) sink = count; }
template <int COUNT> void measure() {
  ASMHEAT_CALIPER(("a name too long to be held in place " + std::to_string(COUNT)).c_str(), COUNT) { spin(COUNT); }
}
int main() { measure<100>(), measure<200>(); }`;

describe("the caliper on Linux", () => {
  requires("gcc", "g++", "clang-19");

  for (const [compiler, ...flags] of [
    ["gcc", "-std=c99", "-ffunction-sections", "-Wl,--gc-sections"],
    ["g++", "-std=c++20", "-flto"],
    ["clang-19"],
  ])
    it(`measures each region of a ${compiler} build, and finds its loop`, () => {
      const result = asmheatJson("caliper", ["--", "./kernels"], { cwd: buildKernels(compiler, ...flags) });
      assert.deepEqual(
        result.regions.map(({ name }) => name),
        NAMES,
      );
      assert.deepEqual(
        result.regions.map(({ loops }) => loops.length > 0),
        [false, false, false, true],
      );
      assert.deepEqual([...new Set(byName(result)[SUM].loops.map(({ source }) => source.line))], [28]);
    });

  it("passes on the program's other output, and tells of its failure", () => {
    const script = "printf 'no line end'; ./kernels 2>&1; echo last; exit 3";
    const { stdout, stderr } = asmheat(["caliper", "--", "sh", "-c", script], { cwd: buildKernels("gcc") });
    assert.match(stdout, /^no line endlast\n\nRegions\n[^]*200 adds/);
    assert.match(stderr, /exited with status 3[^]*No loops are estimated.*--program/);
  });

  it("keeps a name that is a temporary, and estimates a sweep whose copies are alike", () => {
    const cwd = buildKernels("gcc");
    fs.writeFileSync(path.join(cwd, "sweep.cpp"), SWEEP);
    run("g++", ["-O2", "-g", "sweep.cpp", "-o", "sweep"], { cwd });
    assert.deepEqual(
      asmheatJson("caliper", ["--", "./sweep"], { cwd }).regions.map(({ name, loops }) => [
        name,
        loops.length,
      ]),
      [100, 200].map((count) => [`a name too long to be held in place ${count}`, 1]),
    );
  });

  it("says how to mark a region in a program that has none", () => {
    assertFails(["caliper", "--", "true"], 1, /printed no line from a caliper.*ASMHEAT_CALIPER/);
    assertFails(["caliper"], 2, /Give either a command/);
  });
});
