import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { FIXTURE, newMachine } from "../runs/machine";
import { EXAMPLE, PROGRAMS, scratch } from "../support/files";
import { attempt, CLI, eventually, isRunning, requires, run, startAsmheat } from "../support/tools";

const RECORDING = path.join(EXAMPLE, "recorded/perf.data");

describe("no work is lost", () => {
  requires("perf", "gcc");
  let machine, spend;
  const contents = () =>
    Object.fromEntries(
      fs
        .readdirSync(machine.cwd)
        .map((name) => [name, fs.readFileSync(path.join(machine.cwd, name), "latin1")]),
    );
  /** No file can grow past `blocks` of 512 bytes. */
  const limited = (blocks: number, args: string[], redirection = "") =>
    attempt(
      "sh",
      ["-c", `ulimit -f ${blocks}; "$@" ${redirection}`, "sh", process.execPath, CLI, ...args],
      machine.options,
    );

  before(() => {
    spend = path.join(scratch(), "spend");
    run("gcc", ["-O1", path.join(PROGRAMS, "spend.c"), "-o", spend]);
  });
  beforeEach(() => (machine = newMachine(scratch({ "perf.data": "good", "perf.data.old": "older" }))));

  for (const blocks of [0, 40])
    it(`when a recording cannot grow past ${blocks} blocks`, () => {
      const before = contents();
      const { status, stderr } = limited(blocks, ["record", "-F", "20000", "--", spend, "300", "0", "0"]);
      assert.deepEqual([status, contents()], [1, before]);
      assert.match(stderr, /could not write the recording.*ulimit -f/);
    });

  it("when a report cannot be written whole, or would replace an exported run", () => {
    fs.writeFileSync(path.join(machine.cwd, "report.html"), "earlier");
    fs.copyFileSync(FIXTURE, path.join(machine.cwd, "x.asmheat"));
    const before = contents();
    const { status, stderr } = limited(8, ["report", RECORDING, "-o", "report.html"]);
    assert.deepEqual([status, /Cannot write report.html: file too large/.test(stderr)], [1, true], stderr);
    machine.fails(["report", RECORDING, "--format", "html", "-o", "x.asmheat"], /is an exported run/);
    assert.deepEqual(contents(), before);
  });

  it("in silence, when output that goes to a file is cut short", () => {
    for (const args of [
      ["annotate", RECORDING, "--json"],
      ["report", RECORDING, "--format", "html"],
    ]) {
      const { status, stderr } = limited(1, args, "> out");
      assert.deepEqual([status, /output is cut short: file too large/.test(stderr)], [1, true], stderr);
    }
  });

  it("when several records have the same output at once", async () => {
    const names = ["one", "two", "three"];
    const programs = scratch();
    const started = names.map((name) => {
      const program = path.join(programs, name);
      fs.copyFileSync(spend, program);
      // They wait for each other, so that they end together.
      const script = `"$0" 50 0 0; touch "$0.done"; until [ $(ls "${programs}"/*.done | wc -l) = ${names.length} ]; do sleep 0.2; done`;
      return startAsmheat(["record", "--name", name, "--", "sh", "-c", script, program], machine.options)
        .result;
    });
    for (const { status, stderr } of await Promise.all(started)) assert.equal(status, 0, stderr);
    for (const name of names) {
      const modules = machine.json("top", name).functions.map(({ module }) => path.basename(module ?? ""));
      assert.deepEqual(
        names.filter((other) => modules.includes(other)),
        [name],
      );
    }
    assert.deepEqual(Object.keys(contents()), ["perf.data", "perf.data.old"]);
  });

  it("and nothing is left running or lying about, when asmheat is killed", async () => {
    const before = contents();
    const file = path.join(scratch(), "pids");
    const script = `trap "" INT TERM HUP PIPE; sleep 1000 & echo $PPID $$ $! > "${file}"; wait`;
    const { child } = startAsmheat(
      ["record", "--duration", "500", "--", "sh", "-c", script],
      machine.options,
    );
    const pids = await eventually(() =>
      /^(\d+) (\d+) (\d+)\n/.exec(fs.readFileSync(file, "utf8")).slice(1).map(Number),
    );
    child.kill("SIGKILL");
    await eventually(() => assert.deepEqual([pids.filter(isRunning), contents()], [[], before]), 10_000);
  });
});
