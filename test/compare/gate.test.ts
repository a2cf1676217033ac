import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { diffProfiles } from "../../server/engine/diff";
import { diffJson } from "../../server/report/json/diff";
import { PROGRAMS } from "../support/files";
import { lost } from "../support/synthetic";
import { asmheat, codesOf } from "../support/tools";
import { build, plant } from "./plant";
import { sidesOf } from "./sides";

const SOURCE = fs.readFileSync(path.join(PROGRAMS, "buckets.c"), "utf8");
const FINISHED = { kind: "exited", status: 0 };

/** The JSON of `diff`, and what its gate decides. */
async function judged(before, after, threshold, event = undefined) {
  const result = await diffProfiles(await sidesOf(before, after), { event, threshold });
  return { ...JSON.parse(JSON.stringify(diffJson(result))), outcome: result.gate.outcome };
}

describe("the gate, on synthetic recordings with their times and endings", () => {
  let program, baseline;

  /** Times are in seconds. */
  const recorded = ({
    user = 2,
    system = 0.2,
    asleep = 0,
    ending = FINISHED as object,
    seen = 1,
    queueing = undefined,
    more = [],
  } = {}) =>
    plant(
      program,
      { "^probe .*div": Math.round(user * seen * 1000) },
      {
        perfArguments: ["./program"],
        outcome: {
          time: { wall: user + system + asleep + (queueing?.seconds ?? 0), user, system, queueing },
          ending,
        },
        more,
      },
    );

  before(() => {
    program = build({ "a.c": SOURCE }, "gcc -O2 -g a.c");
    baseline = recorded();
  });

  it("fails a run whose time in the kernel grew tenfold, with the same samples", () => {
    const { status, stdout, stderr } = asmheat([
      "diff",
      baseline,
      recorded({ system: 2 }),
      "--threshold",
      "10",
    ]);
    assert.equal(status, 3);
    assert.match(stderr, /^regression: wall time \+82%, CPU time \+82%/);
    assert.match(stdout, /Wall time went from 2\.20 s to 4\.00 s \(\+82%\): ▲ worse/);
    assert.match(stdout, /kernel time +200 ms +2\.00 s .* worse/);
  });

  it("fails a run that sleeps longer, unless it is told to judge CPU time alone", async () => {
    const sleeper = recorded({ asleep: 1 });
    const { outcome, verdict, time } = await judged(baseline, sleeper, 10);
    assert.deepEqual(
      [outcome, verdict, time.wall.verdict, time.cpu.verdict],
      ["regression", "worse", "worse", "noise"],
    );
    assert.equal((await judged(baseline, sleeper, 20, "time")).outcome, "passed");
    assert.equal(asmheat(["diff", baseline, sleeper, "--threshold", "20", "-e", "wall"]).status, 3);
  });

  it("compares the times of a program that has no samples", () => {
    const [short, long] = [1, 2].map((asleep) => recorded({ user: 0, system: 0, asleep }));
    assert.equal(asmheat(["diff", short, long, "--threshold", "10"]).status, 3);
    assert.equal(asmheat(["diff", long, short, "--threshold", "10"]).status, 0);
  });

  it("passes a gain that moves work out of the kernel, and calls none a gain that moves it in", async () => {
    const { outcome, verdict } = await judged(recorded({ user: 1, system: 3 }), baseline, 10);
    assert.deepEqual([outcome, verdict], ["passed", "better"]);
    assert.equal((await judged(baseline, recorded({ user: 0.5, system: 1.7 }), 10)).verdict, "noise");
  });

  it("passes single runs only at a threshold above their noise, and otherwise says how to find out", async () => {
    const again = recorded({ user: 2.04 });
    assert.equal((await judged(baseline, again, 20)).outcome, "passed");
    const { status, stdout, stderr } = asmheat(["diff", baseline, again, "--threshold", "10", "--json"]);
    const { gate } = JSON.parse(stdout);
    assert.deepEqual([status, gate.outcome, gate.failed], [1, "inconclusive", true]);
    assert.match(stderr, /^cannot tell: wall time \+1\.8% \(at most \+16%\).* several times, in turns/s);
    const side = () => [1.98, 1.99, 2, 2.01, 2.02].map((user) => recorded({ user }));
    assert.equal((await judged(side(), side(), 10)).outcome, "passed");
  });

  it("cannot tell of a small change in the same code and command, and passes none", async () => {
    const { verdict, total, outcome } = await judged(baseline, recorded({ user: 2.7 }), 10);
    assert.deepEqual([verdict, total.verdict, outcome], ["unknown", "unknown", "inconclusive"]);
    assert.equal((await judged(baseline, recorded({ user: 4.24 }), 10)).outcome, "regression");
    assert.equal((await judged(baseline, recorded({ system: 0.9 }), 10)).outcome, "regression");
  });

  it("takes no wait for a CPU for a change in the program, and lets none hide one", async () => {
    const busy = (seconds, isSerial, asleep = 0) => recorded({ asleep, queueing: { seconds, isSerial } });
    const both = async (before, after) => {
      const { verdict, outcome } = await judged(before, after, 20);
      return [verdict, outcome];
    };
    assert.deepEqual(await both(busy(0, true), busy(2, true)), ["noise", "passed"]);
    const slowed = await judged(
      busy(0, true),
      recorded({ user: 3.8, queueing: { seconds: 3, isSerial: true } }),
      20,
    );
    assert.deepEqual([slowed.functions[0].verdict, slowed.outcome], ["unknown", "regression"]);
    assert.deepEqual(await both(busy(3, true), busy(0, true, 2)), ["worse", "regression"]);
    assert.deepEqual(await both(busy(0, false), busy(3, false)), ["unknown", "inconclusive"]);
    assert.deepEqual(await both(busy(3, false), busy(0, false, 2)), ["unknown", "inconclusive"]);
  });

  it("neither passes nor fails a small change in single runs on an overloaded machine", async () => {
    const overloaded = (user) => recorded({ user, queueing: { seconds: 9, isSerial: true } });
    const outcomeOf = async (user) => (await judged(overloaded(2), overloaded(user), 20)).outcome;
    assert.deepEqual(
      [await outcomeOf(2), await outcomeOf(2.8), await outcomeOf(4.5)],
      ["inconclusive", "inconclusive", "regression"],
    );
  });

  it("passes a recording with no times only on what the user names, and still fails its regression", async () => {
    const plain = (samples) => plant(program, { "^probe .*div": samples });
    assert.equal((await judged(plain(2000), baseline, 50)).outcome, "inconclusive");
    assert.equal((await judged(baseline, plain(500), 50)).outcome, "inconclusive");
    assert.equal((await judged(plain(2000), baseline, 50, "time")).outcome, "passed");
    assert.equal((await judged(baseline, plain(4000), 50)).outcome, "regression");
  });

  for (const [ending, code] of [
    [{ kind: "killed", signal: "SIGSEGV" }, "incomplete-run"],
    [{ kind: "exited", status: 1 }, "incomplete-run"],
    [{ kind: "stopped", by: "user" }, "incomplete-run"],
    [{ kind: "stopped", by: "size-cap" }, "incomplete-run"],
    [{ kind: "stopped", by: "lost-link" }, "incomplete-run"],
    [{ kind: "stopped", by: "duration" }, "fixed-duration"],
    [{ kind: "attached" }, "fixed-duration"],
  ] as const) {
    it(`gives no verdict on a run that ended as ${Object.values(ending).join(" ")}`, async () => {
      const [short, long] = [0.5, 2].map((user) => recorded({ user, ending }));
      for (const [before, after] of [
        [baseline, short],
        [long, short],
        [long, long],
        [short, baseline],
      ]) {
        const result = await judged(before, after, 1000);
        const rows = [
          result,
          result.total,
          ...Object.values(result.time).filter(Boolean),
          ...result.functions,
          ...result.lines,
        ];
        assert.deepEqual([...new Set(rows.map(({ verdict }) => verdict))], ["unknown"]);
        assert.deepEqual([result.outcome, codesOf(result)[0]], ["inconclusive", code]);
      }
    });
  }

  it("takes lost samples for no gain, but a few of them hide no real one", async () => {
    const lossy = await judged(baseline, recorded({ seen: 0.5, more: [lost(1000)] }), 20);
    assert.deepEqual(
      [lossy.total.verdict, lossy.functions[0].verdict, lossy.verdict],
      ["unknown", "unknown", "noise"],
    );
    const faster = await judged(baseline, recorded({ user: 1, seen: 0.99, more: [lost(10)] }), 20);
    assert.deepEqual([faster.functions[0].verdict, faster.outcome], ["better", "passed"]);
    const plain = (samples, more = []) => plant(program, { "^probe .*div": samples }, { more });
    assert.equal((await judged(plain(2000), plain(1000, [lost(10)]), 20)).total.verdict, "better");
    assert.equal((await judged(plain(2000), plain(1000, [lost(1000)]), 20)).total.verdict, "unknown");
    const hidden = recorded({ user: 4, seen: 0.5, more: [lost(2000)] });
    assert.equal(asmheat(["diff", baseline, hidden, "-f", "probe", "--threshold", "30"]).status, 1);
  });

  it("does not pass a function that the new run lacks", () => {
    const other = plant(program, { "^steady .*imul": 9000 });
    const { status, stderr } = asmheat(["diff", baseline, other, "-f", "probe", "--threshold", "10"]);
    assert.equal(status, 1);
    assert.match(stderr, /probe has no samples in the new run/);
  });
});
