// An export is held against two things: that none of what it must not hold is in it, and that it still reads as its run.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { withoutSecrets } from "../../server/base/secrets";
import { prebuiltCalls } from "../stacks/support";
import { scratch, SHARED } from "../support/files";
import { runs } from "../support/random";
import { CYCLES, mmap, record, sample, syntheticRecording, u32, u64 } from "../support/synthetic";
import { kernel, speRecording, stretches } from "../support/syntheticSpe";
import { packet, speRecord } from "../support/syntheticSpePackets";
import { requires } from "../support/tools";
import { assertNoKernelAddress, exported, holding, KERNEL } from "./exporting";
import { newMachine } from "./machine";

describe("an export of a synthetic recording", () => {
  const [TEXT, MODULE, BASE] = [0xffffffff9d400000n, 0xffffffffc0a10000n, 0x7000_0000];
  const HIDDEN = 0x1122334455667788n;
  const fileOf = (bytes: Buffer) => path.join(scratch({ "perf.data": bytes }), "perf.data");
  const inKernel = (bytes: Buffer) => bytes.fill(1, 4, 5);

  it("keeps the names in a kernel and a module, and drops all records and fields that it does not know", async () => {
    const id = "ab".repeat(20);
    const list = [
      [TEXT, "T _text"],
      [TEXT + 0x100n, "t alias"],
      [TEXT + 0x100n, "T spin"],
      [TEXT + 0x200n, "T idle"],
      [TEXT + 0x300n, "D end"],
      [MODULE, "t first\t[disk]"],
      [MODULE + 0x2000n, "t probe\t[disk]"],
    ].map(([address, rest]) => `${address.toString(16)} ${rest}\n`);
    const home = scratch({ [`.debug/.build-id/ab/${id.slice(2)}/kallsyms`]: list.join("") });
    const kernelSample = (address, ...callers) =>
      inKernel(
        sample({
          address,
          rest: [u64(callers.length + 2, -128, address, ...callers), u32(12, 0), u64(HIDDEN, HIDDEN)],
        }),
      );
    const records = [
      inKernel(
        mmap({ pid: -1, start: TEXT, size: -TEXT, offset: TEXT, path: `${KERNEL}_text`, buildId: id }),
      ),
      inKernel(mmap({ pid: -1, start: MODULE, size: 0x3000, path: "/lib/modules/disk.ko" })),
      mmap({ start: 0xffffffffff600000n, size: 0x1000, path: "[vsyscall]" }),
      // A symbol, a BPF program, a patch of the kernel's code, and a kind that is yet to come.
      ...[17, 18, 20, 40].map((type) => record(type, 1, u64(MODULE + 0x9000n, HIDDEN, 0, 0, 100))),
      // The second caller is a call that ends its function, and the last is in no symbol.
      kernelSample(MODULE + 0x2010n, TEXT + 0x110n, TEXT + 0x200n),
      kernelSample(TEXT + 0x120n, MODULE + 0x9000n),
    ];
    const event = { ...CYCLES, moreFields: (1 << 5) | (1 << 10) | (1 << 19), tail: [TEXT] };
    const { HOME } = process.env;
    process.env.HOME = home;
    const { files, output } = await exported(fileOf(syntheticRecording(records, [event]))).finally(
      () => (process.env.HOME = HOME),
    );
    assertNoKernelAddress(files);
    assert.deepEqual([holding(files, u64(HIDDEN)), holding(files, "idle")], [[], []]);
    assert.deepEqual(
      newMachine()
        .json("top", output)
        .functions.map(({ name }) => name)
        .sort(),
      ["probe", "spin"],
    );
  });

  it("keeps the calls of branch records, and no word of a chain that is not code", async () => {
    const { program, callOf } = prebuiltCalls("gcc");
    const call = (caller, callee) => BASE + callOf(caller, callee);
    const leaf = call("heavy", "work");
    const branches = [call("main", "heavy")].flatMap((from) => [from, TEXT, HIDDEN]);
    const records = [
      mmap({ start: BASE, size: 0x10000, path: program }),
      sample({ address: leaf, rest: [u64(2, -512, leaf), u64(1, ...branches)] }),
      sample({
        address: leaf,
        event: 1,
        rest: [u64(4, -512, leaf, 0x334455667788, call("main", "heavy") + 5)],
      }),
    ];
    const events = [
      { ...CYCLES, moreFields: (1 << 5) | (1 << 11), tail: [0, 0, 1 << 11] },
      { type: 0, config: 3, moreFields: 1 << 5 },
    ];
    const { files, original } = await exported(fileOf(syntheticRecording(records, events)));
    assert.deepEqual(
      Object.keys(original.stacks).map((stack) => /heavy.*main/.test(stack)),
      [true, true],
    );
    assertNoKernelAddress(files);
    assert.deepEqual(holding(files, u64(HIDDEN).subarray(0, 6)), []);
  });

  it("keeps SPE's records, wherever its trace is cut, with no kernel or physical address", async () => {
    const [PHYSICAL, DATA] = [0x8877665544, 0xffff800012345678n];
    const trace = Buffer.concat([
      speRecord({
        pc: BASE + 4,
        operation: "load",
        virtual: 0x5555_0000_1000,
        physical: PHYSICAL,
        total: 90,
        source: 14,
      }),
      speRecord({ pc: TEXT + 0x1234n, level: 1, operation: "load", virtual: DATA, total: 7, extended: true }),
      packet([0xb4], TEXT + 0x1234n),
      speRecord({ pc: BASE + 8, operation: "branch", target: TEXT + 0x1234n, total: 3 }),
    ]);
    const property = fc.asyncProperty(fc.array(fc.nat(trace.length), { minLength: 3 }), async (cuts) => {
      const mapping = kernel.mmap({ pid: 1, start: BASE, size: 0x1000, path: "/gone" });
      const { files, original } = await exported(
        fileOf(speRecording([mapping, ...stretches(trace, { cuts })])),
      );
      assert.deepEqual(original.events, [["spe", 3]]);
      for (const address of [PHYSICAL, DATA, TEXT + 0x1234n])
        assert.deepEqual(holding(files, u64(address).subarray(0, 4)), []);
    });
    await fc.assert(property, { ...runs(12), examples: [[[]]] });
  });
});

