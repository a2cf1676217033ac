import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import type { Change } from "../../server/api/comparison";
import { percentText } from "../../server/report/comparison/figures";
import { PROGRAMS, scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails } from "../support/tools";
import { build, plant } from "./plant";

const SLOW = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");

describe("asmheat diff, on synthetic recordings", () => {
  let baseline, slower;

  before(() => {
    const program = build({ "a.c": SLOW }, "gcc -O2 -g a.c");
    baseline = plant(program, { "^probe .*div": 8000, "^steady .*imul": 2000 });
    slower = plant(program, { "^probe .*div": 8000, "^steady .*imul": 2600 });
  });

  it("exits with 3 only for a regression that is beyond both noise and the threshold", () => {
    const failed = asmheat(["diff", baseline, slower, "-f", "steady", "--threshold", "10"]);
    assert.equal(failed.status, 3);
    assert.match(failed.stderr, /^regression: steady \+30%/);
    assert.match(failed.stdout, /2\.00 s +2\.60 s +\+600 ms +\+30% +±\d+ ms +▲ worse +steady/);
    assert.match(failed.stdout, /2\.00 s .* imul .* │ +2\.60 s .* imul /);
    assert.equal(asmheat(["diff", baseline, slower, "--threshold", "1", "--noise", "1%"]).status, 3);
    assert.equal(asmheat(["diff", baseline, slower, "-f", "steady", "--threshold", "60"]).status, 0);
    assert.equal(asmheat(["diff", slower, baseline, "-f", "steady", "--threshold", "0"]).status, 0);
  });

  it("gives no result, and not a pass, for a run that was cut short or a function that did not run", () => {
    const cut = path.join(scratch({ "cut.data": fs.readFileSync(slower).subarray(0, 100_000) }), "cut.data");
    const { status, stderr } = asmheat(["diff", baseline, cut, "--threshold", "5"]);
    assert.equal(status, 1);
    assert.match(stderr, /^cannot tell: .*may hold only part of the work/s);
    assertFails(["diff", baseline, slower, "-f", "nothing", "--threshold", "5"], 1, /is in neither run/);
    assertFails(["diff", baseline], 2, /Name two runs/);
    assertFails(["diff", baseline, slower, slower], 2, /--to/);
    assertFails(["diff", baseline, slower, "--threshold", "2,5"], 2, /takes a percentage/);
  });

  it("takes a run that is named in two ways for one, and states the noise as it was given", () => {
    const link = path.join(scratch(), "link.data");
    fs.symlinkSync(baseline, link);
    const { stdout } = asmheat(["diff", baseline, link, "--to", slower, "--noise", "12.5"]);
    assert.doesNotMatch(stdout, /repeat/);
    assert.match(stdout, /and 12\.5% between/);
  });

  it("says that inlined code has moved, and names it and its own lines beside the listing", () => {
    const sources = (attribute) => ({
      "a.c": '#include "step.h"\nint main(int count, char **words) {\n  return step(count);\n}\n',
      "step.h": `static ${attribute} int step(int count) {\n  return 1000 / count;\n}\n`,
    });
    const apart = build(sources("__attribute__((noinline))"), "gcc -O2 -g a.c");
    const inlined = build(sources("inline"), "gcc -O2 -g a.c");
    const runs = [plant(apart, { "^step .*div": 4000 }), plant(inlined, { "^main .*div": 4000 })];
    assert.match(asmheat(["diff", ...runs]).stdout, /gone .* moved +step \(now inlined into main\)/);
    const { stdout } = asmheat(["diff", ...runs, "-f", "step"]);
    assert.match(stdout, /Before: step, .*│ After: step, inlined into main, /);
    assert.match(stdout, / :2 idiv .*│ +4\.00 s .* step\.h:2 idiv /);
  });

  it("calls nothing -100% that still has a cost", () => {
    assert.equal(percentText({ before: 1e6, after: 1 } as Change), "-99.9%");
  });

  it("warns of counters from another CPU, or of another part of the work", () => {
    const counters = [{ name: "cycles", mean: 1, runs: [1] }];
    const cwd = scratch({
      "a.json": JSON.stringify({
        counters,
        cpu: "Neoverse V1",
        problems: [{ code: "user-space-only", message: "" }],
      }),
      "b.json": JSON.stringify({ counters, cpu: "Neoverse V2", problems: [] }),
    });
    const codes = (...names) =>
      asmheatJson(
        "diff",
        names.map((name) => path.join(cwd, name)),
      ).problems.map(({ code }) => code);
    assert.deepEqual(codes("a.json", "b.json"), ["different-cpus", "different-scopes"]);
    assert.deepEqual(codes("a.json", "a.json"), []);
  });

  it("compares the JSON of stat", () => {
    const stat = (runs) =>
      JSON.stringify({
        counters: [
          { name: "cycles", mean: null, runs: [] },
          { name: "task-clock", unit: "msec", mean: 1, runs },
        ],
      });
    const cwd = scratch({
      "a.json": `\ufeff${stat([99, 100, 101])}`,
      "b.json": stat([129, 130, 131]),
      "c.json": "{",
    });
    const { status, stdout, stderr } = asmheat(["diff", "a.json", "--to", "b.json", "--threshold", "10"], {
      cwd,
    });
    assert.equal(status, 3);
    assert.match(stdout, /task-clock +100 ms +130 ms +\+30\.0 ms +\+30% .* worse +3, 3 +<0\.001/);
    assert.match(stderr, /Not compared: cycles/);
    assertFails(["diff", "a.json", "c.json"], 1, /c\.json does not hold counters/, { cwd });
  });
});
