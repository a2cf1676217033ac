import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { DEFAULT_FREQUENCY } from "../../server/api/constants";
import { parseStat, workloadTime } from "../../server/measure/capture/procStat";
import { openProfile } from "../../server/measure/runs/openProfile";
import { newMachine } from "../runs/machine";
import { PROGRAMS, scratch } from "../support/files";
import { assertTimesAsPrinted } from "../support/spend";
import { requires, run } from "../support/tools";

describe("what a recorded run took, and how it ended", () => {
  requires("perf", "gcc");
  let machine;
  function record(...args) {
    const { stderr, status } = machine.text("record", "--call-graph", "none", ...args);
    assert.equal(status, 0, stderr);
    return { ...machine.json("runs").runs[0].outcome, stderr };
  }

  before(() => {
    machine = newMachine(scratch());
    run("gcc", ["-O1", path.join(PROGRAMS, "spend.c"), "-o", "spend"], machine.options);
  });

  it("is what the kernel tells the program itself, without perf's own time, in the run and in the file", async () => {
    const { time, ending, stderr } = record("--", "sh", "-c", "./spend 100 200 300; exit 3");
    assertTimesAsPrinted(time, stderr);
    assert.ok(time.wall >= 0.6);
    const profile = await openProfile(path.join(machine.cwd, "perf.data"));
    profile.close();
    assert.deepEqual(profile.outcome, { time, ending });
    assert.deepEqual(ending, { kind: "exited", status: 3 });
    assert.match(machine.text("runs", "show", "last").stdout, /Took .* in the kernel/);
  });

  it("counts what was still running when it was stopped", () => {
    const { time, ending } = record("--duration", "0.6", "--", "sh", "-c", "./spend 60000 0 0 & wait");
    assert.deepEqual(ending, { kind: "stopped", by: "duration" });
    // The duration also covers the rest of perf's start, so only the samples tell how long the program ran.
    const sampled = machine.json("top", "last").events[0].samples / DEFAULT_FREQUENCY;
    assert.ok(sampled > 0 && Math.abs(time.user - sampled) < 0.1, JSON.stringify({ time, sampled }));
    assert.ok(time.user <= time.wall + 0.02, JSON.stringify(time));
  });

  it("names the signal of a crash", () =>
    assert.deepEqual(record("--", "sh", "-c", "kill -ABRT $$").ending, {
      kind: "killed",
      signal: "SIGABRT",
    }));

  it("is not known where a child that nobody waited for did the work", () => {
    const { time } = record("--", "sh", "-c", "(./spend 300 0 0 &) 2>&1 | cat");
    assert.deepEqual([time.user, time.system, time.wall >= 0.3], [null, null, true]);
  });

  it("covers only the time for which a running process was watched", () => {
    const child = spawn(path.join(machine.cwd, "spend"), ["0", "60000", "0"]);
    try {
      const { time, ending } = record("--pid", String(child.pid), "--duration", "0.3");
      assert.deepEqual(ending, { kind: "attached" });
      assert.ok(time.system > time.user && time.system <= time.wall + 0.02, JSON.stringify(time));
    } finally {
      child.kill("SIGKILL");
    }
  });
});

describe("a line of /proc/PID/stat", () => {
  const line = (pid, name, parent, times) =>
    `${pid} (${name}) S ${parent} 1 1 0 -1 0 0 0 0 0 ${times} 20 0 1 0 1000 0`;

  it("is read whatever the process calls itself", () => {
    const processes = [line(7, "perf", 1, "90 90 1 2"), line(8, "a) R 9 (b\n", 7, "10 20 100 200")].map(
      parseStat,
    );
    assert.deepEqual(workloadTime({ uptime: 14.5, processes }), { wall: 4.5, user: 1.11, system: 2.22 });
    assert.equal(parseStat("8 (cut short) S 7"), undefined);
  });
});
