import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { asmheat, requires, run } from "../support/tools";

describe("the gate, on real runs", () => {
  requires("gcc", "perf");
  let options;

  const diff = (...args: string[]) => {
    const { status, stdout } = asmheat(["diff", "--json", "--threshold", "10", ...args], options);
    return { status, ...JSON.parse(stdout) };
  };
  /** The command is always the same, and only the file that it reads changes. */
  const record = (name: string, input: string) => {
    fs.writeFileSync(path.join(options.cwd, "input"), input);
    assert.equal(
      asmheat(
        ["record", "--name", name, "--", "sh", "-c", "read -r words < input; exec ./work $words"],
        options,
      ).status,
      0,
    );
    return name;
  };

  before(() => {
    options = { cwd: scratch(), env: { ...process.env, XDG_DATA_HOME: scratch() } };
    run("gcc", ["-O2", "-g", path.join(PROGRAMS, "work.c"), "-o", "work"], options);
    record("baseline-run", "40 2 0");
  });

  it("fails a program that spends far longer in the kernel", () => {
    const { status, time } = diff("baseline-run", record("kernel", "40 200 0"));
    assert.deepEqual([status, time.system.verdict], [3, "worse"]);
  });

  it("fails a program that sleeps", () => {
    const { status, verdict } = diff("baseline-run", record("sleeper", "40 2 1200"));
    assert.deepEqual([status, verdict], [3, "worse"]);
  });

  it("gives no verdict on a program that crashed early", () => {
    const { status, verdict, total } = diff("baseline-run", record("crashed", "5 0 0 -9"));
    assert.deepEqual([status, verdict, total.verdict], [1, "unknown", "unknown"]);
  });

  it("gives no verdict on counts that the clock cut short", () => {
    for (const name of ["first", "second"]) {
      const args = [
        "stat",
        "--name",
        name,
        "-r",
        "2",
        "--warmup",
        "0",
        "-e",
        "task-clock",
        "--duration",
        "0.1",
      ];
      assert.equal(asmheat([...args, "--", "./work", "1", "0", "60000"], options).status, 0);
    }
    const { status, verdict } = diff("first", "second");
    assert.deepEqual([status, verdict], [1, "unknown"]);
  });
});
