import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { CYCLES, mmap, sample, syntheticRecording } from "../support/synthetic";
import { withEventNames } from "../support/syntheticFile";
import { asmheat, asmheatJson } from "../support/tools";

/** Synthetic: `/a` ran mostly on the first kind of core, and `/b`, which is hotter in all, on the second. */
function recordingOf(names: string[] | undefined, onSecond = 5, scale = 1) {
  const samples = (count, address, event) =>
    Array(count * scale).fill(sample({ address, event, period: 10 }));
  const records = [
    mmap({ start: 0x1000, size: 0x1000, path: "/a" }),
    mmap({ start: 0x2000, size: 0x1000, path: "/b" }),
    ...samples(4, 0x1000, 0),
    ...samples(2, 0x2000, 0),
    ...samples(onSecond, 0x2000, 1),
  ];
  const unnamed = syntheticRecording(
    records,
    [4, 10].map((pmu) => ({ ...CYCLES, config: pmu * 2 ** 32 })),
  );
  const file = names ? withEventNames(unnamed, names) : unnamed;
  return path.join(scratch({ "perf.data": file }), "perf.data");
}

describe("a hybrid CPU", () => {
  for (const [big, little, sum] of [
    ["cpu_core/cycles/P", "cpu_atom/cycles/P", "cycles:P"],
    ["cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/", "cycles:ppp"],
    ["armv8_cortex_a76/cycles/", "armv8_cortex_a55/cycles/", "cycles"],
  ]) {
    it(`shows ${big} and ${little}, and ranks by their sum`, () => {
      const { events, functions } = asmheatJson("top", [recordingOf([big, little])]);
      assert.deepEqual(
        events.map(({ name, samples }) => [name, samples]),
        [
          [big, 6],
          [little, 5],
        ],
      );
      assert.deepEqual(functions[0].samples, { [big]: 2, [little]: 5 });
      assert.deepEqual(functions[0].sums, { samples: { [sum]: 7 }, periods: { [sum]: 70 } });
    });
  }

  it("tells the kinds of core apart in a file that has lost its names", () => {
    assert.deepEqual(asmheatJson("top", [recordingOf(undefined)]).functions[0].sums.samples, { cycles: 7 });
  });

  it("takes the sum's name though one kind of core was idle", () => {
    const file = recordingOf(["cpu_core/cycles/P", "cpu_atom/cycles/P"], 0);
    assert.equal(asmheatJson("top", [file, "--event", "cycles"]).functions[0].module, "/a");
  });

  it("has a column for the sum", () => {
    const { stdout } = asmheat(["top", recordingOf(["cpu_core/cycles/", "cpu_atom/cycles/"], 5, 10)]);
    assert.match(stdout, /33\.33% +20 +100\.00% +50 +63\.64% +70 +b /);
  });

  it("adds nothing up where one kind of core was idle, or the events differ", () => {
    for (const file of [
      recordingOf(["cpu_core/cycles/", "cpu_atom/cycles/"], 0),
      recordingOf(["cpu_core/cycles/u", "cpu_core/cycles/k"]),
    ])
      assert.equal(asmheatJson("top", [file]).functions[0].sums, undefined);
  });
});
