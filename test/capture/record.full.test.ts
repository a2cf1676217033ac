import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { scratch } from "../support/files";
import { asmheat, codesOf, isRunning, requires } from "../support/tools";
import { cwd, record, useWorkloads } from "./workloads";

describe("asmheat record, further cases", () => {
  requires("perf", "gcc");
  useWorkloads();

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
});
