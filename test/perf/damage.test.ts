// One wrong byte in a real recording. Either it changes no total, or it is a named problem; and perf is the judge of
// what can be seen.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { readRecording } from "../../server/read/perf/recording";
import { scratch } from "../support/files";
import { runs } from "../support/random";
import { mmap, record, sample, syntheticRecording, u32, u64 } from "../support/synthetic";
import { joinFile, splitFile } from "../support/syntheticFile";
import { attempt, codesOf, perfRecord, requires, sum } from "../support/tools";

const file = path.join(scratch(), "damaged.data");
const BUSY = ["sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"];
/** Offsets in a record, and in an attribute. */
const [MISC, FREQUENCY, FLAGS] = [4, 16, 40];
const [MMAP2, EXIT, SAMPLE] = [10, 4, 9];

async function read(bytes: Buffer) {
  fs.writeFileSync(file, bytes);
  const totals = { samples: 0, period: 0 };
  const add = (_event, _module, _offset, period, _isExact, samples) => {
    totals.samples += samples;
    totals.period += period;
  };
  try {
    const { problems, outcome } = await readRecording(file, { add });
    const damage = problems.filter(({ code }) => /^(damaged-|truncated|unfinished)/.test(code));
    return { totals, problems: damage, isReported: damage.length > 0, wall: outcome.time.wall };
  } catch (error) {
    assert.ok(error instanceof UserError, error.stack);
    return { totals, problems: [], isReported: true, wall: null };
  }
}

function flipped(bytes: Buffer, position: number, mask: number) {
  const copy = Buffer.from(bytes);
  copy[position] ^= mask;
  return copy;
}

for (const [kind, flags] of [
  ["samples of one size", ["-e", "task-clock:u"]],
  ["call chains", ["-g"]],
] as const) {
  describe(`a flipped byte in a recording with ${kind}`, () => {
    requires("perf");
    let whole: Buffer, sound, records: { type: number; start: number; size: number }[];

    before(async () => {
      perfRecord(file, BUSY, [...flags]);
      whole = fs.readFileSync(file);
      let start = Number(whole.readBigUInt64LE(40));
      records = splitFile(whole).records.map((bytes) => ({
        type: bytes.readUInt32LE(),
        start: (start += bytes.length) - bytes.length,
        size: bytes.length,
      }));
      sound = await read(whole);
      assert.deepEqual([sound.problems, sound.totals.samples > 20], [[], true]);
    });

    async function check(position: number, mask: number) {
      const { totals, isReported, wall } = await read(flipped(whole, position, mask));
      const where = `byte ${position} ^ ${mask}: ${JSON.stringify([totals, sound.totals, wall])}`;
      if (!isReported) assert.deepEqual(totals, sound.totals, where);
      assert.ok(isReported || Math.abs(wall - sound.wall) < 60, where);
      return { totals, isReported, where };
    }

    it("changes no total unseen, in any byte of a late sample, a mapping or the exit", async () => {
      for (const wanted of [SAMPLE, MMAP2, EXIT]) {
        const { start, size } = records.findLast(({ type }) => type === wanted);
        const inner = wanted === MMAP2 ? 16 : Math.min(size, 56);
        for (let position = start; position < start + inner; position++) {
          for (const mask of [0x08, 0xff]) {
            const { totals, where } = await check(position, mask);
            assert.ok(totals.period >= 0 && totals.period <= sound.totals.period, where);
          }
        }
      }
    });

    it("is reported where it turns a sample into any other record, or makes it swallow others", async () => {
      const { start } = records.filter(({ type }) => type === SAMPLE)[5];
      for (let type = 0; type < 96; type++)
        if (type !== SAMPLE) assert.ok((await check(start, SAMPLE ^ type)).isReported, `type ${type}`);
      const next = records.filter((other) => other.start > start)[2].start;
      const { problems } = await read(
        Buffer.from(whole).fill(Buffer.from(Uint16Array.of(next - start).buffer), start + 6, start + 8),
      );
      assert.match(
        problems[0].message,
        new RegExp(`1 sample with an impossible size.* leaves out ${next - start} bytes`),
      );
    });

    it("is reported wherever perf rejects the file, and otherwise counts as in perf", async () => {
      const end = records.at(-1).start + records.at(-1).size;
      const headers = fc
        .noBias(fc.tuple(fc.nat(records.length - 1), fc.nat(7)))
        .map(([index, byte]) => records[index].start + byte);
      const flips = fc.tuple(
        fc.oneof(headers, fc.noBias(fc.nat(end - 1))),
        fc.noBias(fc.integer({ min: 1, max: 255 })),
      );
      let compared = 0;
      const property = fc.asyncProperty(flips, async ([position, mask]) => {
        const { totals, isReported, where } = await check(position, mask);
        if (isReported) return;
        const { status, stdout, stderr } = attempt("perf", ["script", "-i", file, "-F", "period"]);
        // perf also rejects damage to its own tables, such as that of the CPUs, which say nothing about samples.
        if (
          records.some(
            ({ type, start, size }) => type >= 64 && position >= start + 8 && position < start + size,
          )
        )
          return;
        // It leaves out the samples of a virtual machine's guest, which a flip can make of any.
        if (records.some(({ start }) => position === start + MISC)) return;
        if (position < records[0].start && status !== 0) return;
        assert.equal(status, 0, `${where}\n${stderr}`);
        const periods = stdout.trim().split(/\s+/).map(Number);
        assert.deepEqual(totals, { samples: periods.length, period: sum(periods) }, where);
        compared++;
      });
      await fc.assert(property, { ...runs(40), endOnFailure: true });
      assert.ok(compared > 0);
    });
  });
}

describe("impossible values in a synthetic recording", () => {
  const mapped = mmap({ start: 0x1000, size: 0x1000, path: "/a" });
  it("takes a timer's sample that stands for several ticks", async () => {
    const ticks = [1, 1, 3, 1].map((count) => sample({ address: 0x1010, period: count * 1e6 }));
    const parts = splitFile(syntheticRecording([mapped, ...ticks], [{ type: 1, config: 0 }]));
    const [{ attribute }] = parts.events;
    attribute.writeUInt32LE(1000, FREQUENCY);
    attribute[FLAGS + 1] |= 1 << 2;
    const { totals, problems } = await read(joinFile(parts));
    assert.deepEqual([totals, problems], [{ samples: 4, period: 6e6 }, []]);
  });

  const good = sample({ address: 0x1010, period: 5 });
  for (const [what, bad, code, samples] of [
    ["a negative period", sample({ address: 0x1010, period: 2n ** 63n }), "damaged-samples", 2],
    ["a period that no counter holds", sample({ address: 0x1010, period: 2 ** 52 }), "damaged-samples", 2],
    ["a process id that Linux never gives", sample({ address: 0x1010, pid: 2 ** 30 }), "damaged-samples", 2],
    ["a time centuries away", sample({ address: 0x1010, period: 5, time: 2 ** 62 }), "damaged-times", 3],
    [
      "more losses than there can be",
      record(2, 0, u64(100, 2 ** 60), u32(1, 1), u64(1, 100)),
      "damaged-records",
      2,
    ],
  ] as const) {
    it(`names ${what}`, async () => {
      const result = await read(syntheticRecording([mapped, good, bad, good]));
      assert.deepEqual([codesOf(result), result.totals], [[code], { samples, period: 5 * samples }]);
    });
  }
});
