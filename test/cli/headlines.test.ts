// What is said before any share: time that no sample shows, a run that was cut short, and too few samples.

import assert from "node:assert/strict";
import path from "node:path";
import { URI } from "vscode-uri";
import { openProfile } from "../../server/measure/runs/openProfile";
import { headlinesOf } from "../../server/profile/headlines";
import { footerOf } from "../../server/read/perf/footer";
import { scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { plantSkid } from "../support/plantedSkid";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheat, assertFails, CLI, run } from "../support/tools";

const text = (...args) => run(process.execPath, [CLI, ...args]);

describe("headlines, of synthetic runs", () => {
  const TIMER = { type: 1, config: 0 };
  const INTERVAL = 1e6;

  /** `threads` are all busy for the first `busy` seconds. */
  async function briefs(
    time,
    { threads = 1, busy = time.user, ending = undefined, excludesKernel = true, part = "brief" } = {},
  ) {
    const samples = Array.from({ length: threads * busy * 1000 }, (_, index) =>
      sample({
        tid: 1 + (index % threads),
        time: 2 + Math.floor(index / threads) * INTERVAL,
        address: 0x1000,
        period: INTERVAL,
      }),
    );
    const recording = syntheticRecording(
      [mmap({ start: 0x1000, size: 0x1000, path: "/a" }), ...samples],
      [TIMER],
    );
    const folder = scratch({ "perf.data": Buffer.concat([recording, footerOf({ time, ending })]) });
    const profile = await openProfile(path.join(folder, "perf.data"));
    Object.assign(profile.recording.setup.events[0], { frequency: 1000, excludesKernel });
    return headlinesOf(profile).map((headline) => headline[part]);
  }

  it("has none for a busy program, whatever its threads, or for a few ticks in the kernel", async () => {
    assert.deepEqual(await briefs({ wall: 1.1, user: 1, system: 0.05 }), []);
    assert.deepEqual(await briefs({ wall: 1, user: 4, system: 0.1 }, { threads: 4, busy: 1 }), []);
    assert.deepEqual(await briefs({ wall: 0.07, user: 0.03, system: 0.03 }), []);
  });

  it("sees that threads slept, though their CPU time adds up to the wall time", async () => {
    assert.deepEqual(await briefs({ wall: 4, user: 4, system: 0 }, { threads: 4, busy: 1 }), [
      "At least 74% of the run was spent off the CPU",
    ]);
  });

  it("tells a busy machine from a program that sleeps", async () => {
    const time = { wall: 2, user: 0.5, system: 0 };
    const adviceFor = async (seconds) =>
      (await briefs({ ...time, queueing: { seconds, isSerial: true } }, { part: "message" }))[0];
    assert.match(await adviceFor(1.4), /waited for a free CPU/);
    assert.match(await adviceFor(0.1), /Look for sleeps/);
  });

  it("does not call the kernel's time unseen where it was sampled", async () => {
    const time = { wall: 1, user: 0.25, system: 0.75 };
    assert.deepEqual(await briefs(time), ["75% of the CPU time was spent in the kernel"]);
    assert.deepEqual(await briefs(time, { busy: 1, excludesKernel: false }), []);
  });

  it("does not take the work of a child that nobody waited for as sleep", async () => {
    assert.deepEqual(await briefs({ wall: 1, user: 0, system: 0 }, { busy: 1 }), []);
  });

  it("speaks of the time watched in an attached run, and says that one was stopped", async () => {
    const [attached] = await briefs({ wall: 2, user: 0.5, system: 0 }, { ending: { kind: "attached" } });
    assert.equal(attached, "At least 75% of the time watched was spent off the CPU");
    assert.deepEqual(
      await briefs({ wall: 1, user: 1, system: 0 }, { ending: { kind: "stopped", by: "duration" } }),
      ["The run was stopped at its time limit"],
    );
  });
});

describe("too few samples, in a synthetic recording", () => {
  let planted, few, server;

  before(() => {
    planted = plantSkid();
    few = planted.record("few.data", { scale: 0.003 });
  });
  after(() => server?.child.kill());

  it("says so and how to get more, and shows no share", () => {
    const screens = [["top"], ["annotate", "-f", "sum_by_columns"], ["report", "--format", "md"]];
    for (const [command, ...flags] of screens) {
      const { stdout, stderr } = asmheat([command, few, ...flags]);
      assert.match(stdout.replace(/\n(; )?/g, " "), /Too few samples.*1 sample.*more work/);
      assert.doesNotMatch(stdout + stderr, /%/);
    }
    assertFails(["annotate", few], 1, /Too few samples/);
  });

  it("gives counts within a function that has a handful, in a run that has plenty", () => {
    const listing = text("annotate", planted.record("cold.data", { scale: 2 }), "-f", "sum_by_rows");
    assert.match(listing, /0\.\d% of the program's cycles, 6 samples\n; Too few samples[^]* 6\/6 /);
    assert.equal(listing.match(/%/g).length, 1, listing);
  });

  it("gives the editor nothing to open, and no share", async () => {
    server = await startServer(planted.folder);
    const summary = await server.ask("asmheat/open", { path: few });
    assert.deepEqual(
      [summary.hottest, summary.headlines],
      [undefined, ["Too few samples to tell what is hot"]],
    );
    const { text: listing } = await server.ask("asmheat/listing", { uri: summary.functions[0].listing });
    const uri = URI.file(path.join(planted.folder, "grid.c")).toString();
    const lenses = await server.ask("textDocument/codeLens", { textDocument: { uri } });
    const gutter = (await server.ask("asmheat/sourceState", { uri })).lines;
    assert.doesNotMatch(
      JSON.stringify([summary.functions[0].share, listing, lenses[0].command.title, gutter[0]]),
      /%/,
    );
    assert.ok((await server.ask("asmheat/open", { path: planted.recording })).hottest);
  });
});
