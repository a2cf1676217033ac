import assert from "node:assert/strict";

import fs from "node:fs";
import path from "node:path";

import { setTimeout as delay } from "node:timers/promises";
import { tally } from "../oracle/compare";
import { perfSamples } from "../oracle/oracles";
import { ROOT, scratch } from "../support/files";
import {
  asmheat,
  attempt,
  CLI,
  codesOf,
  eventually,
  isRunning,
  requires,
  startAsmheat,
} from "../support/tools";
import { cwd, pidIn, record, useWorkloads } from "./workloads";

describe("asmheat record", () => {
  requires("perf", "gcc");
  useWorkloads();

  it("writes a file that perf reads, and prints only JSON on stdout", () => {
    const { stdout, stderr } = asmheat(["record", "--json", "-o", "out.data", "--", "./grid", "3"], { cwd });
    assert.match(stderr, /^Sampling .* on this machine\.\nchecksum \d+\n$/);
    const { events } = JSON.parse(stdout);
    assert.deepEqual(
      tally(
        events,
        ({ name }) => name,
        ({ samples }) => samples,
      ),
      tally(perfSamples(path.join(cwd, "out.data")), ({ event }) => event),
    );
  });

  it("samples the timer where there is no PMU, and says so", () => {
    const top = record("--perf", path.join(ROOT, "test/fixtures/perf-without-pmu"), "--", "./grid", "2");
    assert.deepEqual([top.events.map(({ name }) => name), codesOf(top)], [["cpu-clock:u"], ["timer-only"]]);
  });

  it("samples cycles, cache misses and branch misses where there is a PMU (faked)", () => {
    const top = record("--perf", path.join(ROOT, "test/fixtures/perf-with-fake-pmu"), "--", "./grid", "2");
    assert.deepEqual(
      [top.events.map(({ name }) => name), codesOf(top)],
      [["cycles", "cache-misses", "branch-misses"], []],
    );
  });

  it("keeps a finished recording whose header contradicts itself, and says so", () => {
    // This changes the config of the first event, in the table whose place the header gives.
    const damage = `printf '\\377' | dd of="$file" bs=1 conv=notrunc status=none seek=$(($(od -An -tu8 -j24 -N8 "$file") + 15))`;
    const script = `#!/bin/sh
perf "$@" || exit
for word; do [ "$last" = -o ] && file=$word; last=$word; done
[ ! -f "$file" ] || ${damage}`;
    const top = record("--perf", path.join(scratch({ perf: script }), "perf"), "--", "./grid", "1");
    assert.ok(codesOf(top).includes("damaged-header") && top.functions.length > 0, codesOf(top).join());
  });

  it("stops on Ctrl-C, keeps the samples, and leaves nothing running", async () => {
    const { child, result } = startAsmheat(["record", "--json", "--", "./stubborn.sh"], { cwd });
    const pid = await eventually(() => pidIn("stubborn.pid"));
    await delay(300);
    child.kill("SIGINT");
    const { stdout, status } = await result;
    const top = JSON.parse(stdout);
    assert.deepEqual(
      [status, isRunning(pid), codesOf(top).filter((code) => code !== "timer-only")],
      [0, false, ["program-stopped"]],
    );
    assert.match(top.functions[0].name, /fill|sum_by_columns/);
  });

  describe("names the cause and the fix, and keeps the earlier recording", () => {
    function check(args: string[], message: RegExp, prefix: string[] = []) {
      fs.writeFileSync(path.join(cwd, "perf.data"), "earlier");
      const [command, ...rest] = [...prefix, process.execPath, CLI, "record", ...args];
      const { status, stdout, stderr } = attempt(command, rest, { cwd });
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, message);
      assert.equal(fs.readFileSync(path.join(cwd, "perf.data"), "utf8"), "earlier");
      assert.deepEqual(
        fs.readdirSync(cwd).filter((name) => name.endsWith(".partial")),
        [],
      );
    }

    it("perf is missing", () =>
      check(["--", "./grid"], /Cannot run perf.*apt install linux-perf/, [
        "env",
        `PATH=${scratch({ apt: "#!/bin/sh\n" })}`,
      ]));
    it("perf is an empty wrapper", () =>
      check(["--perf", "./wrapper-perf", "--", "./grid"], /only a wrapper.*linux-tools-/));
    it("the kernel refuses", () =>
      check(["--", "./grid"], /Permission denied.*(PERFMON|sysctl)/, ["./confine"]));
    it("the paranoid level forbids it", () =>
      check(["--perf", "./paranoid-perf", "--", "./grid"], /is 3.*sysctl kernel\.perf_event_paranoid=2/));
    it("the program is missing", () => check(["--", "./gone"], /gone does not exist\. Build it/));
    it("the program is not on PATH", () => check(["--", "grid"], /not found on PATH.*\.\/grid/));
    it("the program is not executable", () => check(["--", "./grid.c"], /not executable.*chmod/));
    it("the program cannot start", () => check(["--", "./no-interpreter"], /did not start.*interpreter/));
    it("the process is missing", () => check(["--pid", "999999999"], /no process 999999999/));
    it("the output is a device", () => check(["-o", "/dev/null", "--", "./grid"], /not a regular file/));
    it("the output's folder is missing", () =>
      check(["-o", "no/such.data", "--", "./grid"], /Cannot write to .*no: no such file/));
  });
});
