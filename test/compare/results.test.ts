import assert from "node:assert/strict";
import { gateOf } from "../../server/engine/compare/gate";
import { resultsInJson } from "../../server/engine/compare/runs";
import { subjectsOfTotals } from "../../server/engine/compare/subjects";
import { compareTotals } from "../../server/engine/compare/totals";
import { scratch } from "../support/files";
import { asmheat, assertFails } from "../support/tools";

type StatChoices = { wall?: number; cpu?: number; more?: object[]; [field: string]: unknown };

const CRASHED = { problems: [{ code: "program-crashed", message: "It crashed." }] };

function counter(name, mean, unit = "") {
  const runs = mean === null ? [] : [0.999, 1, 1.001, 1, 1].map((share) => share * mean);
  return { name, unit, mean, runs, status: mean === null ? "not-supported" : "counted" };
}

/** Synthetic JSON of `stat`. Times are in milliseconds. */
function stat({ wall = 100, cpu = 100, more = [], ...rest }: StatChoices = {}) {
  return {
    counters: [
      counter("duration_time", wall && wall * 1e6, "ns"),
      counter("task-clock", cpu, "msec"),
      ...more,
    ],
    ...rest,
  };
}

/** Synthetic JSON of `calls`. */
function calls(median, rest = {}) {
  const spread = {
    calls: 5000,
    median,
    mean: median * 1.02,
    p90: median * 1.1,
    p99: median * 1.3,
    max: median * 5,
  };
  return { function: "parse", unit: "ns", ...spread, ...rest };
}

function compare(before, after, event = undefined) {
  const sides = {
    before: [resultsInJson(JSON.stringify(before), "a")],
    after: [resultsInJson(JSON.stringify(after), "b")],
  };
  const totals = compareTotals(sides, { allowance: 0.15 });
  const figures = [...totals.counters, ...totals.ratios, ...(totals.calls?.figures ?? [])];
  return {
    verdicts: Object.fromEntries(figures.map(({ name, change }) => [name, change.verdict])),
    notes: totals.caveats.map(({ message }) => message),
    outcome: gateOf(subjectsOfTotals(sides, totals, event), 10, totals).outcome,
  };
}

