import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, requires, run } from "../support/tools";
import { edit, filesIn } from "./projects";

const STEPS = fs.readFileSync(path.join(PROGRAMS, "steps.c"), "utf8");
const SPIN =
  "long spin(void) { long sum = 0; for (volatile long i = 0; i < ROUNDS; i++) sum ^= 1; return sum; }";

describe("the verdict on a new build", () => {
  requires("x86-64", "perf", "gcc");
  const verdict = (cwd, ...command) => {
    const { stdout, stderr } = asmheat(["record", "--verdict", "--", ...command], { cwd });
    return /^error: .*/m.exec(stderr)?.[0] ?? stdout.trim().split("\n").at(-1);
  };
  const build = (cwd, script) => run("sh", ["-ec", script], { cwd });

  it("times the kept old build, and never calls a different result a gain", () => {
    const cwd = scratch({ "steps.c": STEPS });
    const rebuilt = (from, to) => {
      edit(path.join(cwd, "steps.c"), from, to);
      build(cwd, "gcc -O2 -g -pthread steps.c -o steps");
      return verdict(cwd, "./steps", "16000000");
    };
    const newestRun = () =>
      asmheat(["runs"], { cwd })
        .stdout.split("\n")
        .find((line) => line.includes("steps"));
    assert.match(rebuilt("", ""), /^There is no verdict/);
    assert.match(
      rebuilt("// Does", "// It does"),
      /^The compiled code is the same|code that was sampled is the same/,
    );
    assert.match(
      rebuilt("step++", "step += 2"),
      /^[\d.]+x faster \([\d.]+-[\d.]+\)\. Now .* at line \d+ of steps\.c\.$/,
    );
    assert.match(newestRun(), /x faster/);
    edit(path.join(cwd, "steps.c"), '"done"', '"oops"');
    assert.match(rebuilt("step += 2", "step += 4"), /^No verdict\. .*"done" where B prints "oops"/);
    assert.doesNotMatch(newestRun(), /x faster/);
  });

  it("runs an old library that a path was linked in for, and says that it cannot run an old plugin", () => {
    const main = "long spin(void); int main(void) { return spin(); }";
    const host =
      '#include <dlfcn.h>\nint main(void) { return ((long (*)(void))dlsym(dlopen("./libspin.so", RTLD_NOW), "spin"))(); }';
    const cwd = scratch({ "spin.c": SPIN, "main.c": main, "host.c": host });
    const library = (rounds) =>
      `gcc -O2 -g -shared -fPIC -Wl,-soname,libspin.so -DROUNDS=${rounds} spin.c -o libspin.so`;
    build(
      cwd,
      `${library(120_000_000)}; gcc -g main.c -L. -lspin -Wl,--disable-new-dtags,-rpath,"$PWD" -o main; gcc -g host.c -o host`,
    );
    for (const program of ["./main", "./host"]) verdict(cwd, program);
    build(cwd, library(30_000_000));
    assert.match(verdict(cwd, "./main"), /^[\d.]+x faster \(/);
    assert.match(verdict(cwd, "./host"), /libspin.so is loaded or started by its path/);
  });

  it("refuses copies that do not do the work of their runs", () => {
    const main = `#include <string.h>\n${SPIN}\nint main(int count, char **words) { return strlen(words[0]) < 9 ? spin() : 0; }`;
    const cwd = scratch({ "main.c": main });
    const rebuilt = (rounds) => (
      build(cwd, `gcc -O1 -g -DROUNDS=${rounds} main.c -o main`),
      verdict(cwd, "./main")
    );
    rebuilt(600_000_000);
    assert.match(rebuilt(300_000_000), /^error: The kept copy of the old build did far less work/);
  });
});

describe("trying a fix", () => {
  requires("x86-64", "perf", "gcc");
  const SUM = `#include <assert.h>
#include <stdio.h>
#ifndef ROUNDS
#define ROUNDS 20000
#endif
float values[4096];
float total(void);
int main(void) {
  for (int index = 0; index < 4096; index++) values[index] = index * 0.1f / 4096 + 0.37f;
  float last = 0;
  for (int round = 0; round < ROUNDS; round++) last = total();
  assert(last > 0);
  printf("%.*f\\n", DIGITS, last);
}`;
  const TOTAL =
    "extern float values[4096];\nfloat total(void) {\n  float sum = 0;\n  for (int index = 0; index < 4096; index++) sum += values[index];\n  return sum;\n}\n";
  function recorded(flags, digits = 0) {
    const cwd = scratch(
      { "src/main.c": SUM.replace("DIGITS", String(digits)), "src/total.c": TOTAL },
      "é fix",
    );
    run("gcc", [...flags, "-g", "src/main.c", "src/total.c", "-o", "sum"], { cwd });
    asmheatJson("record", ["--", "./sum"], { cwd });
    return cwd;
  }
  const TRY = ["perf.data", "--", "./sum"];

  it("builds a copy with the answer's flag, and gives the measured gain beside the promised one", () => {
    const cwd = recorded(["-O0", "-no-pie"]);
    const before = filesIn(cwd);
    const { fix, verdict } = asmheatJson("try", TRY, { cwd });
    assert.deepEqual(
      [fix.flags, fix.sideEffect, verdict, fix.promised.low > 1],
      ["-O2", null, "faster", true],
    );
    assert.deepEqual(filesIn(cwd), before);
  });

  it("names a flag that changes results, and shows the change", () => {
    const text = (digits) =>
      asmheat(["try", ...TRY], { cwd: recorded(["-O2"], digits) }).stdout.replace(/\s+/g, " ");
    assert.match(
      text(0),
      /^Measured with -O3 -fassociative-math.*x faster \(.* The estimate was [\d.]+ to [\d.]+x\. It changes how .* rounded/,
    );
    assert.match(text(7), /: no verdict\. The two sides print different results/);
  });

  it("does not take a compilation database of another build for the one that ran", () => {
    const cwd = recorded(["-O2"]);
    const entries = ["main", "total"].map((name) => ({
      directory: cwd,
      file: `src/${name}.c`,
      command: `gcc -O0 -g -c src/${name}.c`,
    }));
    fs.writeFileSync(path.join(cwd, "compile_commands.json"), JSON.stringify(entries));
    const { ratio } = asmheatJson("try", ["--flags=-O2", "--max-time=1", ...TRY], { cwd });
    assert.ok(ratio.value > 0.75, `${ratio.value}`);
  });

  it("refuses where the debug info does not give the build that ran", () => {
    assertFails(["try", ...TRY], 1, /cannot be built again .* the code that ran.*compile_commands/, {
      cwd: recorded(["-O0", "-DROUNDS=30000"]),
    });
  });
});
