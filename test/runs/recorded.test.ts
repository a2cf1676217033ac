import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { keepRun } from "../../server/measure/runs/keep";
import { openProfile } from "../../server/measure/runs/openProfile";
import { factsOf } from "../../server/measure/runs/origin";
import { RunStore } from "../../server/measure/runs/store";
import { perfSamples } from "../oracle/oracles";
import { copyOfExample, scratch } from "../support/files";
import { perfRecord, requires, sum } from "../support/tools";
import { fixtureFiles, newMachine } from "./machine";
import { build, edit, remove } from "./project";

describe("a recorded run", () => {
  requires("perf", "gcc");

  for (const flags of ["-O2 -gsplit-dwarf", "-O2 -Wl,--build-id=none"]) {
    it(`outlives a rebuild, an edit and the cache, and opens on another machine (${flags})`, () => {
      const here = newMachine(copyOfExample({}, "my gríd"));
      build(here.cwd, flags);
      here.json("record", "--name", "slow", "--", "./grid", "1");
      const listing = (machine, what) => machine.text("annotate", what, "-f", "fill");
      const { stdout, stderr } = listing(here, "perf.data");
      assert.match(stdout, /mix\.h:\d+ +\w/);
      const top = here.json("top", "slow");
      const samples = perfSamples(path.join(here.cwd, "perf.data")).length;
      assert.equal(sum(top.events.map((event) => event.samples)), samples);

      edit(path.join(here.cwd, "grid.c"));
      build(here.cwd, flags.replace("-O2", "-O1"));
      remove(here.cache, path.join(here.cwd, "perf.data"));
      const assertAsRecorded = (machine, what) => {
        const now = listing(machine, what);
        assert.equal(now.stdout, stdout);
        assert.doesNotMatch(stderr + now.stderr, /changed|differs|Cannot find/);
        assert.deepEqual(machine.json("top", what), top);
      };
      assertAsRecorded(here, "slow");

      const there = newMachine();
      assert.match(
        here.text("runs", "export", "last", "-o", path.join(there.cwd, "a")).stderr,
        /holds your source code/,
      );
      remove(here.cwd, here.home);
      assertAsRecorded(there, "a");
    });
  }

  it("is made of a perf.data that perf recorded", () => {
    const { cwd, json, fails } = newMachine(copyOfExample());
    build(cwd);
    perfRecord(path.join(cwd, "theirs.data"), [path.join(cwd, "grid"), "1"]);
    const before = json("annotate", "theirs.data");
    const { name, command, pinned } = json("runs", "import", "theirs.data");
    assert.deepEqual([name, command, pinned], ["imported theirs.data", [path.join(cwd, "grid"), "1"], true]);
    remove(...fs.readdirSync(cwd).map((file) => path.join(cwd, file)));
    assert.deepEqual(json("annotate", name), before);
    fails(["top", "theirs.data"], /Cannot open theirs.data/);
  });

  it("is made of a file whose name already means a run", () => {
    const { json } = newMachine(scratch({ baseline: Buffer.from(fixtureFiles()["perf.data"]) }));
    assert.equal(json("runs", "import", "baseline").name, "imported baseline");
  });

  it("shares no inode with its recording, however large that is", async () => {
    const file = path.join(scratch({ "perf.data": Buffer.from(fixtureFiles()["perf.data"]) }), "perf.data");
    const store = new RunStore(scratch(), scratch());
    fs.truncateSync(file, 64 * 2 ** 20);
    const profile = await openProfile(file);
    await keepRun(store, profile, {}, factsOf({}), {});
    profile.close();
    fs.writeFileSync(file, "written over in place");
    const kept = await openProfile(store.resolve("last"));
    kept.close();
    assert.equal(kept.total.sampleCount, profile.total.sampleCount);
  });
});
