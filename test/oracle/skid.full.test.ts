// Other work on the same core changes where samples fall, so run these on an idle machine.

import assert from "node:assert/strict";
import path from "node:path";
import { ROOT, SHARED } from "../support/files";
import { attempt, requires } from "../support/tools";
import { assertScore, grade, recordLoops } from "./skidScore";

describe("skid correction on this CPU", () => {
  requires("perf", "gcc", "clang-19", "x86-64");

  it("finds 90% of the planted culprits, and more than raw perf or one instruction back", async () =>
    assertScore(await Promise.all((await recordLoops()).map(grade))));
});

describe("the shared skid score", () => {
  requires("shared", "perf", "gcc", "python3", "objdump", "x86-64");

  it("holds", () => {
    const { status, stdout, stderr } = attempt(path.join(SHARED, "skid/score"), [], { cwd: ROOT });
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /culprits of [1-9]\d*: asmheat [1-9].*quiet \d+\/[1-9]/);
  });
});
