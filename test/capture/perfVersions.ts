// What differs between perf 6.1 and a current perf.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Profile } from "../../server/profile/profile";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, attempt, CLI, codesOf, requires, run, sum } from "../support/tools";

const named = ({ counters }, name) => counters.find((counter) => counter.name === name);
const BUSY = ["sh", "-c", "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done"];
const NOBODY = ["--reuid", "65534", "--regid", "65534", "--clear-groups"];

/** A synthetic SPE driver in sysfs. The kernel knows no PMU of that type, so it refuses the event. */
const WITH_UNUSABLE_SPE = `
cd /sys/bus/event_source/devices && real=$(readlink -f *) && mount -t tmpfs none . && cd "$PWD" && ln -s $real .
mkdir -p arm_spe_0/format && echo 9999 > arm_spe_0/type
echo config:0 > arm_spe_0/format/ts_enable && echo config:16 > arm_spe_0/format/jitter
cd / && exec "$@"`;

/** Call it in a suite, after `requires`. It adds the tests that each version must pass. */
export function holdsFor(perf: string) {
  const stat = (flags, command, options = {}) =>
    asmheatJson("stat", ["--perf", perf, "--warmup", "0", ...flags, "--", ...command], options);

  it("claims no SPE that the kernel refuses", () => {
    const doctor = [process.execPath, CLI, "doctor", "--json", "--perf", perf];
    const { stdout } = attempt("unshare", ["--mount", "sh", "-c", WITH_UNUSABLE_SPE, "sh", ...doctor]);
    const { spe, mode, items } = JSON.parse(stdout);
    assert.deepEqual([spe, ["timer", "counters"].includes(mode)], [false, true]);
    assert.equal(items.find(({ topic }) => topic === "SPE").value, "arm_spe_0, but not usable");
  });

  it("records a file in which we count what perf counts", async () => {
    const file = path.join(scratch(), "perf.data");
    const { status, stderr } = asmheat(["record", "--perf", perf, "-o", file, "--", ...BUSY]);
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /damaged|could not open/);
    const periods = run(perf, ["script", "-i", file, "-F", "period"]).trim().split(/\s+/).map(Number);
    const { events, total } = await Profile.read(file, {}, {});
    assert.deepEqual(
      [sum(events.map(({ samples }) => samples)), sum([...total.periods])],
      [periods.length, sum(periods)],
    );
  });

  it("gives each time in its unit", () => {
    const flags = [
      "--json",
      "--perf",
      perf,
      "-r",
      "1",
      "-e",
      "duration_time,task-clock,user_time,page-faults",
    ];
    const script = `${BUSY[2]}; sleep 0.1 # A line that looks like a row follows.\n: '\n  7  page-faults\n'`;
    const { stdout, stderr } = asmheat(["stat", ...flags, "--", "sh", "-c", script]);
    const result = JSON.parse(stdout);
    const [wall, clock, user, faults] = result.counters.map(({ mean }) => mean);
    assert.deepEqual([stderr, result.counters.map(({ unit }) => unit)], ["", ["ns", "msec", "ns", ""]]);
    assert.ok(
      wall > 1e8 && user > 0 && user < wall && clock > 0 && clock * 1e6 < wall && faults > 20,
      stdout,
    );
    assert.equal(result.ratios[0].value.toFixed(6), ((clock * 1e6) / wall).toFixed(6));
    assert.deepEqual([result.failure, result.stoppedEarly], [null, false]);
  });

  it("keeps how the program failed, in whichever run", () => {
    const failureOf = (action) => {
      const script = `echo >> runs; [ $(wc -l < runs) != 2 ] || ${action}`;
      const result = stat(["-r", "3", "-e", "task-clock"], ["sh", "-c", script], { cwd: scratch() });
      return [result.failure, codesOf(result)];
    };
    assert.deepEqual(failureOf("exit 255"), [{ kind: "exited", status: 255 }, ["program-failed"]]);
    assert.deepEqual(failureOf("kill -USR1 $$"), [
      { kind: "killed", signal: "SIGUSR1" },
      ["program-crashed"],
    ]);
    assert.deepEqual(failureOf("echo 'write: Broken pipe' >&2"), [null, []]);
  });

  it("misses no failure of a program that ends at once", () => {
    // On one CPU, the program often ends before perf has begun to wait for it.
    const args = [
      process.execPath,
      CLI,
      "stat",
      "--json",
      "--perf",
      perf,
      "-r",
      "30",
      "-e",
      "task-clock",
      "--",
      "false",
    ];
    const [, cpu] = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"));
    const { problems } = JSON.parse(attempt("taskset", ["-c", cpu, ...args]).stdout);
    assert.match(problems[0].message, /status 1 in 31 of 31 runs/);
  });

  it("says that the duration ended a run, and blames no program for it", () => {
    for (const command of [
      ["sleep", "100"],
      ["sh", "-c", "trap 'exit 1' TERM; sleep 100 & wait"],
    ]) {
      const result = stat(["-r", "1", "--warmup", "1", "--duration", "0.2", "-e", "task-clock"], command);
      assert.deepEqual([result.failure, result.stoppedEarly, codesOf(result)], [null, true, []]);
    }
    assert.equal(
      stat(["-r", "1", "--duration", "60", "-e", "task-clock"], ["sleep", "0.05"]).stoppedEarly,
      false,
    );
  });

  describe("for a user who is not root", () => {
    requires("paranoid level 2");

    it("tells a denied event from a missing one", () => {
      const home = scratch();
      fs.cpSync(path.dirname(CLI), path.join(home, "dist"), { recursive: true });
      run("chmod", ["-R", "a+rwX", home]);
      run("chmod", ["a+x", path.dirname(home)]);
      const asNobody = (...args) =>
        attempt(
          "setpriv",
          [...NOBODY, process.execPath, "dist/cli.js", "stat", "--json", "--perf", perf, "-r", "1", ...args],
          {
            cwd: home,
            env: { PATH: process.env.PATH, HOME: home },
          },
        );
      const result = JSON.parse(asNobody("-e", "page-faults:k,duration_time", "--", "true").stdout);
      assert.deepEqual(
        [codesOf(result)[0], named(result, "duration_time").mean > 0],
        ["event-refused", true],
      );
      const { status, stderr } = asNobody("--duration", "0.01", "--pid", String(process.pid));
      assert.deepEqual([status, /Permission denied/.test(stderr)], [1, true]);
    });
  });
}
