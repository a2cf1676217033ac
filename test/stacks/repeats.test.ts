import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { readRecording } from "../../server/read/perf/recording";
import { scratch } from "../support/files";
import { runs } from "../support/random";
import { CYCLES, mmap, sample, syntheticRecording, u64 } from "../support/synthetic";

const WITH_CHAIN = { ...CYCLES, moreFields: 1 << 5 };
const [KERNEL, USER] = [-128, -512];
const STARTS = [0x1000, 0x2000, 2 ** 32 + 0x1000];

/** A sink that wants each sample's time is given no repeats, so its stacks are each walked in full. */
async function stacksIn(file: string, walksAll: boolean, putsOffStacks = false) {
  const sink = { add() {}, ...(walksAll && { addTimed() {} }) };
  const recording = await readRecording(file, sink, {}, { putsOffStacks });
  const stacks = putsOffStacks ? await recording.readStacks({}) : recording.stacks;
  return Array.from({ length: stacks.countsLength }, (_, index) => {
    const places = [];
    const end = stacks.walk(index, (place) => places.push(stacks.place(place)));
    return JSON.stringify([places, end, stacks.count(index)]);
  }).sort();
}

async function assertSameBothWays(records: Buffer[]) {
  const file = path.join(scratch(), "perf.data");
  fs.writeFileSync(file, syntheticRecording(records, [WITH_CHAIN]));
  const walked = await stacksIn(file, true);
  assert.deepEqual(await stacksIn(file, false), walked);
  assert.deepEqual(await stacksIn(file, false, true), walked);
  return walked.length;
}

const chainOf = (...entries: number[]) => [u64(entries.length, ...entries)];

describe("samples that repeat a stack (synthetic)", () => {
  it("count as if each were walked, across processes and while code is mapped anew", () => {
    const address = fc.constantFrom(...STARTS.map((start) => start + 8), 0x2010, 0x9000);
    const [pid, time] = [fc.integer({ min: 1, max: 2 }), fc.integer({ min: 1, max: 20 })];
    const mapping = fc.record({
      pid,
      time,
      start: fc.constantFrom(...STARTS),
      path: fc.constantFrom("/a", "/b"),
    });
    const taken = fc.record({
      ...{ pid, time, address, period: fc.integer({ min: 1, max: 9 }) },
      context: fc.constantFrom(USER, USER, USER, KERNEL),
      startsElsewhere: fc.boolean(),
      callers: fc.array(address, { maxLength: 2 }),
    });
    const property = fc.asyncProperty(
      fc.array(mapping, { minLength: 4 }),
      fc.array(taken, { minLength: 300, maxLength: 600 }),
      async (mappings, samples) => {
        const records = samples.map(({ context, startsElsewhere, callers, ...own }) =>
          sample({ ...own, rest: chainOf(context, ...(startsElsewhere ? [] : [own.address]), ...callers) }),
        );
        await assertSameBothWays([...mappings.map((each) => mmap({ ...each, size: 0x1000 })), ...records]);
      },
    );
    return fc.assert(property, runs(30));
  });

  it("count the same with more callers than are kept, and more stacks than are summed at once", async () => {
    const count = 2 ** 18 + 100;
    const records = Array.from({ length: count }, (_, index) =>
      sample({ address: 0x1000, rest: chainOf(USER, 0x1000, 0x1001 + (index % 512), 0x1001 + (index >> 9)) }),
    );
    const file = path.join(scratch(), "perf.data");
    const mapping = mmap({ start: 0x1000, size: 0x1000, path: "/a" });
    fs.writeFileSync(file, syntheticRecording([mapping].concat(records, records), [WITH_CHAIN]));
    const { stacks } = await readRecording(file, { add() {} });
    const counts = Array.from({ length: stacks.countsLength }, (_, index) => stacks.count(index).samples);
    assert.deepEqual([counts.length, new Set(counts)], [count, new Set([2])]);
  });
});
