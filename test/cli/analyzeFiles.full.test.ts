import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS } from "../support/files";
import { CROSS_COMPILER, plantSkid } from "../support/plantedSkid";
import { asmheat, asmheatJson, assertFails, requires, run } from "../support/tools";

describe("asmheat analyze, of files that it cannot take", () => {
  requires("x86-64", "gcc", CROSS_COMPILER);

  it("refuses an object file with a link command that works", () => {
    const cwd = plantSkid().folder;
    for (const compiler of ["gcc", CROSS_COMPILER]) {
      run(compiler, ["-O2", "-g", "-fno-pic", "-c", "grid.c", "-o", "my grid.o"], { cwd });
      const { status, stderr } = asmheat(["analyze", "my grid.o", "-f", "fill"], { cwd });
      assert.equal(status, 1);
      run("sh", ["-c", /Link it first: (.*)/.exec(stderr)[1]], { cwd });
      assert.equal(asmheatJson("analyze", ["my grid.elf", "-f", "fill"], { cwd }).loops.length, 2);
    }
  });

  it("says what is wrong with a file, a function, a core or a rule", () => {
    const cwd = plantSkid().folder;
    run("aarch64-linux-gnu-objcopy", ["--only-keep-debug", "grid", "grid.debug"], { cwd });
    run("gcc", ["-m32", "-c", "-xc", "/dev/null", "-o", "small.o"], { cwd });
    run("gcc", [path.join(PROGRAMS, "spin.S"), "-o", "spin"], { cwd });
    for (const [args, status, message] of [
      ["missing -f f", 1, /no such file/],
      [". -f f", 1, /is a folder/],
      ["grid.c -f f", 1, /not an ELF file/],
      ["perf.data -f f", 1, /is a recording/],
      ["grid.debug -f fill", 1, /debug file/],
      ["small.o -f f", 1, /32-bit/],
      ["grid -f never_called", 1, /no code for a function "never_called"/],
      ["spin -f main --core neoverse-n1", 1, /this code is for x86-64/],
      ["grid -f fill --core pentium-9", 2, /Unknown core.*neoverse-v1/],
      ["grid -f fill --disable nonsense", 2, /skid, .*missing-load.*not "nonsense"/],
      ["grid", 2, /--function/],
    ]) {
      assertFails(["analyze", ...args.split(" ")], status, message, { cwd });
    }
  });
});
