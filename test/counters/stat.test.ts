import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { countEvents } from "../../server/measure/capture/count";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { countersOf } from "../../server/measure/runs/measurements";
import { RunStore } from "../../server/measure/runs/store";
import { statSections } from "../../server/report/counters";
import { ROOT, scratch } from "../support/files";
import {
  asmheat,
  asmheatJson,
  assertFails,
  attempt,
  codesOf,
  eventually,
  isRunning,
  requires,
  startAsmheat,
  sum,
} from "../support/tools";

const named = ({ counters }, name) => counters.find((counter) => counter.name === name);

describe("stat", () => {
  requires("perf");

  it("warms up, repeats, counts what perf counts, and keeps the result", () => {
    const cwd = scratch();
    const command = [
      "sh",
      "-c",
      'echo "$WORD $LC_ALL" | tee -a log; exec dd if=/dev/zero of=/dev/null bs=2M count=1 2>/dev/null',
    ];
    const flags = [
      "--runs",
      "3",
      "--warmup",
      "2",
      "--cwd",
      cwd,
      "--env",
      "WORD=it's",
      "-e",
      "page-faults,minor-faults,CPU_CYCLES",
      "-e",
      "no_such_event",
    ];
    const env = { ...process.env, LC_ALL: "C.UTF-8" };
    const { stdout, stderr } = asmheat(["stat", "--json", ...flags, "--", ...command], { env });
    const result = JSON.parse(stdout);
    assert.equal(fs.readFileSync(path.join(cwd, "log"), "utf8"), "it's C.UTF-8\n".repeat(5));
    assert.equal(stderr, "it's C.UTF-8\n".repeat(5));

    const { mean, rsd, min, runs } = named(result, "page-faults");
    const deviation = Math.sqrt(sum(runs.map((value) => (value - mean) ** 2)) / 2);
    assert.deepEqual(
      [runs.length, mean, min, rsd.toFixed(6)],
      [3, sum(runs) / 3, Math.min(...runs), ((100 * deviation) / mean).toFixed(6)],
    );
    const perfs = parseInt(
      attempt("perf", ["stat", "-x,", "-e", "page-faults", ...command], { cwd, env }).stderr,
    );
    assert.ok(Math.abs(mean - perfs) < 0.05 * perfs, `${mean} for ${perfs}`);
    assert.equal(result.ratios[0].value, 100 * (sum(named(result, "minor-faults").runs) / sum(runs)));
    assert.deepEqual(
      [named(result, "no_such_event").mean, codesOf(result).includes("unknown-event")],
      [null, true],
    );

    const { run, ...kept } = result;
    assert.deepEqual(countersOf(new RunStore().get(run)), kept);
  });

  it("says when the program fails or crashes, though perf stat does not", () => {
    const problemOf = (script) =>
      asmheatJson("stat", ["-r", "2", "--warmup", "0", "-e", "task-clock", "--", "sh", "-c", script])
        .problems[0].message;
    assert.match(problemOf("sleep 0.1; exit 3"), /status 3 in 2 of 2 runs/);
    assert.match(problemOf("sleep 0.1; kill -SEGV $$"), /crashed.*Segmentation fault/);
  });

  it("refuses what it cannot run or read", () => {
    assertFails(["stat", "--runs", "0", "--", "true"], 2, /--runs takes a whole number/);
    assertFails(["stat", "--", "./absent"], 1, /absent does not exist/);
    assertFails(["stat", "-e", "no_such_event", "--", "true"], 1, /does not know the event no_such_event/);
    assertFails(["stat", "-e", "a;b", "--", "true"], 1, /"a;b" is not an event/);
    const cwd = scratch({ orphan: "#!/no/such/interpreter\n" });
    assertFails(["stat", "-e", "task-clock", "--", "./orphan"], 1, /The program did not start/, { cwd });
  });

  it("keeps the finished runs on Ctrl-C, and ends the program", async () => {
    const cwd = scratch();
    const script = "echo >> runs; [ $(wc -l < runs) -lt 4 ] || { echo $$ > pid; exec sleep 100; }";
    const { child, result } = startAsmheat(["stat", "--json", "-e", "task-clock", "--", "sh", "-c", script], {
      cwd,
    });
    const pid = await eventually(() => Number(/\d+/.exec(fs.readFileSync(path.join(cwd, "pid"), "utf8"))[0]));
    child.kill("SIGINT");
    const stat = JSON.parse((await result).stdout);
    assert.deepEqual([stat.counters[0].runs.length, codesOf(stat)[0]], [2, "runs-missing"]);
    await eventually(() => assert.ok(!isRunning(pid)));
  });

  it("ends each run of an endless program after --duration, and watches a running one", () => {
    const flags = ["-r", "2", "--duration", "0.05", "-e", "duration_time"];
    for (const workload of [
      ["--", "sleep", "100"],
      ["--pid", String(process.pid)],
    ]) {
      const result = asmheatJson("stat", [...flags, ...workload]);
      assert.deepEqual([result.counters[0].runs.length, result.counters[0].min >= 5e7], [2, true]);
      assert.ok(!codesOf(result).includes("program-crashed"));
    }
  });
});

