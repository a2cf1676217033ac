// What `record` takes by default of programs with no frame pointers. Their shapes tell the right totals.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Client, startSshd } from "../remote/sshd";
import { newMachine } from "../runs/machine";
import { ROOT, scratch } from "../support/files";
import { asmheat, asmheatJson, CLI, codesOf, CURRENT_PERF, requires, run } from "../support/tools";
import { buildCalls, folded, FRAME_POINTERS, ourStacks, perfStacks } from "./support";

const SHAPES = path.join(ROOT, "test/fixtures/stacks/shapes.c");
const ROUNDS = "60000000";
const only = (byEvent) => Object.values<number>(byEvent)[0];

describe("the default call stacks of code with no frame pointers", () => {
  requires("x86-64", "gcc", "perf", "perf-current");
  let cwd;
  before(() => run("gcc", ["-O2", "-g", "-pthread", SHAPES, "-o", "shapes"], { cwd: (cwd = scratch()) }));

  /** Gives the recording, and the total of each function as a share of the program. */
  function record(command: string[], flags: string[] = []) {
    const file = path.join(scratch(), "perf.data");
    const env = { ...process.env, FAKE_TOKEN: "hunter2" };
    asmheatJson("record", ["-o", file, "--no-keep", ...flags, "--", ...command], { cwd, env });
    const top = asmheatJson("top", [file, "--sort", "total"]);
    const rows = top.functions.map(({ name, total }) => [name, only(total.periods) / top.events[0].period]);
    return { file, top, totals: Object.fromEntries(rows) };
  }

  /** Four standard deviations of the split, by the number of stacks that the product says it rests on. */
  function assertWhole({ top, totals }, ...outer: string[]) {
    assert.deepEqual(codesOf(top.stacks), []);
    const gap = top.functions.find(({ module }) => module === "[unknown]");
    assert.ok(!gap || only(gap.total.samples) < 0.03 * top.events[0].samples);
    for (const name of [...outer, "mixed"]) assert.ok(totals[name] > 0.95, `${name}: ${totals[name]}`);
    assert.ok(
      Math.abs(totals.most - 0.75) < 2 / Math.sqrt(top.stacks.estimate.copies),
      `most: ${totals.most}`,
    );
    assert.ok(Math.abs(totals.most + totals.some - totals.spin) < 0.02);
    for (const row of top.functions) assert.ok(only(row.total.samples) >= only(row.samples));
  }

  for (const perf of ["perf", CURRENT_PERF]) {
    it(`are whole, in an ordinary small file that has every sample and no stack copy, with ${path.basename(perf)}`, async () => {
      const recorded = record(["./shapes", "callback", ROUNDS], ["--perf", perf]);
      const { file, top } = recorded;
      assertWhole(recorded, "main", "compare");
      assert.equal(top.events.length, 1);
      assert.match(run(perf, ["evlist", "-F", "-i", file]), /^\S+ sample_freq=3999\n(dummy.*\n)?$/);
      assert.equal(
        run(perf, ["script", "-i", file, "-G", "-F", "ip"]).trim().split("\n").length,
        top.events[0].samples,
      );
      const bytes = fs.readFileSync(file);
      assert.ok(!bytes.includes("hunter2") && bytes.length < 30_000 + 200 * top.events[0].samples);
      assert.equal(fs.statSync(file).mode & 0o777, 0o600);
      if (perf !== "perf") return;
      assert.deepEqual(folded(await ourStacks(file), "compare"), folded(perfStacks(file), "compare"));
      assert.match(newMachine().text("callers", file).stdout, /estimated from \d+ stack samples/);
    });
  }

  it("are whole under 2,000 frames of recursion, and take little room", () => {
    const recorded = record(["./shapes", "deep", ROUNDS]);
    assertWhole(recorded, "main", "deep");
    assert.ok(fs.statSync(recorded.file).size < 30_000 + 200 * recorded.top.events[0].samples);
  });

  it("are whole past a frame that is larger than any copy, and was never touched", () => {
    assertWhole(record(["./shapes", "huge", ROUNDS]), "main", "huge");
  });

  it("are whole in a signal handler, and in assembly that has no unwind table", () => {
    assertWhole(record(["./shapes", "signal", ROUNDS]), "main", "on_signal");
    assert.ok(record(["./shapes", "assembly", ROUNDS]).totals.calls_assembly > 0.9);
  });

  it("keep sixteen threads apart", () => {
    const recorded = record(["./shapes", "threads", ROUNDS]);
    assertWhole(recorded);
    const { even_thread: even, odd_thread: odd, deep } = recorded.totals;
    assert.ok(Math.abs(even - odd) < 0.2 && even + odd > 0.95 && deep === odd, `${even}, ${odd}, ${deep}`);
  });

  it("have every caller of a run of some hundredths of a second", async () => {
    const stacks = folded(await ourStacks(record([buildCalls("gcc")]).file));
    const recursion = Array(6).fill("recurse").join(";");
    for (const calls of [
      "light;work",
      "heavy;work",
      "hidden;bare_leaf",
      `${recursion};work`,
      "ends_in_call;finish;work",
    ])
      assert.ok(stacks[`main;${calls}`] > 0, calls);
  });

  it("are whole, with no copy left, in a recording that perf did not finish", () => {
    const script = `./shapes mixed ${ROUNDS}00 & until [ -n "$(find "$0" -size +1M)" ]; do sleep 0.1; done; kill -9 $PPID $!`;
    const folder = scratch();
    const file = path.join(folder, "perf.data");
    asmheat(["record", "-o", file, "--no-keep", "--", "sh", "-c", script, folder], { cwd });
    const top = asmheatJson("top", [file]);
    assert.deepEqual(
      [top.events.length, codesOf(top).includes("unfinished"), top.stacks.cutShare < 0.2],
      [1, true, true],
    );
  });

  it("claim no caller for another event than time, where several could have had it", () => {
    // No PMU is at hand, so page faults stand in for its further events. Only the call in main is common to both paths.
    const source = `#define APART __attribute__((noipa))
      char pages[4096 * 400];
      APART void touch(char *page) { for (volatile int i = 0; i < 100000; i++) *page = 1; }
      APART void fresh(int page) { touch(pages + 4096 * page); asm(""); }
      APART void again(int page) { touch(pages + 4096 * page); asm("nop"); }
      APART void both(void) { for (int page = 0; page < 400; page++) fresh(page), again(page); }
      int main(void) { both(); return 0; }`;
    const folder = scratch({
      "p.c": source,
      perf: '#!/bin/sh\n[ "$1" = record ] && shift && set -- record -e page-faults/period=1/u "$@"\nexec perf "$@"',
    });
    fs.chmodSync(path.join(folder, "perf"), 0o755);
    run("gcc", ["-O2", "p.c", "-o", "p"], { cwd: folder });
    const file = path.join(folder, "perf.data");
    asmheatJson("record", ["-o", file, "--no-keep", "--perf", "./perf", "--", "./p"], { cwd: folder });
    const { functions, events } = asmheatJson("top", [file, "--sort", "total"]);
    const totalsOf = (name) =>
      events.map((event) => functions.find((row) => row.name === name).total.samples[event.name]);
    const [[faults, time], [, timeAgain]] = [totalsOf("main"), totalsOf("again")];
    assert.ok(faults > 390 && timeAgain > time / 10, `${faults}, ${time}, ${timeAgain}`);
    assert.equal(totalsOf("again")[0], 0);
    assert.equal(run("perf", ["evlist", "-i", file]).trim().split("\n").length, 2);
  });

  it("are each sample's own, and no estimate, where the code keeps frame pointers", () => {
    const { top, totals } = record([buildCalls("gcc", [...FRAME_POINTERS, "-O0"]), "10000000"]);
    assert.deepEqual([top.stacks.method, top.stacks.estimate, totals.main > 0.95], ["fp", null, true]);
  });

  describe("of a user who is not root", () => {
    requires("root", "setpriv");
    // Other users cannot enter the usual scratch folders.
    let home;
    before(() => (home = fs.mkdtempSync("/tmp/asmheat-nobody-")));
    after(() => home && fs.rmSync(home, { recursive: true }));

    it("are whole too", () => {
      for (const file of [path.join(cwd, "shapes"), path.dirname(CLI)])
        fs.cpSync(file, path.join(home, path.basename(file)), { recursive: true });
      run("chown", ["-R", "nobody", home]);
      const nobody = ["--reuid", "nobody", "--clear-groups", process.execPath, "dist/cli.js"];
      const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home } };
      const top = JSON.parse(
        run("setpriv", [...nobody, "record", "--json", "--", "./shapes", "mixed", ROUNDS], options),
      );
      assert.ok(top.stacks.cutShare < 0.05 && top.stacks.estimate.copies > 20);
    });
  });

  describe("over SSH", () => {
    requires("root", "ssh", "sshd");

    it("are whole, for a program that is only on the host", async () => {
      const [client, there] = [new Client(), scratch()];
      const sshd = await startSshd(client.publicKey, { mounts: `mount --bind "${cwd}" "${there}"` });
      try {
        client.addHost("box", sshd.port, sshd.hostKey);
        const machine = newMachine();
        machine.json("record", ...client.flags("box"), "--", path.join(there, "shapes"), "wide", ROUNDS);
        const top = machine.json("top", "last", "--sort", "total");
        const rows = top.functions.map(({ name, total }) => [
          name,
          only(total.periods) / top.events[0].period,
        ]);
        assertWhole({ top, totals: Object.fromEntries(rows) }, "main", "wide");
        assert.deepEqual(sshd.leftovers(), []);
      } finally {
        sshd.stop();
      }
    });
  });
});
