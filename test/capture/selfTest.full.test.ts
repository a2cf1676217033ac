import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { scratch } from "../support/files";
import { asmheat, assertFails, findTool, requires } from "../support/tools";

describe("doctor --self-test", () => {
  requires("perf", "gcc");

  it("scores four loops on this machine, and writes one small file with nothing private in it", () => {
    const [cwd, TMPDIR] = [scratch(), scratch()];
    const { stdout } = asmheat(["doctor", "--self-test"], { cwd, env: { ...process.env, TMPDIR } });
    assert.match(stdout, /right line for [34] of 4 loops, the cause is right for [34] of 4/);
    assert.deepEqual([fs.readdirSync(cwd), fs.readdirSync(TMPDIR)], [["asmheat-self-test.json"], []]);
    const text = fs.readFileSync(path.join(cwd, "asmheat-self-test.json"), "utf8");
    assert.doesNotMatch(text, new RegExp(`/|0x|\\b(${os.hostname()}|${os.userInfo().username})\\b`));
    assert.deepEqual(
      JSON.parse(text).loops.map(({ diagnosis }) => diagnosis.expected),
      ["memory", "divider", "chain", "branch"],
    );
  });

  it("asks for a compiler where there is none", () => {
    const PATH = scratch();
    for (const tool of ["perf", "uname", "cat", "id", "true"])
      fs.symlinkSync(findTool(tool), path.join(PATH, tool));
    assertFails(["doctor", "--self-test"], 1, /needs a C compiler/, {
      cwd: scratch(),
      env: { ...process.env, PATH },
    });
  });
});