describe("an export of a public recording", () => {
  requires("shared");

  it("reads the same, with no kernel address", async () => {
    const folder = path.join(SHARED, "recordings");
    const names = Object.keys(JSON.parse(fs.readFileSync(path.join(folder, "expected.json"), "utf8")));
    const small = names.filter((name) => fs.statSync(path.join(folder, name)).size < 2 ** 15);
    assert.ok(small.length > 10);
    for (const name of small) {
      const checked = exported(path.join(folder, name)).then(({ files }) => assertNoKernelAddress(files));
      await checked.catch((error) => assert.fail(`${name}: ${error.message}`));
    }
  });
});

describe("a command that leaves the machine", () => {
  it("loses what env sets and what is named as a secret, and keeps the rest", () => {
    const hidden = (line: string) => withoutSecrets(line.split("|")).join("|").replaceAll("[hidden]", "#");
    assert.equal(
      hidden("/usr/bin/env|-u|X|LD_PRELOAD=a b|N=3|make|CFLAGS=-O2"),
      "/usr/bin/env|-u|X|LD_PRELOAD=#|N=#|make|CFLAGS=-O2",
    );
    assert.equal(
      hidden("a|--password|p|--auth-token=t|--tokens=5|--key|7"),
      "a|--password|#|--auth-token=#|--tokens=5|--key|7",
    );
    assert.equal(
      hidden("sh|-c|API_KEY='a b' ./x --secret s; ./y 2"),
      "sh|-c|API_KEY=# ./x --secret #; ./y 2",
    );
    assert.equal(
      hidden("a|postgres://me:pw@db/x|Authorization: Basic eA=="),
      "a|postgres://me:#@db/x|Authorization: #",
    );
    assert.equal(hidden("perf|-e|mem:0xffffffff81000000:x"), "perf|-e|mem:0x#:x");
  });
});
