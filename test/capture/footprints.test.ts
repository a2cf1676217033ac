import assert from "node:assert/strict";
import path from "node:path";
import { newMachine } from "../runs/machine";
import { lineOf, PROGRAMS } from "../support/files";
import { requires, run } from "../support/tools";

const SOURCE = path.join(PROGRAMS, "footprints.c");

describe("explaining a real recording", () => {
  requires("x86-64", "gcc", "perf");
  let machine;

  before(() => {
    machine = newMachine();
    run("gcc", ["-O2", "-g", SOURCE, "-o", "program"], machine.options);
    machine.json("record", "--", "./program");
  });
  const answersIn = (file) =>
    Object.fromEntries(machine.json("explain", file).answers.map((answer) => [answer.function, answer]));

  it("tells hits from misses in the same code, and charges the allocator to the line that calls it", () => {
    const { chase_small: small, chase_large: large, churn } = answersIn("perf.data");
    assert.deepEqual([small.cause, large.cause], ["chain", "memory"]);
    assert.deepEqual([churn.cause, churn.source.line], ["allocation", lineOf(SOURCE, "malloc(2000)")]);
  });

  it("gives the same answers from an export", () => {
    machine.json("runs", "export", "last", "-o", "run.asmheat");
    const [exported, original] = ["run.asmheat", "perf.data"].map((file) => answersIn(file).chase_large);
    assert.match(original.evidence.join(" "), /range over about/);
    assert.deepEqual(exported, original);
  });
});
