import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Session } from "../../server/engine/session";
import { openProfile } from "../../server/measure/runs/openProfile";
import { writePprof } from "../../server/report/pprof";
import { lineOf, scratch } from "../support/files";
import { findTool, perfRecord, requires, run } from "../support/tools";
import { buildCalls, calls, CALLS_SOURCE, count, FRAME_POINTERS, perfStacks } from "./support";

describe("call stacks as pprof", () => {
  requires("x86-64", "gcc", "perf", "pprof");

  it("has perf's numbers, lines and inlined frames in go tool pprof", async () => {
    const program = buildCalls("gcc", FRAME_POINTERS);
    const recording = perfRecord(`${program}.data`, [program, "20000000"], ["-g"]);
    const theirs = perfStacks(recording);
    const profile = await openProfile(recording);
    const file = path.join(scratch(), "profile.pb.gz");
    fs.writeFileSync(file, writePprof(new Session(profile).stackSamples()));
    const top = (...flags) =>
      run(findTool("pprof"), ["-top", "-nodefraction=0", "-sample_index=cpu-clock_samples", ...flags, file]);
    const row = (text, name) =>
      new RegExp(`(\\d+) .*% +(\\d+) +\\S+% +${name}$`, "m").exec(text).slice(1).map(Number);
    const functions = top();
    for (const name of ["work", "heavy", "recurse"])
      assert.deepEqual(row(functions, name), [
        count(theirs, ([leaf]) => leaf === name),
        count(theirs, (stack) => stack.includes(name)),
      ]);
    const inlined = `inlined .*calls.c:${lineOf(CALLS_SOURCE, "// inlined")} \\(inline\\)`;
    assert.deepEqual(row(top("-lines"), inlined), [0, count(theirs, calls("main", "heavy"))]);
    assert.match(functions, new RegExp(`File: calls\nBuild ID: ${profile.modules[0].recorded.buildId}\n`));
  });
});
