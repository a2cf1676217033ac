import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS } from "../support/files";
import { requires } from "../support/tools";
import { check, GRID, isSampled, SHAPES, walkerName } from "./freshRecording";

describe("fresh recordings of many builds agree with perf script, llvm-symbolizer and objdump", () => {
  requires("x86-64", "perf", "objdump", "llvm-symbolizer-19");

  describe("gcc and g++", () => {
    requires("gcc", "g++");
    for (const [compiler, source] of [
      ["gcc", GRID],
      ["g++", SHAPES],
    ]) {
      for (const level of ["-O0", "-O2"]) {
        for (const linking of ["-fPIE -pie", "-fno-PIE -no-pie"]) {
          for (const perfFlags of [[], ["-g"]]) {
            const build = `${compiler} -g ${level} ${linking}`;
            const args = [compiler === "g++" && level === "-O2" ? "15" : "4"];
            it(`${build}${perfFlags.length > 0 ? ", with call stacks" : ""}`, () =>
              check(build, source, { args, perfFlags }));
          }
        }
      }
    }
    for (const flags of [
      "-gdwarf-4",
      "-gdwarf-3",
      "-gdwarf64",
      "-gz",
      "-flto",
      "-O3 -march=x86-64-v2",
      "-fno-plt",
      "-fcf-protection -Wl,-z,ibtplt",
      "-ffunction-sections -Wl,--gc-sections",
    ]) {
      it(`g++ ${flags}`, () => check(`g++ -g -O2 ${flags}`, SHAPES, { args: ["15"] }));
    }
    it("gcc -static", () =>
      check("gcc -g -O2 -static", GRID, {
        args: ["5"],
        isWanted: isSampled,
      }));
  });

  describe("ways to record", () => {
    requires("gcc");
    const ways = [
      "-z",
      "--call-graph dwarf",
      "-c 100000",
      // With a buffer for each CPU and no times, samples may come before their mapping, and then perf places none.
      "--no-timestamp --per-thread",
      "--buildid-mmap",
      "-d --sample-cpu",
      "-e page-faults:u -e task-clock:u",
    ];
    for (const flags of ways)
      it(flags, () => check("gcc -g -O2", GRID, { args: ["5"], perfFlags: flags.split(" ") }));
  });

  describe("clang, lld and mold", () => {
    requires("clang++-19", "ld.lld-19", "mold", "g++");
    for (const flags of [
      "-O0",
      "-O2 -fuse-ld=lld-19",
      "-O2 -gdwarf-4 -ffunction-sections -fuse-ld=lld-19 -Wl,--gc-sections",
      "-O2 -fuse-ld=mold",
      "-O2 -gline-tables-only",
    ]) {
      it(`clang++ ${flags}`, () =>
        check(`clang++-19 -g ${flags}`, SHAPES, { args: [flags === "-O0" ? "2" : "15"] }));
    }
  });

  describe("Go", () => {
    requires("go");

    it("go", async () => {
      const result = await check("go build", path.join(PROGRAMS, "collatz.go"), {
        isWanted: (subject) => isSampled(subject) || subject.label.startsWith("main."),
      });
      assert.equal(walkerName(result), "main.(*Walker).walk");
    });
  });
});
