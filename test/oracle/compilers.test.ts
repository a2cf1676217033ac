// One build by each compiler. compilers.full.test.ts sweeps their flags.

import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS } from "../support/files";
import { requires } from "../support/tools";
import { check, GRID, isSampled, SHAPES, walkerName } from "./freshRecording";

describe("fresh recordings agree with perf script, llvm-symbolizer and objdump", () => {
  requires(
    "x86-64",
    "perf",
    "objdump",
    "llvm-symbolizer-19",
    "gcc",
    "g++",
    "clang++-19",
    "ld.lld-19",
    "rustc",
  );

  it("gcc, compressed and with stack copies", () =>
    check("gcc -g -O2 -no-pie", GRID, { args: ["3"], perfFlags: ["-z", "--call-graph", "dwarf,1024"] }));
  it("g++, with call stacks", () => check("g++ -g -O2", SHAPES, { args: ["15"], perfFlags: ["-g"] }));
  it("clang++ and lld, with DWARF 4", () =>
    check("clang++-19 -gdwarf-4 -O2 -fuse-ld=lld-19", SHAPES, { args: ["15"] }));
  it("rustc", async () => {
    const result = await check("rustc -g -O", path.join(PROGRAMS, "collatz.rs"), {
      isWanted: (subject) => isSampled(subject) || subject.label.includes("collatz"),
    });
    assert.match(walkerName(result), /collatz::Walker.*::walk$/);
  });
});
