import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { assertNoKernelAddress, filesOf, holding, SECRET, SOURCE } from "./exporting";
import { newMachine } from "./machine";

describe("an export of a recording made here", () => {
  requires("x86-64", "gcc", "perf", "root");
  let cwd;
  before(() => run("gcc", ["-O2", "-g", "p.c", "-o", "p"], { cwd: (cwd = scratch({ "p.c": SOURCE })) }));

  it("holds no secret of the environment or the command, and only its owner can read it", () => {
    const machine = newMachine(cwd);
    Object.assign(machine.options.env, { FAKE_TOKEN: SECRET });
    const command = ["env", `OTHER=${SECRET}`, "./p", `--api-key=${SECRET}`, "--size=3"];
    const top = machine.json("record", "--call-graph", "dwarf", "--", ...command);
    assert.ok(fs.readFileSync(path.join(cwd, "perf.data")).toString("latin1").split(SECRET).length > 10);
    machine.json("runs", "export", "last", "-o", "a.asmheat");
    const output = path.join(cwd, "a.asmheat");
    assert.equal(fs.statSync(output).mode & 0o777, 0o600);
    assert.deepEqual(holding(filesOf(output), SECRET.slice(0, 8)), []);
    assertNoKernelAddress(filesOf(output));
    assert.doesNotMatch(machine.text("report", "last", "--format", "html", "-o", "-").stdout, /hunter2|^$/);
    const other = newMachine();
    const opened = other.json("top", output);
    assert.deepEqual([opened.functions, opened.stacks], [top.functions, top.stacks]);
    assert.equal(other.json("runs", "show", output).command.at(-1), "--size=3");
  });
});
