import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS } from "../support/files";
import { asmheat, asmheatJson, requires, run } from "../support/tools";
import { assertWaits, PHASES } from "../tuning/phases";
import { copyOfProject, edit, FAST, SLOW } from "../tuning/projects";
import { client, cwd, env, record, there, useSshHost } from "./sshHost";

describe("the tuning loop over SSH, against a real sshd", () => {
  requires("root", "x86-64", "sshd", "ssh", "perf", "gcc", "unshare", "cmake", "make");
  useSshHost();

  it("times programs that are on the host, and ones that are uploaded", () => {
    const ab = (...args) =>
      asmheatJson("ab", [...client.flags("plain"), "--ignore-output", ...args], { cwd, env }).verdict;
    assert.equal(ab("--cwd", there, "./grid 1", "./grid 4"), "slower");
    run("gcc", ["-O2", "-pthread", path.join(PROGRAMS, "steps.c"), "-o", "my steps"], { cwd });
    assert.equal(ab("--upload", "'./my steps' 4000000", "'./my steps' 1000000"), "faster");
  });

  it("gives each wait its line", async () => {
    run("gcc", ["-O2", "-g", "-pthread", PHASES, "-o", "phases"], { cwd });
    await record("plain", "--upload", "--", "./phases");
    assertWaits(asmheatJson("timeline", ["perf.data"], { cwd, env }), 0.3);
  });

  it("uploads a target with its shared library, and the old build's for the verdict", () => {
    const project = copyOfProject("cmake");
    const args = [
      "record",
      ...client.flags("plain"),
      "-o",
      path.join(cwd, "perf.data"),
      "--target",
      "report",
      "--verdict",
    ];
    assert.match(asmheat(args, { cwd: project, env }).stdout, /in tally at tally\.c:7/);
    edit(path.join(project, "src/tally.c"), SLOW, FAST);
    assert.match(asmheat(args, { cwd: project, env }).stdout, /^[\d.]+x faster \(/m);
  });
});
