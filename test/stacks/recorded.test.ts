import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { OpenProfile } from "../../server/engine/open/openProfile";
import { flameTree } from "../../server/engine/stacks/flame";
import { openProfile } from "../../server/measure/runs/openProfile";
import { lineOf, SHARED } from "../support/files";
import { asmheat, asmheatJson, assertFails, codesOf, perfRecord, requires, run, sum } from "../support/tools";
import {
  buildCalls,
  calls,
  CALLS_SOURCE,
  callsIn,
  count,
  folded,
  FRAME_POINTERS,
  ourStacks,
  perfStacks,
} from "./support";

const EVENT = "cpu-clock:u";
const samplesOf = (cost) => cost.samples[EVENT];
const byName = (rows) => Object.fromEntries(rows.map((row) => [row.name, samplesOf(row)]));
const record = (program, flags, name = "perf.data") =>
  perfRecord(path.join(path.dirname(program), name), [program, "20000000"], flags);

describe("call stacks by frame pointer", () => {
  requires("x86-64", "gcc", "perf", "objdump");
  let program, recording, theirs;

  before(() => {
    program = buildCalls("gcc", FRAME_POINTERS);
    recording = record(program, ["-g"]);
    theirs = perfStacks(recording);
  });

  it("gives the totals of perf report --children", () => {
    const report = run("perf", [
      "report",
      "-i",
      recording,
      "--children",
      "-g",
      "none",
      "--sort",
      "sym",
      "--stdio",
    ]);
    const top = asmheatJson("top", [recording, "--sort", "total"]);
    for (const name of ["work", "light", "heavy", "recurse", "bare_leaf"]) {
      const share =
        top.functions.find((row) => row.name === name).total.periods[EVENT] / top.events[0].period;
      const expected = Number(new RegExp(`([\\d.]+)% +[\\d.]+% +\\[\\.\\] ${name}\\b`).exec(report)[1]);
      assert.ok(Math.abs(share * 100 - expected) < 0.006, `${name}: ${share} against ${expected}`);
    }
    assert.equal(sum(top.functions.map(samplesOf)), theirs.length);
    assert.match(
      asmheat(["top", recording, "--sort", "total"]).stdout,
      /total .*function\n(.*\n)?.*\d% +calls +main\n/,
    );
  });

  it("gives the callers of perf script, at the call instructions of objdump", () => {
    const { callers } = asmheatJson("callers", [recording, "-f", "work"]);
    const names = ["light", "heavy", "recurse", "finish"];
    assert.deepEqual(
      byName(callers),
      Object.fromEntries(names.map((name) => [name, count(theirs, calls(name, "work"))])),
    );
    for (const { name, sites } of callers) {
      const expected = callsIn(program, name).filter(({ callee }) => callee === "work");
      assert.deepEqual(
        sites.map(({ address }) => address),
        expected.map(({ address }) => address),
      );
    }
  });

  it("charges a call that ends its function to that function", () => {
    const { function: own, callers, callees } = asmheatJson("callers", [recording, "-f", "ends_in_call"]);
    const expected = count(theirs, (stack) => stack.includes("finish"));
    // `exit` keeps no frame pointer, so a stray sample in it hides `finish`.
    const strays = byName(callees).exit ?? 0;
    assert.ok(expected > 5 && strays < expected / 10);
    assert.deepEqual(
      [samplesOf(own.total), byName(callers), byName(callees).finish],
      [expected + strays, { main: expected + strays }, expected],
    );
    assert.equal(callees[0].sites[0].source[0].line, lineOf(CALLS_SOURCE, "// last"));
  });

  it("counts a sample once, however deep the recursion", () => {
    const { function: own, callers } = asmheatJson("callers", [recording, "-f", "recurse"]);
    const expected = count(theirs, (stack) => stack.includes("recurse"));
    assert.deepEqual(
      [samplesOf(own.total), byName(callers).recurse],
      [expected, count(theirs, calls("recurse", "recurse"))],
    );
  });

  it("puts a callee's cost on its call in the listing, and leaves the heat alone", () => {
    const { instructions } = asmheatJson("annotate", [recording, "-f", "heavy"]);
    const expected = count(theirs, calls("heavy", "work"));
    assert.deepEqual(
      instructions
        .filter((row) => row.calls)
        .map((row) => [row.address, samplesOf(row.calls), byName(row.calls.callees)]),
      [[callsIn(program, "heavy")[0].address, expected, { work: expected }]],
    );
    assert.equal(
      sum(instructions.map(samplesOf)),
      count(theirs, ([leaf]) => leaf === "heavy"),
    );
    const share = ((100 * expected) / theirs.length).toFixed(1);
    assert.match(
      asmheat(["annotate", recording, "-f", "heavy"]).stdout,
      new RegExp(`call .*work.*; ${share}% of the program in work\n`),
    );
  });

  it("says when a leaf with no frame hides its caller", () => {
    const result = asmheatJson("callers", [recording, "-f", "bare_leaf"]);
    assert.deepEqual(
      result.callers.map(({ name, sites }) => [name, sites[0].through]),
      [["main", "hidden"]],
    );
    assert.deepEqual(codesOf(result), ["stacks-skip-callers"]);
    assert.ok(result.stacks.cutShare < 0.05);
  });

  it("leads from an inlined function to the one that holds it", () => {
    const result = asmheatJson("callers", [recording, "-f", "inlined"]);
    assert.deepEqual([result.function.name, codesOf(result)[0]], ["main", "inlined"]);
  });
});

