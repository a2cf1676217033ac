// What `record` takes by default of programs with no frame pointers.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { asmheatJson, requires, run } from "../support/tools";
import { assertWholeAndSmall, record, useShapes } from "./shapes";
import { buildCalls, folded, FRAME_POINTERS, ourStacks, perfStacks } from "./support";

describe("the default call stacks of code with no frame pointers", () => {
  requires("x86-64", "gcc", "perf");
  useShapes();

  it("are whole, in an ordinary small file that has every sample and no stack copy", async () => {
    const file = assertWholeAndSmall("perf");
    assert.deepEqual(folded(await ourStacks(file), "compare"), folded(perfStacks(file), "compare"));
    assert.match(newMachine().text("callers", file).stdout, /estimated from \d+ stack samples/);
  });

  it("have every caller of a run of some hundredths of a second", async () => {
    const stacks = folded(await ourStacks(record([buildCalls("gcc")]).file));
    const recursion = Array(6).fill("recurse").join(";");
    for (const calls of [
      "light;work",
      "heavy;work",
      "hidden;bare_leaf",
      `${recursion};work`,
      "ends_in_call;finish;work",
    ])
      assert.ok(stacks[`main;${calls}`] > 0, calls);
  });

  it("claim no caller for another event than time, where several could have had it", () => {
    // No PMU is at hand, so page faults stand in for its further events. Only the call in main is common to both paths.
    const source = `#define APART __attribute__((noipa))
      char pages[4096 * 400];
      APART void touch(char *page) { for (volatile int i = 0; i < 100000; i++) *page = 1; }
      APART void fresh(int page) { touch(pages + 4096 * page); asm(""); }
      APART void again(int page) { touch(pages + 4096 * page); asm("nop"); }
      APART void both(void) { for (int page = 0; page < 400; page++) fresh(page), again(page); }
      int main(void) { both(); return 0; }`;
    const folder = scratch({
      "p.c": source,
      perf: '#!/bin/sh\n[ "$1" = record ] && shift && set -- record -e page-faults/period=1/u "$@"\nexec perf "$@"',
    });
    fs.chmodSync(path.join(folder, "perf"), 0o755);
    run("gcc", ["-O2", "p.c", "-o", "p"], { cwd: folder });
    const file = path.join(folder, "perf.data");
    asmheatJson("record", ["-o", file, "--no-keep", "--perf", "./perf", "--", "./p"], { cwd: folder });
    const { functions, events } = asmheatJson("top", [file, "--sort", "total"]);
    const totalsOf = (name) =>
      events.map((event) => functions.find((row) => row.name === name).total.samples[event.name]);
    const [[faults, time], [, timeAgain]] = [totalsOf("main"), totalsOf("again")];
    assert.ok(faults > 390 && timeAgain > time / 10, `${faults}, ${time}, ${timeAgain}`);
    assert.equal(totalsOf("again")[0], 0);
    assert.equal(run("perf", ["evlist", "-i", file]).trim().split("\n").length, 2);
  });

  it("are each sample's own, and no estimate, where the code keeps frame pointers", () => {
    const { top, totals } = record([buildCalls("gcc", [...FRAME_POINTERS, "-O0"]), "10000000"]);
    assert.deepEqual([top.stacks.method, top.stacks.estimate, totals.main > 0.95], ["fp", null, true]);
  });
});
