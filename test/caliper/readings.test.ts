import assert from "node:assert/strict";
import fc from "fast-check";
import { cpuIdOf, ReadingFinder } from "../../server/measure/caliper/readings";
import { regionsOf } from "../../server/measure/caliper/regions";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, codesOf } from "../support/tools";

const READING = {
  ...{
    format: 1,
    name: "dot",
    unit: "cycles",
    min: 19,
    median: 20,
    p90: 22,
    bias: 7,
    clock: "pmu",
    items: 8,
  },
  ...{ samples: 101, repeats: 64, file: "dot.c", line: 9, architecture: "aarch64", cpu: 0x414fd0c1 },
};
const lineOf = (changes = {}) => `asmheat-caliper ${JSON.stringify({ ...READING, ...changes })}\n`;

describe("the lines of a caliper (synthetic)", () => {
  it("are found wherever the output is cut, and all else is passed on", () => {
    const parts = fc.array(fc.tuple(fc.stringMatching(/^[a-z{} \n]*$/), fc.string({ unit: "grapheme" })));
    const property = fc.property(parts, fc.integer({ min: 1, max: 500 }), (pairs, size) => {
      const text = pairs.map(([other, name]) => other + lineOf({ name })).join("");
      let passed = "";
      const finder = new ReadingFinder("the log", (piece) => (passed += piece));
      for (let start = 0; start < text.length; start += size) finder.add(text.slice(start, start + size));
      assert.deepEqual(
        finder.end().map(({ name }) => name),
        pairs.map(([, name]) => name),
      );
      assert.equal(passed, pairs.map(([other]) => other).join(""));
    });
    fc.assert(property, { seed: 1 });
  });

  it("make one region of each place and size", () => {
    const regions = regionsOf(
      [{}, { min: 5, median: 90 }, { median: 21 }, { items: 16 }].map((own) => ({ ...READING, ...own })),
    );
    assert.deepEqual(
      regions.map(({ items, min, median, samples }) => [items, min, median, samples]),
      [
        [8, 5, 21, 303],
        [16, 19, 20, 101],
      ],
    );
  });

  it("name the core as perf does", () =>
    assert.deepEqual(
      [
        READING,
        { architecture: "x86-64", vendor: "AuthenticAMD", cpu: 0xa10f11 },
        { architecture: "x86-64", vendor: "GenuineIntel", cpu: 0x806f8 },
      ].map(cpuIdOf),
      ["0x00000000414fd0c1", "AuthenticAMD,25,17,1", "GenuineIntel,6,143,8"],
    ));

  it("read the same from a terminal's log, with its marks, stamps and line ends", () => {
    const logs = { clean: lineOf(), saved: `\ufeffboot\r\n\r\n[12:00:01] ${lineOf().trim()}\x1b[0m \r\n` };
    const cwd = scratch(logs);
    const [clean, saved] = Object.keys(logs).map((log) => asmheatJson("caliper", ["--from", log], { cwd }));
    assert.deepEqual([saved.regions, saved.regions[0].median], [clean.regions, 20]);
  });

  it("say so when one region was met at very different costs", () => {
    const cwd = scratch({ log: lineOf() + lineOf({ median: 900 }) });
    assert.ok(codesOf(asmheatJson("caliper", ["--from", "log"], { cwd })).includes("caliper-mixed"));
  });

  it("are kept, shown again, and not replaced by a later result", () => {
    const cwd = scratch({ log: lineOf() });
    const { run, regions } = asmheatJson("caliper", ["--from", "log"], { cwd });
    assertFails(["caliper", "--from", "log", "--add-to", run], 1, /would be lost/, { cwd });
    assert.deepEqual(asmheatJson("caliper", ["--show", run]).regions, regions);
  });

  it("pass a gate only if each region that had a cost is shown to be no worse", () => {
    const [steady, empty] = [lineOf({ name: "steady", min: 500, median: 500 }), { min: 0, median: 0 }];
    const logs = { costly: steady + lineOf(), free: steady + lineOf(empty), gone: steady };
    const cwd = scratch(logs);
    const [costly, free, gone] = Object.keys(logs).map(
      (log) => asmheatJson("caliper", ["--from", log], { cwd }).run,
    );
    const gate = (...runs) => asmheat(["diff", ...runs, "--threshold", "30"]).status;
    assert.deepEqual(
      [
        gate(costly, costly),
        gate(free, free),
        gate(gone, costly),
        gate(free, costly),
        gate(costly, free),
        gate(costly, gone),
      ],
      [0, 0, 0, 3, 1, 1],
    );
  });

  it("are refused, with the line, when they are damaged or too new", () => {
    const cwd = scratch({
      cut: `boot\n${lineOf().slice(0, 80)}\n${lineOf()}`,
      newer: lineOf({ format: 2 }),
      none: "boot\n",
    });
    assertFails(["caliper", "--from", "cut"], 1, /Line 2 of cut .* damaged or cut short/, { cwd });
    assertFails(["caliper", "--from", "newer"], 1, /Line 1 of newer is from a newer caliper/, { cwd });
    assertFails(["caliper", "--from", "none"], 1, /none has no line from a caliper/, { cwd });
    assertFails(["caliper", "--from", "absent"], 1, /Cannot read absent/, { cwd });
  });
});
