import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { readRecording } from "../../server/read/perf/recording";
import { Chains, UNKNOWN_CHAIN } from "../../server/read/perf/stacks/chains";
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

  it("count the same when there are more stacks than are summed at once", async () => {
    const records = Array.from({ length: 400 * 400 }, (_, index) => {
      const [address, caller] = [0x1000 + (index % 400), 0x1001 + Math.floor(index / 400)];
      return sample({ address, rest: chainOf(USER, address, caller) });
    });
    const mapping = mmap({ start: 0x1000, size: 0x1000, path: "/a" });
    assert.equal(await assertSameBothWays([mapping].concat(records, records.slice(0, 1000))), 400 * 400);
  });

  it("are each told from all others, and are unknown past the most that are kept", () => {
    const chains = new Chains({ fixedSize: 24, ip: 8, pid: 16 } as never);
    const view = new DataView(new ArrayBuffer(64));
    const [kept, count] = [2 ** 18, 2 ** 18 + 100];
    const choose = (node: number) =>
      [node % 512, node >> 9].forEach((part, at) => view.setInt32(48 + 8 * at, part, true));
    for (let node = 0; node < count; node++) {
      choose(node);
      chains.add(view, 0, 64, 0, { node, from: 0, until: 2 });
    }
    const strays = Array.from({ length: count }, (_, node) => node).filter((node) => {
      choose(node);
      const chain = chains.find(view, 0, 64, 0, 1);
      return node < kept
        ? chain === UNKNOWN_CHAIN || chains.callersOf(chain) !== node
        : chain !== UNKNOWN_CHAIN;
    });
    assert.deepEqual(strays, []);
  });
});