describe("comparing synthetic results of stat", () => {
  it("gates on wall time as well as CPU time, in whatever unit each has", () => {
    assert.equal(compare(stat(), stat()).outcome, "passed");
    assert.equal(compare(stat(), stat({ wall: 200 })).outcome, "regression");
    assert.equal(compare(stat(), stat({ cpu: 200 })).outcome, "regression");
    assert.equal(compare(stat(), stat({ wall: 108 })).outcome, "inconclusive");
    const inNanoseconds = {
      counters: [counter("duration_time", 1e8, "ns"), counter("task-clock", 1e8, "ns")],
    };
    assert.equal(compare(stat(), inNanoseconds).outcome, "passed");
  });

  it("holds instructions to a narrower band than time, and compares none across architectures", () => {
    const counted = (scale, architecture) =>
      stat({
        cpu: 100 * scale,
        architecture,
        more: [counter("instructions", 1e9 * scale), counter("context-switches", 3 * scale ** 20)],
      });
    const portable = { duration_time: "noise", "task-clock": "noise", "context-switches": "noise" };
    assert.deepEqual(compare(counted(1, "x86_64"), counted(1.04, "x86_64")).verdicts, {
      ...portable,
      instructions: "worse",
    });
    const across = compare(counted(1, "x86_64"), counted(1.04, "aarch64"));
    assert.deepEqual(across.verdicts, portable);
    assert.ok(across.notes.includes("Not compared: instructions (not alike on different architectures)."));
  });

  it("names every counter that it leaves out, and passes no gate on one", () => {
    const before = stat({
      more: [counter("cycles", 1e9), counter("branches", null), counter("page-faults", 50)],
    });
    const after = stat({ more: [counter("cycles", null), counter("branches", null)] });
    assert.deepEqual(compare(before, after).notes, [
      "Not compared: cycles (not supported in b).",
      "Not compared: branches (not supported in any run).",
      "Not compared: page-faults (not asked for in b).",
    ]);
    assert.equal(compare(before, after, "cycles").outcome, "inconclusive");
    assert.equal(compare(stat(), stat({ cpu: null })).outcome, "inconclusive");
    assert.equal(compare(stat({ wall: 0 }), stat({ wall: 0 })).outcome, "inconclusive");
    const withoutMean = {
      counters: [{ name: "task-clock", unit: "msec", mean: null, runs: [300, 301, 302] }],
    };
    assert.equal(compare(stat(), withoutMean).outcome, "regression");
  });

  it("compares ratios, each in its own direction", () => {
    const counted = (scale) =>
      stat({
        ratios: [
          ["IPC", "instructions", "cycles", ""],
          ["MPKI", "cache-misses", "instructions", "MPKI"],
          ["CPUs used", "task-clock", "duration_time", ""],
        ].map(([name, numerator, denominator, unit]) => ({
          name,
          numerator,
          denominator,
          unit,
          value: scale,
          runs: [scale, scale],
        })),
        topDown: { metrics: [{ name: "retiring", title: "Retiring", percent: 20 * scale }] },
      });
    assert.deepEqual(Object.entries(compare(counted(1), counted(2)).verdicts).slice(2), [
      ["IPC", "better"],
      ["cache-misses per instructions", "worse"],
      ["CPUs used", "changed"],
      ["retiring", "changed"],
    ]);
    assert.match(compare(counted(1), stat()).notes[0], /^Not compared: IPC, .* \(no value in b\)/);
  });

  it("calls no run better that crashed, was stopped by the clock, or only watched a process", () => {
    for (const how of [CRASHED, { stoppedEarly: true }, { command: ["(process 7)"] }]) {
      for (const before of [stat(), stat(how)]) {
        const { verdicts, outcome } = compare(before, stat({ wall: 10, cpu: 10, ...how }));
        assert.deepEqual([...Object.values(verdicts), outcome], ["unknown", "unknown", "inconclusive"]);
      }
    }
  });

  it("takes no count for better that only leaves out the kernel", () => {
    const userOnly = stat({
      more: [counter("cycles", 1e8)],
      problems: [{ code: "user-space-only", message: "" }],
    });
    assert.equal(
      compare(stat({ more: [counter("cycles", 1e9)], problems: [] }), userOnly).verdicts.cycles,
      "unknown",
    );
  });
});

describe("comparing synthetic results of calls", () => {
  it("fails slower calls, also where only a few of them are slower", () => {
    const cwd = scratch({
      "a.json": JSON.stringify(calls(1000)),
      "b.json": JSON.stringify(calls(2000)),
      "other.json": JSON.stringify(calls(1000, { function: "print" })),
    });
    const { status, stdout } = asmheat(["diff", "a.json", "b.json", "--threshold", "10", "-f", "parse"], {
      cwd,
    });
    assert.equal(status, 3);
    assert.match(stdout, /median call +1\.00 µs +2\.00 µs .* worse/);
    assertFails(["diff", "a.json", "other.json"], 1, /different functions: parse, print/, { cwd });
    assert.equal(
      compare(calls(1000), calls(1000, { mean: 1900, p99: 20_000, max: 30_000 })).outcome,
      "regression",
    );
    assert.equal(compare(calls(1000), calls(500)).outcome, "passed");
  });

  it("takes the probes' cost off, and allows for its noise", () => {
    const probed = (own, bias) => calls(own + bias, { bias: { median: bias }, corrected: calls(own) });
    assert.equal(compare(probed(1000, 3000), probed(1000, 1000)).verdicts.median, "noise");
    assert.equal(compare(probed(20, 1000), probed(60, 1000)).outcome, "inconclusive");
  });

  it("gives no verdict on a run that crashed, or on the first calls against all of them", () => {
    const capped = { problems: [{ code: "size-cap", message: "" }] };
    assert.equal(compare(calls(1000), calls(500, CRASHED)).verdicts.median, "unknown");
    assert.equal(compare(calls(1000), calls(500, capped)).verdicts.median, "unknown");
    const { verdicts, notes } = compare(calls(1000, capped), calls(2000, capped));
    assert.deepEqual([verdicts.median, verdicts.calls, notes], ["worse", "unknown", []]);
  });
});
