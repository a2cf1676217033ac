import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Client, startSshd } from "../remote/sshd";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, CLI, codesOf, CURRENT_PERF, requires, run } from "../support/tools";
import { assertWhole, assertWholeAndSmall, cwd, only, record, ROUNDS, useShapes } from "./shapes";

describe("the default call stacks of code with no frame pointers, further cases", () => {
  requires("x86-64", "gcc", "perf", "perf-current");
  useShapes();

  it("are the same with a current perf", () => void assertWholeAndSmall(CURRENT_PERF));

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