describe("call stacks of code with no frame pointers", () => {
  requires("x86-64", "gcc", "perf");
  let program;
  before(() => (program = buildCalls("gcc", ["-fomit-frame-pointer"])));

  it("are said to be cut short when they are followed by frame pointer, with the flags that mend them", () => {
    const top = asmheatJson("record", ["-o", "perf.data", "--call-graph", "fp", "--", program, "10000000"], {
      cwd: path.dirname(program),
    });
    assert.deepEqual([top.stacks.method, codesOf(top.stacks)], ["fp", ["stacks-cut"]]);
    assert.ok(top.stacks.cutShare > 0.9);
    assert.match(
      top.stacks.problems[0].message,
      /in calls keeps no frame pointer.*-fno-omit-frame-pointer.*--call-graph dwarf/,
    );
  });

  it("are unwound from copies of the stack as perf unwinds them", async () => {
    // A stray sample may fall in a PLT stub, the loader or exit. perf and we name or unwind those differently.
    const inOwnCode = (stacks) => folded(stacks.filter(([leaf]) => ["work", "bare_leaf"].includes(leaf)));
    const recording = path.join(path.dirname(program), "dwarf.data");
    const top = asmheatJson("record", ["-o", recording, "--call-graph", "dwarf", "--", program, "60000000"]);
    assert.deepEqual([top.stacks.method, codesOf(top.stacks)], ["dwarf", []]);
    const ours = inOwnCode(await ourStacks(recording));
    assert.ok(ours["main;hidden;bare_leaf"] > 5 && ours["main;ends_in_call;finish;work"] > 2);
    assert.deepEqual(ours, inOwnCode(perfStacks(recording)));

    // The binaries were kept, so a rebuild loses nothing.
    fs.renameSync(program, `${program}.old`);
    const kept = await ourStacks(recording).finally(() => fs.renameSync(`${program}.old`, program));
    assert.deepEqual(inOwnCode(kept), ours);
  });

  it("are said to be larger than a small copy", () => {
    const { stacks } = asmheatJson("top", [
      record(program, ["--call-graph", "dwarf,16", "-F", "999"], "small.data"),
    ]);
    assert.deepEqual(codesOf(stacks), ["stacks-too-deep"]);
  });

  it("can be left out, and the flame graph then goes by module", async () => {
    const recording = path.join(path.dirname(program), "plain.data");
    const top = asmheatJson("record", ["-o", recording, "--call-graph", "none", "--", program, "10000000"]);
    assert.deepEqual([top.stacks, top.functions[0].total], [undefined, undefined]);
    assertFails(["callers", recording], 1, /has no call stacks\. Record again/);
    assertFails(["top", recording, "--sort", "total"], 1, /has no call stacks/);
    const profile = await openProfile(recording);
    const [module] = flameTree(new OpenProfile(profile), profile.mainEvent).children;
    const hottest = top.functions[0];
    assert.deepEqual(
      [module.of.module, module.children[0].of.name, module.children[0].period],
      ["calls", hottest.name, Object.values(hottest.periods)[0]],
    );
  });
});

describe("call stacks of a public recording, through the kernel and unmapped code", () => {
  requires("shared", "perf");

  it("give each module the total of perf report --children", () => {
    const recording = path.join(SHARED, "recordings/quipper/perf.data.callgraph-3.8");
    const report = run("perf", [
      "report",
      "-f",
      "-i",
      recording,
      "--children",
      "-g",
      "none",
      "--sort",
      "dso",
      "--stdio",
    ]);
    const { functions, events } = asmheatJson("top", [recording, "--sort", "total"]);
    // None of its binaries is here, so each module is one row.
    const modules = functions.filter(({ module }) => module !== "[unknown]");
    assert.ok(modules.length >= 4);
    for (const { module, total } of modules.slice(0, 4)) {
      const row = report.split("\n").find((line) => line.trimEnd().endsWith(` ${path.basename(module)}`));
      assert.equal(((100 * total.periods.cycles) / events[0].period).toFixed(2), parseFloat(row).toFixed(2));
    }
  });
});
