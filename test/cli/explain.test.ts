import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { build, plant } from "../compare/plant";
import { lineOf, PROGRAMS } from "../support/files";
import { CACHE_MISSES } from "../support/synthetic";
import { asmheat, asmheatJson, assertFails } from "../support/tools";

const BUCKETS = path.join(PROGRAMS, "buckets.c");

describe("explain, on synthetic recordings of a real binary", () => {
  let program;
  before(() => (program = build({ "a.c": fs.readFileSync(BUCKETS, "utf8") }, "gcc -O2 -g a.c")));

  /** The run divides for `user` seconds. */
  const recorded = ({ user = 1, system = 0, off = 0, queueing = undefined, ...options } = {}) => {
    const afterDivide =
      program.instructions[program.instructions.findIndex(({ where }) => /^probe .*div/.test(where)) + 1];
    const outcome = {
      time: { wall: user + system + off, user, system, queueing },
      ending: { kind: "exited", status: 0 },
    };
    return plant(
      { ...program, instructions: [afterDivide] },
      { probe: user * 1000 },
      { perfArguments: ["./program"], outcome, ...options },
    );
  };
  const sharesOf = (file, ...args) =>
    asmheatJson("explain", [file, ...args]).answers.map(({ cause, share }) => [
      cause,
      Number(share.toFixed(2)),
    ]);

  it("says where, why, the fix and the gain", () => {
    const file = recorded();
    const line = lineOf(BUCKETS, "% buckets");
    const [answer, ...others] = asmheatJson("explain", [file]).answers;
    assert.deepEqual(
      [answer.cause, answer.function, answer.source.line, others],
      ["divider", "probe", line, []],
    );
    assert.ok(answer.gain.low > 1 && answer.gain.high > answer.gain.low);
    assert.match(
      asmheat(["explain", file]).stdout,
      RegExp(
        `^1\\. 100% of the run, in probe at a\\.c:${line}\\n\\nWhy +It waits for an integer division[^]*\\nFix [^]*\\nGain +An estimated`,
      ),
    );
  });

  it("is what annotate opens with, after a run's headlines, and has in its JSON", () => {
    const file = recorded({ system: 3 });
    const { answers } = asmheatJson("explain", [file, "--function", "probe"]);
    assert.deepEqual([answers.length, asmheatJson("annotate", [file]).answers], [1, answers]);
    const { stdout } = asmheat(["annotate", file]);
    assert.match(
      stdout.slice(0, stdout.indexOf("Figures are")),
      /^; probe .*\n; Time: [^]*┃ 25% of the run, at a\.c:\d+\n; ┃ Why +It waits for an integer division[^]*┃ Fix [^]*┃ Gain /,
    );
    assert.match(stdout, / div .*\n(.*▲.*\n)*; ┃ a\.c:\d+: the divider\n/);
  });

  it("is left out of other screens where there is no measure of time, or no recording", () => {
    const file = recorded({ event: CACHE_MISSES });
    assert.deepEqual(asmheatJson("annotate", [file]).answers, []);
    assert.deepEqual(asmheatJson("analyze", [program.binary, "-f", "probe"]).answers, []);
    const { status, stdout } = asmheat(["report", file, "--format", "md"]);
    assert.deepEqual([status, /of the run/.test(stdout), /Listing of probe/.test(stdout)], [0, false, true]);
  });

  it("weighs the samples against the time in the kernel and asleep", () => {
    assert.deepEqual(sharesOf(recorded({ system: 3, off: 6 })), [
      ["waiting", 0.6],
      ["kernel", 0.3],
      ["divider", 0.1],
    ]);
  });

  it("takes no wait for a free CPU for the program's own", () => {
    assert.deepEqual(sharesOf(recorded({ off: 6, queueing: { seconds: 5.8, isSerial: true } })), [
      ["divider", 1],
    ]);
  });

  it("counts a shorter sleep where the machine's load is known", () => {
    const file = recorded({ user: 3, off: 1, queueing: { seconds: 0, isSerial: true } });
    assert.deepEqual(sharesOf(file), [
      ["divider", 0.75],
      ["waiting", 0.25],
    ]);
  });

  it("leaves the rest of the run out of a function's answers, but not out of their shares", () => {
    assert.deepEqual(sharesOf(recorded({ system: 3 }), "--function", "probe"), [["divider", 0.25]]);
  });

  it("cannot tell from a few samples, or with no measure of time", () => {
    assert.deepEqual(sharesOf(recorded({ user: 0.01 })), [["unknown", 1]]);
    assertFails(["explain", recorded({ event: CACHE_MISSES })], 1, /no measure of time/);
  });
});