describe("stat on a synthetic Neoverse V2", () => {
  requires("perf");
  const RATES = {
    cycles: 1,
    instructions: 2,
    r21: 0.4,
    r22: 0.004,
    r4: 0.5,
    r3: "0.05 62,50",
    r3f: 4,
    r3e: 1.6,
    r3d: 2.4,
    r10: 0.01,
    r3a: 0.9,
    r3b: 1,
  };

  class FakeV2 extends Host {
    async ask(body, signal) {
      const reply = await super.ask(body, signal);
      if (!body.includes("midr_el1")) return reply;
      const facts = { architecture: "aarch64", midr: "0x410fd4f0", armEvent: "event=0x0034" };
      const reports = reply.reports.filter(({ name }) => !(name in facts));
      return {
        ...reply,
        reports: [...reports, ...Object.entries(facts).map(([name, value]) => ({ name, value }))],
      };
    }
  }

  async function count(counters, choices = {}) {
    const rates = Object.entries(RATES)
      .map((entry) => `${entry.join(" ")}\n`)
      .join("");
    const folder = scratch({
      perf: fs.readFileSync(path.join(ROOT, "test/fixtures/perf-with-fake-counters")),
      counters: String(counters),
      rates,
      log: "",
    });
    const workload = { program: "true", args: [], cwd: "", env: {} };
    return countEvents(
      new FakeV2(LOCAL),
      { workload, perfPath: path.join(folder, "perf"), runs: 2, ...choices },
      {},
    );
  }

  for (const counters of [2, 6]) {
    it(`finds that it has ${counters} counters, and takes each ratio from one group`, async () => {
      const result = await count(counters);
      assert.equal(Math.max(...result.groups.map(({ length }) => length)), counters + 1);
      const ratio = (numerator, name) =>
        result.ratios.find((ratio) => ratio.numerator === numerator && ratio.name === name).value;
      const ratios = [
        ratio("instructions", "IPC"),
        ratio("BR_MIS_PRED_RETIRED", "% of BR_RETIRED"),
        ratio("L1D_CACHE_REFILL", "MPKI"),
      ];
      const rounded = (value) => Number(value.toFixed(6));
      assert.deepEqual(ratios.map(rounded), [2, 1, 25]);
      assert.deepEqual(
        result.topDown.metrics.map(({ percent }) => rounded(percent)),
        [19, 27, 9, 45],
      );
      assert.ok(result.counters.every(({ mean, runs }) => mean === null || runs.length === 2));
      assert.equal(named(result, "task-clock").mean, 1.5);
    });
  }

  it("states multiplexing, and shows a zero only for an event that the PMU declares", async () => {
    const result = await count(1, { events: ["L1D_CACHE,L1D_CACHE_REFILL,DTLB_WALK,r17,cache-misses"] });
    assert.deepEqual(
      result.counters.slice(1).map(({ status, mean, coverage }) => [status, mean && "some", coverage]),
      [
        ["counted", "some", 0.625],
        ["counted", 0, 1],
        ["unconfirmed", null, null],
        ["not-supported", null, null],
      ],
    );
    assert.deepEqual(codesOf(result), ["events-missing", "multiplexed", "unconfirmed", "ratio-apart"]);
    assert.deepEqual(result.ratios, []);
    assert.match(JSON.stringify(statSections(result)), /multiplexed: counted 62% of the time/);
  });
});
