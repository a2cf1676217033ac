import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { INTERPRETER_LOOP, pythonCommand } from "../support/python";
import { asmheatJson, perfRecord, requires } from "../support/tools";
import {
  assertCodeEqualsObjdump,
  assertCountsEqualPerf,
  assertFramesEqualSymbolizer,
  listingsOf,
} from "./compare";

describe("CPython", () => {
  requires("x86-64", "perf", "python3", "python with -g", "objdump", "llvm-symbolizer-19");

  it("agrees with perf script, llvm-symbolizer and objdump in every sampled function", async () => {
    const recording = perfRecord(path.join(scratch(), "perf.data"), pythonCommand());
    const { function: subject, instructions } = asmheatJson("annotate", [recording]);
    assert.equal(subject.name, INTERPRETER_LOOP);
    assert.ok(instructions.length > 10_000);

    const ours = await listingsOf(recording, subject.module);
    assertCountsEqualPerf(recording, subject.module, ours);
    assertFramesEqualSymbolizer(subject.module, ours);
    assertCodeEqualsObjdump(subject.module, ours);
  });
});
