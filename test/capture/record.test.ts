import assert from "node:assert/strict";
import { spawn } from "node:child_process";

import fs from "node:fs";
import path from "node:path";

import { setTimeout as delay } from "node:timers/promises";
import { tally } from "../oracle/compare";
import { perfSamples } from "../oracle/oracles";
import { copyOfExample, PROGRAMS, ROOT, scratch } from "../support/files";
import {
  asmheat,
  asmheatJson,
  attempt,
  CLI,
  codesOf,
  eventually,
  isRunning,
  requires,
  run,
  startAsmheat,
} from "../support/tools";

describe("asmheat record", () => {
  requires("perf", "gcc");
  let cwd;
  const record = (...args) => asmheatJson("record", args, { cwd });
  const pidIn = (file) => Number(fs.readFileSync(path.join(cwd, file), "utf8")) || assert.fail("no pid yet");

  before(() => {
    cwd = copyOfExample(
      {
        "crash.c":
          "int main(void) { for (volatile long i = 0; i < 100000000; i++); return *(volatile int *)0; }",
        "stubborn.sh": "#!/bin/sh\ntrap '' INT TERM\n./grid 100000 &\necho $! > stubborn.pid\nwait\n",
        "no-interpreter": "#!/no/such/shell\n",
        "wrapper-perf": '#!/bin/sh\necho "WARNING: perf not found for kernel 6.8.0-1009" >&2\nexit 2\n',
        "paranoid-perf": '#!/bin/sh\necho "perf_event_paranoid setting is 3:" >&2\nexit 255\n',
      },
      "my é $(folder)",
    );
    run(
      "sh",
      [
        "-c",
        `gcc -g -O2 grid.c -o grid && gcc crash.c -o crash && gcc "${PROGRAMS}/without-perf-events.c" -o confine`,
      ],
      { cwd },
    );
  });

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

  it("annotates --function, and passes arguments and stdin through untouched", () => {
    const script = 'cat; printf "[%s]" "$@"; ./grid 2';
    const { stdout } = asmheat(
      ["record", "-f", "fill", "--", "sh", "-c", script, "sh", "a b", "$HOME", "--help", ""],
      { cwd, input: "typed" },
    );
    assert.match(stdout, /^typed\[a b\]\[\$HOME\]\[--help\]\[\]checksum \d+\n; fill in grid/);
  });

  it("gives the program its environment, without losing perf to it", () => {
    const env = ["PATH=/nowhere", "LD_LIBRARY_PATH=/a b"].flatMap((variable) => ["--env", variable]);
    assert.match(
      asmheat(["record", ...env, "--", "/bin/sh", "-c", 'echo "[$LD_LIBRARY_PATH]$PATH"'], { cwd }).stdout,
      /^\[\/a b\].*\/nowhere$/m,
    );
  });

  it("keeps the profile of a program that crashes or fails", () => {
    const crashed = record("--", "./crash");
    assert.deepEqual([crashed.functions[0].name, codesOf(crashed)[0]], ["main", "program-crashed"]);
    assert.match(crashed.problems[0].message, /SIGSEGV/);
    assert.match(record("--", "sh", "-c", "exit 255").problems[0].message, /exited with status 255/);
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

  it("attaches to a process for a time, and does not signal it", async () => {
    // perf 6.1 cannot read the mappings of a running program with an accent in its path.
    const child = spawn(path.join(scratch({ grid: fs.readFileSync(path.join(cwd, "grid")) }), "grid"), [
      "100000",
    ]);
    try {
      assert.match(
        record("--pid", String(child.pid), "--duration", "0.8").functions[0].name,
        /fill|sum_by_columns/,
      );
      await delay(100);
      assert.ok(isRunning(child.pid));
    } finally {
      child.kill("SIGKILL");
    }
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
