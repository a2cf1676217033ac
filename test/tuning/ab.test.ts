import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { STOPWATCH_ARGUMENTS, stopwatchFor, timingOf } from "../../server/measure/ab/stopwatch";
import { PROGRAMS, scratch } from "../support/files";
import {
  asmheat,
  asmheatJson,
  assertFails,
  eventually,
  isRunning,
  requires,
  run,
  startAsmheat,
} from "../support/tools";

describe("ab", () => {
  requires("x86-64", "gcc");
  let cwd;
  before(() => {
    cwd = scratch({ "two words.txt": "in\n" }, "é dir");
    run("gcc", ["-O2", "-pthread", path.join(PROGRAMS, "steps.c"), "-o", "steps"], { cwd });
  });
  const ab = (...args) => asmheatJson("ab", args, { cwd });

  it("has a stopwatch that agrees with the shell's own times", () => {
    fs.writeFileSync(path.join(cwd, "stopwatch"), stopwatchFor("x86_64"), { mode: 0o755 });
    // The shell that is timed tells its own times, so that what it costs to start the stopwatch is in neither.
    const timed = "exec bash -c 'sleep 0.2; ./steps 20000000 >/dev/null; times; exit 5'";
    const script = '"$@" 3>reading 4>&- 5>&-';
    const printed = run("bash", ["-c", script, "bash", "./stopwatch", ...STOPWATCH_ARGUMENTS, timed], {
      cwd,
    });
    const told = [...printed.matchAll(/m([\d.]+)s/g)].reduce((sum, [, seconds]) => sum + Number(seconds), 0);
    const { wall, cpu, ownCpu, waits, status } = timingOf(fs.readFileSync(path.join(cwd, "reading")));
    assert.ok(Math.abs(cpu - told) < 0.01, `${cpu} against ${printed}`);
    assert.ok(wall > cpu + 0.19 && ownCpu > 0 && ownCpu < cpu / 2 && waits > 2);
    assert.equal(status, 5);
  });

  it("finds less work faster, by CPU time, and less sleep by the clock", () => {
    const { verdict, ratio, clock } = ab("./steps 4000000", "N=1 ./steps 1000000 2>&1");
    assert.deepEqual([verdict, clock], ["faster", "cpu"]);
    assert.ok(ratio.value > 0.15 && ratio.value < 0.45, JSON.stringify(ratio));
    assert.equal(ab("sleep 0.01", "sleep 0.08").verdict, "slower");
  });

  it("runs the two in random order, each with the input, the variables and the folder that it is given", () => {
    const log = (side) => `read word; printf "${side}$word$X " >> log`;
    ab(log("a"), log("b"), "--stdin", "two words.txt", "--env", "X=!", "--max-time", "0.001");
    const runs = fs.readFileSync(path.join(cwd, "log"), "utf8").trim().split(" ").slice(2);
    const pairs = runs.flatMap((first, index) => (index % 2 ? [] : first + runs[index + 1])).sort();
    assert.deepEqual(pairs, [...Array(3).fill("ain!bin!"), ...Array(3).fill("bin!ain!")]);
  });

  it("fails a CI job for a regression, and for a different result", () => {
    const gate = (b) => asmheat(["ab", "./steps 2000000", b, "--threshold", "30"], { cwd });
    assert.deepEqual(
      ["./steps 1000000", "./steps 8000000", "echo 7"].map((b) => gate(b).status),
      [0, 3, 1],
    );
    assert.match(gate("echo 7").stdout, /No verdict. .* A prints "done" where B prints "7"/);
  });

  it("names a side that fails, at whichever run that happens", () => {
    const late = "echo x >> count; [ $(wc -l < count) -lt 4 ] || { echo out of cheese >&2; exit 9; }";
    assertFails(["ab", "true", late], 1, /B \(echo x.* failed with exit status 9.* out of cheese/, { cwd });
    assertFails(["ab", "sh -c 'kill -SEGV $$'", "true", "--json"], 1, /A .* was killed by SIGSEGV/, { cwd });
    assertFails(["ab", "true", "true", "--cwd", "nowhere"], 1, /working folder nowhere does not exist/, {
      cwd,
    });
    assertFails(["ab", "./steps", "1", "./steps", "2"], 2, /two commands, each in quotes/, { cwd });
  });

  it("compares standard error where nothing else is printed, and judges no harness that it cannot read", () => {
    assert.equal(ab("echo 42 >&2", "echo 41 >&2").problems[0].code, "different-output");
    const { verdict, problems } = ab("./steps 1000000 --benchmark_x", "./steps 4000000 --benchmark_x");
    assert.deepEqual([verdict, problems[0].code], ["inconclusive", "fixed-time"]);
  });

  it("compares a flood of output by its checksum", () => {
    const flood = (last) => `head -c 3000000 /dev/zero; echo ${last}`;
    assert.deepEqual(ab(flood(1), flood(2)).problems[0].code, "different-output");
  });

  it("ends the program and leaves nothing behind when it is stopped", async () => {
    const TMPDIR = scratch();
    const { child, result } = startAsmheat(["ab", "echo $$ > pid; exec sleep 100", "true"], {
      cwd,
      env: { ...process.env, TMPDIR },
    });
    const pid = await eventually(() => Number(/\d+/.exec(fs.readFileSync(path.join(cwd, "pid"), "utf8"))[0]));
    child.kill("SIGINT");
    assert.match((await result).stderr, /^error: Stopped/);
    await eventually(() => assert.deepEqual([isRunning(pid), fs.readdirSync(TMPDIR)], [false, []]));
  });
});
