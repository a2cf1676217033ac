import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { readRecording } from "../../server/read/perf/recording";
import { SHARED } from "../support/files";
import { CROSS_COMPILER } from "../support/plantedSkid";
import { prebuilt } from "../support/prebuilt";
import { CYCLES, mmap, sample, syntheticRecording, u64 } from "../support/synthetic";
import { WALK_BYTES, walkHistories } from "../support/syntheticBranches";
import { asmheatJson, requires, run } from "../support/tools";

const BASE = 0x5555_0000_0000;
const BUILD_ID = "7b".repeat(20);
const [BRANCH_STACK, ANY, CALLS] = [1 << 11, 1 << 3, 1 << 4];

describe("branch records", () => {
  requires("shared", "perf", CROSS_COMPILER);

  it("are read as perf reads them, in a public recording from an Intel core", async () => {
    const file = path.join(SHARED, "recordings/quipper/perf.data.branch-4.14");
    const { branches, modules } = await readRecording(file, { add() {} });
    const ours = modules.flatMap(({ index }) => branches.historiesIn(index, 0, () => 0));
    const theirs = run("perf", ["script", "-f", "-i", file, "-F", "ip,brstack"])
      .trim()
      .split("\n")
      .map((line) => {
        const [address, ...entries] = line.trim().split(/\s+/);
        const distance = (text) => {
          const bytes = Number(BigInt.asIntN(64, BigInt(text) - BigInt(`0x${address}`)));
          return Math.abs(bytes) < 2 ** 31 ? bytes : NaN;
        };
        return entries
          .map((entry) => entry.split("/"))
          .map(([from, to, , , , cycles]) => ({
            from: distance(from),
            to: distance(to),
            cycles: Number(cycles),
          }));
      });
    const texts = (all) => all.map((each) => JSON.stringify(each)).sort();
    assert.ok(theirs.flat().some(({ from, cycles }) => from && cycles > 0));
    assert.deepEqual(texts(ours.map((history) => history.branches)), texts(theirs));
  });

  describe("of a synthetic list walk", () => {
    const loopOf = (filter: number, copies = 1) => {
      const words = Buffer.from(WALK_BYTES, "hex").swap32().toString("hex").match(/.{8}/g);
      const folder = prebuilt(
        { "walk.s": `.globl f; .type f, %function; f: .inst 0x${words.join(", 0x")}; .size f, . - f\n` },
        `${CROSS_COMPILER} -shared -nostdlib -Wl,--build-id=0x${BUILD_ID} walk.s -o walk.so`,
      );
      const [binary, file] = ["walk.so", "perf.data"].map((name) => path.join(folder, name));
      const start = BASE + Number(asmheatJson("analyze", [binary, "-f", "f"]).function.address);
      const { histories } = walkHistories({ start, lengthOf: () => 6, cyclesOf: () => 90 });
      const samples = histories.map(({ address, branches }) => {
        const fields = branches.flatMap(({ from, to, cycles }) => [from, to, (cycles << 4) | 2]);
        return sample({ address, period: 1000, rest: [u64(branches.length, ...fields)] });
      });
      const mapping = mmap({ start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID });
      const event = { ...CYCLES, moreFields: BRANCH_STACK, tail: [0, 0, filter] };
      fs.writeFileSync(file, syntheticRecording([mapping, ...Array(copies).fill(samples).flat()], [event]));
      const [{ trips, measuredCycles }] = asmheatJson("annotate", [file]).loops;
      return { trips, measuredCycles };
    };

    it("give its trips, also where there are more samples than are kept", () =>
      assert.deepEqual([loopOf(ANY).trips, loopOf(ANY, 12).trips], [6, 6]));

    it("give nothing if they were filtered", () =>
      assert.deepEqual(loopOf(CALLS), { trips: null, measuredCycles: null }));
  });
});
