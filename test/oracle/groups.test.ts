import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, perfRecord, requires, run, sum } from "../support/tools";
import { GRID } from "./freshRecording";
import { perfSamples, symbolAddresses, symbolizerFrames } from "./oracles";

describe("top --by, on a fresh recording", () => {
  requires("x86-64", "perf", "gcc", "llvm-symbolizer-19");
  let binary, recording;
  const samplesOf = ({ samples }) => sum(Object.values(samples));

  before(() => {
    binary = path.join(scratch(), "grid");
    run("gcc", ["-O2", "-g", GRID, "-o", binary]);
    // The shell's loop puts samples in other modules.
    const script = `i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; "${binary}" 2`;
    recording = perfRecord(`${binary}.data`, ["sh", "-c", script]);
  });

  it("gives each module the samples that perf report does", () => {
    const report = run("perf", ["report", "-f", "-i", recording, "--stdio", "-q", "-n", "--sort", "dso"]);
    const expected = [...report.matchAll(/% +(\d+) +(\S+)/g)].map(([, count, name]) => [name, Number(count)]);
    const { modules, events } = asmheatJson("top", [recording, "--by", "module"]);
    assert.ok(expected.length >= 3);
    assert.deepEqual(
      new Map(modules.map((row) => [path.basename(row.module), samplesOf(row)])),
      new Map(expected),
    );
    assert.equal(sum(modules.map(samplesOf)), events[0].samples);
  });

  it("gives each function the samples whose innermost frame llvm-symbolizer puts in it", () => {
    const starts = symbolAddresses(binary);
    const samples = perfSamples(recording).filter(
      ({ module, symbol }) => module === binary && starts.has(symbol),
    );
    const addresses = samples.map(({ symbol, offset }) => `0x${(starts.get(symbol) + offset).toString(16)}`);
    const chains = symbolizerFrames(binary, addresses).filter((frames) => frames.length > 0);
    const { inlinedFunctions: rows, events } = asmheatJson("top", [recording, "--by", "inlined"]);
    for (const name of ["mix", "fill", "sum_by_columns", "sum_by_rows"]) {
      const [row, ...others] = rows.filter((each) => each.name === name);
      const own = chains.filter(([{ symbol }]) => symbol === name);
      assert.deepEqual([samplesOf(row), others], [own.length, []], name);
      assert.equal(sum(row.inlinedInto.map(samplesOf)), own.filter((frames) => frames.length > 1).length);
    }
    assert.equal(sum(rows.map(samplesOf)), events[0].samples);
  });

  it("prints both as tables, and has no totals for them", () => {
    const text = (...args) => asmheat(["top", recording, ...args]).stdout;
    assert.match(
      text("--by", "inlined"),
      /% +[\d,]+ +grid +mix \(inlined into (fill, sum_by_columns|sum_by_columns, fill)\)\n/,
    );
    assert.match(
      text("--by", "module", "--limit", "1"),
      /samples +module\n.*% +[\d,]+ +\S+\n… and \d+ colder modules/,
    );
    assertFails(["top", recording, "--by", "module", "--sort", "total"], 2, /--by function/);
  });
});
