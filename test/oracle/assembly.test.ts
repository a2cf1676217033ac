import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { EXAMPLE, lineOf, PROGRAMS, scratch } from "../support/files";
import { CACHE_MISSES, CYCLES, mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheatJson, perfRecord, requires, run, sum } from "../support/tools";
import {
  assertCodeEqualsObjdump,
  assertCountsEqualPerf,
  assertFramesEqualSymbolizer,
  listingsOf,
} from "./compare";
import { objdumpInstructions, perfSamples } from "./oracles";

describe("x86-64 assembly with no .size or .type", () => {
  requires("x86-64", "perf", "gcc", "objdump");
  const source = path.join(PROGRAMS, "spin.S");
  let binary, recording;
  before(() => {
    binary = path.join(scratch(), "spin");
    run("gcc", ["-g", "-o", binary, source]);
    recording = perfRecord(`${binary}.data`, [binary]);
  });

  it("keeps a loop's label inside its function", () => {
    const { instructions, function: subject } = asmheatJson("annotate", [recording]);
    assert.equal(subject.name, "main");
    assert.deepEqual(
      instructions.map(({ text }) => text.split(" ")[0]),
      ["mov", "imul", "dec", "jne", "xor", "ret"],
    );
    assert.match(instructions[3].text, /<again>$/);
    assert.equal(instructions[1].source[0].line, lineOf(source, "imul"));
    const expected = perfSamples(recording).filter(({ symbol }) => symbol === "main" || symbol === "again");
    assert.equal(sum(instructions.map(({ samples }) => samples["cpu-clock:u"])), expected.length);
  });

  it("takes a bare local symbol for a function if it starts a file, or is called", () => {
    const loop = (name) => `${name}: mov $100000000, %ecx\n${name}_loop: dec %ecx\n jnz ${name}_loop\n ret\n`;
    const cwd = scratch({
      "bare.s": `${loop("first")}.globl main\nmain: call first\n call last\n xor %eax, %eax\n ret\n${loop("last")}`,
    });
    run("gcc", ["bare.s", "-o", "bare"], { cwd });
    const { functions } = asmheatJson("top", [
      perfRecord(path.join(cwd, "perf.data"), [path.join(cwd, "bare")]),
    ]);
    assert.deepEqual(
      functions
        .slice(0, 2)
        .map(({ name }) => name)
        .sort(),
      ["first", "last"],
    );
  });

  it("stays in step after instructions that capstone does not know", async () => {
    const ours = await listingsOf(recording, binary, ({ label }) => label === "never_run");
    assertCodeEqualsObjdump(binary, ours);
    assert.match(ours.listings[0].instructions[0].text, /^\.inst 0x62, /);
    assert.equal(ours.listings[0].instructions[4].text, "ret");
  });
});

describe("AArch64 code, with synthetic samples", () => {
  requires("perf", "aarch64-linux-gnu-gcc", "llvm-symbolizer-19");
  const OBJDUMP = ["aarch64-linux-gnu-objdump", []];
  const BASE = 0xaaaa_0000_0000;

  function buildWithSamples(flags: string[]) {
    const binary = path.join(scratch(), "grid");
    run("aarch64-linux-gnu-gcc", [
      "-g",
      ...flags,
      "-o",
      binary,
      path.join(EXAMPLE, "grid.c"),
      path.join(PROGRAMS, "pool-aarch64.S"),
    ]);
    // In these builds a code address equals its file offset.
    const samples = objdumpInstructions(binary, ...OBJDUMP)
      .filter(({ symbol }) => /^(main|fill|sum_by)/.test(symbol))
      .flatMap(({ address }, index) =>
        Array(index % 4).fill(
          sample({ address: BASE + Number(address), event: index % 3 === 0 ? 1 : 0, period: 1000 + index }),
        ),
      );
    const recording = `${binary}.data`;
    fs.writeFileSync(
      recording,
      syntheticRecording(
        [mmap({ start: BASE, size: 0x10000, path: binary }), ...samples],
        [CYCLES, CACHE_MISSES],
      ),
    );
    return { binary, recording };
  }

  for (const flags of [
    "-O0",
    "-O3",
    "-O3 -march=armv8.5-a+sve -mbranch-protection=standard -Wl,-z,force-bti",
  ]) {
    it(`agrees with perf script, llvm-symbolizer and objdump at ${flags}`, async () => {
      const { binary, recording } = buildWithSamples(flags.split(" "));
      const ours = await listingsOf(recording, binary);
      assertCountsEqualPerf(recording, binary, ours);
      assertFramesEqualSymbolizer(binary, ours);
      assertCodeEqualsObjdump(binary, ours, ...OBJDUMP);
    });
  }

  it("shows a literal pool as data, and an unknown word as .inst", () => {
    const { instructions } = asmheatJson("annotate", [
      buildWithSamples(["-O2"]).recording,
      "--function",
      "pooled",
    ]);
    assert.deepEqual(
      instructions.map(({ text }) => text.replace(/#0x\w+ /, "")),
      [
        "ldr x1, <pooled+0x8>",
        "b <.L1>",
        ".word 0xd503201f",
        ".word 0xd503201f",
        ".inst 0xffffffff",
        "tbnz w1, #3, <.L1>",
        "cbz x0, <.L2>",
        "b.ne <.L1>",
        "b <puts@plt>",
      ],
    );
  });
});
