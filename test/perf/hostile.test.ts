// Recordings that are damaged at random, or shaped to make a reader slow. A hang shows as the suite's timeout.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { Session } from "../../server/engine/session";
import { openProfile } from "../../server/measure/runs/openProfile";
import { topJson } from "../../server/report/json/profile";
import { scratch, SHARED } from "../support/files";
import { damaged, runs } from "../support/random";
import { fork, mmap, record, sample, syntheticRecording } from "../support/synthetic";
import { requires, run } from "../support/tools";

const file = path.join(scratch(), "perf.data");

async function top(bytes: Buffer) {
  fs.writeFileSync(file, bytes);
  const profile = await openProfile(file);
  try {
    return topJson(new Session(profile).top());
  } finally {
    profile.close();
  }
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

describe("hostile recordings", () => {
  it("resolves 50,000 nested mappings, each with a sample", async () => {
    const count = 50_000;
    const mappings = times(count, (index) =>
      mmap({ start: index, size: 2 * (count - index), path: `/${index % 2}`, time: index + 1 }),
    );
    const samples = times(count, (index) => sample({ address: index, time: count + 1 }));
    const { functions } = await top(syntheticRecording([...mappings, ...samples]));
    assert.deepEqual(functions.map(({ module, samples }) => [module, samples.cycles]).sort(), [
      ["/0", count / 2],
      ["/1", count / 2],
    ]);
  });

  it("follows a chain of 50,000 forks", async () => {
    const count = 50_000;
    const forks = times(count, (index) => fork({ pid: index + 2, parent: index + 1, time: index + 2 }));
    const samples = times(count, (index) => sample({ pid: index + 2, address: 8, time: count + 9 }));
    const { functions } = await top(
      syntheticRecording([mmap({ start: 0, size: 16, path: "/a" }), ...forks, ...samples]),
    );
    assert.deepEqual(
      functions.map(({ module, samples }) => [module, samples.cycles]),
      [["/a", count]],
    );
  });

  it("stops at a zstd window that would take hours to slide", async () => {
    const [windowOf128MiB, emptyRawBlock] = [0x88, [0, 0, 0]];
    const frame = Buffer.from([
      0x28,
      0xb5,
      0x2f,
      0xfd,
      0,
      windowOf128MiB,
      ...times(20_000, () => emptyRawBlock).flat(),
    ]);
    const { problems } = await top(syntheticRecording([record(81, 0, frame)]));
    assert.match(problems[0].message, /zstd window is too large/);
  });

  it("neither waits on a pipe or device that a mapping names, nor reads it", async () => {
    const pipe = path.join(scratch(), "pipe");
    run("mkfifo", [pipe]);
    const records = [pipe, "/dev/stdin", path.dirname(pipe)].flatMap((name, index) => [
      mmap({ start: 16 * index, size: 16, path: name }),
      sample({ address: 16 * index }),
    ]);
    const { problems } = await top(syntheticRecording(records));
    assert.equal(problems.filter(({ code }) => code === "binary-missing").length, 3);
  });

  describe("made by damaging public ones", () => {
    requires("shared");

    it("give a result or a message", async () => {
      const folder = path.join(SHARED, "recordings");
      const originals = Object.keys(JSON.parse(fs.readFileSync(path.join(folder, "expected.json"), "utf8")))
        .map((name) => fs.readFileSync(path.join(folder, name)))
        .filter(({ length }) => length < 100_000);
      // The header and the attributes decide how all the rest is read.
      const copies = fc.oneof(
        ...originals.map((bytes) =>
          damaged(bytes, [
            { offset: 0, size: Math.min(800, bytes.length) },
            { offset: 0, size: bytes.length },
          ]),
        ),
      );
      let opened = 0;
      const property = fc.asyncProperty(copies, (copy) =>
        top(copy()).then(
          ({ events, functions }) => {
            opened++;
            for (const { name, samples } of events)
              assert.equal(
                functions.reduce((total, row) => total + row.samples[name], 0),
                samples,
              );
          },
          (error) => assert.equal(error instanceof UserError, true, error.stack),
        ),
      );
      await fc.assert(property, runs(100));
      assert.ok(opened > 0);
    });
  });
});
