import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { readRecording } from "../../server/read/perf/recording";
import { copyOfExample } from "../support/files";
import { SYNTHETIC_LOAD, withSyntheticSpe } from "../support/syntheticSpe";
import { crossBuildExample, writeSyntheticRun } from "../support/syntheticSpeRun";
import { asmheat, asmheatJson, codesOf, perfRecord, requires, run, sum } from "../support/tools";
import { tally } from "./compare";
import { asDumped, parseDump } from "./speDump";

/** The samples that perf makes from SPE records: one "instructions" each, and one more for each kind of miss. */
function perfSpeSamples(recording: string, fields = "event,ip,sym,symoff") {
  const text = run("perf", ["script", "-i", recording, "--itrace=i1ifmtb", "-F", fields]);
  const rows = [...text.matchAll(/^ *(\S+?)(?::\w+)?: +(?:(\d+) +)?[0-9a-f]+ (.*?)(?:\+(0x[0-9a-f]+))?$/gm)];
  return rows.map(([, event, weight, symbol, offset]) => ({
    event,
    weight: Number(weight),
    symbol,
    offset: Number(offset),
  }));
}

describe("synthetic SPE runs of a real AArch64 program, against perf", () => {
  requires("perf");
  let program;
  before(() => (program = crossBuildExample()));

  it("decode field by field as in perf's dump", async () => {
    const recording = writeSyntheticRun(program);
    const ours = [];
    await readRecording(recording, {
      add() {},
      addSpe: (_module, _offset, record) => ours.push(asDumped(record)),
    });
    assert.equal(ours.length, 2160);
    assert.deepEqual(ours, parseDump(run("perf", ["report", "-D", "-i", recording])));
  });

  for (const context of [true, false]) {
    it(`give each instruction perf's counts and latency, ${context ? "with" : "without"} context packets`, () => {
      const recording = writeSyntheticRun(program, { context });
      const { instructions, events, problems } = asmheatJson("annotate", [recording]);
      assert.deepEqual(
        [events.map(({ name, samples, precise }) => [name, samples, precise]), problems],
        [[["spe", 2160, true]], []],
      );
      const samples = perfSpeSamples(recording, "hw:event,ip,sym,symoff,weight").filter(
        ({ symbol }) => symbol === "sum_by_columns",
      );
      const theirs = instructions.map((_, index) => {
        const of = (name) => samples.filter(({ event, offset }) => event === name && offset === 4 * index);
        const counts = ["instructions", "l1d-miss", "llc-miss", "tlb-miss", "branch-miss"].map(
          (name) => of(name).length,
        );
        return [...counts, sum(of("instructions").map(({ weight }) => weight))];
      });
      const ours = instructions.map(({ samples, spe }) => [
        ...[samples.spe, spe.l1Miss, spe.llcMiss, spe.tlbMiss, spe.mispredict, spe.latency.total],
      ]);
      assert.deepEqual(ours, theirs);
      assert.ok(ours[0].every((_, column) => ours.some((row) => row[column] > 0)));
    });
  }

  it("add up the issue and translation latencies and the data sources of perf's dump", () => {
    const recording = writeSyntheticRun(program);
    const dump = parseDump(run("perf", ["report", "-D", "-i", recording]));
    const [{ spe }] = asmheatJson("top", [recording]).functions;
    const total = (name) => sum(dump.map((fields) => Number(fields[name] ?? 0)));
    assert.deepEqual(spe.latency, { total: total("TOT"), issue: total("ISSUE"), translation: total("XLAT") });
    const names = {
      0: "l1",
      8: "l2",
      9: "peer",
      10: "cluster",
      11: "systemCache",
      12: "peerCluster",
      13: "remote",
      14: "dram",
    };
    const loads = dump.filter((fields) => fields["OP"] === "LD");
    assert.deepEqual(
      spe.sources,
      tally(loads, (fields) => names[fields["DATA-SOURCE"]]),
    );
  });

  it("show the chosen figure, and the hottest instruction's detail, in the terminal", () => {
    const recording = writeSyntheticRun(program, { cycles: 40, minLatency: 1 });
    const { samples, spe } = asmheatJson("annotate", [recording]).instructions.find(
      ({ spe }) => spe.tlbMiss > 0,
    );
    const rate = (100 * spe.tlbMiss) / samples.spe;
    const { stdout } = asmheat(["annotate", recording, "--event", "tlb-miss-rate"]);
    assert.match(stdout, new RegExp(`${rate.toFixed(1)}% +[0-9a-f]+  ldr`));
    assert.ok(stdout.includes(`TLB misses: ${spe.tlbMiss} of ${samples.spe} accesses (${rate.toFixed(1)}%)`));
    assert.match(stdout, /not shares of time[^]*only the operations that SPE's filter kept/);
    assert.match(asmheat(["annotate", recording]).stdout, /of the program's cycles/);
  });
});

describe("a real recording with synthetic SPE data added", () => {
  requires("perf", "gcc");

  for (const flags of [["--buildid-mmap"], ["-e", "task-clock:u", "--sample-cpu"]]) {
    it(`has a record for each sample, for us and for perf (${flags.join(" ")})`, () => {
      const folder = copyOfExample();
      run("gcc", ["-g", "-O2", "grid.c", "-o", "grid"], { cwd: folder });
      const real = perfRecord(
        path.join(folder, "real.data"),
        ["sh", "-c", `${folder}/grid 1 & ${folder}/grid 1; wait`],
        flags,
      );
      const recording = path.join(folder, "synthetic.data");
      fs.writeFileSync(recording, withSyntheticSpe(fs.readFileSync(real)));

      const theirs = tally(
        perfSpeSamples(recording).filter(({ event }) => event === "l1d-miss"),
        ({ symbol }) => symbol,
      );
      const tops = [real, recording].map((file) => asmheatJson("top", [file]));
      assert.ok(!codesOf(tops[1]).includes("damaged-header"));
      const [before, after] = tops.map(({ functions }) => functions);
      for (const name of ["fill", "sum_by_columns"]) {
        const { samples } = before.find((row) => row.name === name);
        const count = sum(Object.values(samples));
        const row = after.find((row) => row.name === name);
        assert.deepEqual(row.samples, { ...samples, spe: count });
        assert.deepEqual(
          [theirs[name], row.spe.l1Miss, row.spe.tlbMiss, row.spe.sources.dram, row.spe.latency.total],
          [count, count, count, count, count * SYNTHETIC_LOAD.total],
        );
      }
    });
  }
});
