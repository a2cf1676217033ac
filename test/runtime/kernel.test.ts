import assert from "node:assert/strict";
import path from "node:path";
import fc from "fast-check";
import { Kallsyms } from "../../server/read/locate/runtime/kernel/kallsyms";
import { scratch } from "../support/files";
import { prebuilt } from "../support/prebuilt";
import { damaged, runs } from "../support/random";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheat, asmheatJson } from "../support/tools";
import { countOf, KERNEL, namesIn } from "./kernelNames";

describe("a synthetic kernel", () => {
  const [LINKED, SLIDE, MODULE] = [0xffffffff81000000n, 0x2a00000n, 0xffffffffc0010000n];
  const [ID, MODULE_ID] = ["ab".repeat(20), "cd".repeat(20)];
  const MODULE_PATH = "/lib/modules/0/fast-disk.ko";
  const CODE =
    ".globl _text\n_text: nop\n.type spin, @function\nspin: dec %ecx\njnz spin\nret\n.size spin, .-spin\n";
  const hex = (address) => address.toString(16);
  const LIST = Buffer.from(
    `${hex(LINKED)} T _text\n${hex(LINKED + 1n)} t spin\n${hex(LINKED + 6n)} D end\n${hex(MODULE)} t probe\t[fast_disk]\n`,
  );

  /** The same records, in the kernel's mode. */
  const inKernel = (record: Buffer) => record.fill(1, 4, 5);

  function recordingAt(slide: bigint, { text = LINKED + slide, module = MODULE, userSamples = 0 } = {}) {
    const records = [
      mmap({
        pid: -1,
        start: text,
        size: text ? 0x1000 : 0,
        offset: text,
        path: `${KERNEL}_text`,
        buildId: ID,
      }),
      mmap({ pid: -1, start: module, size: 0x1000, path: MODULE_PATH, buildId: MODULE_ID }),
      ...[LINKED + slide + 3n, LINKED + slide + 3n, module + 3n].map((address) => sample({ address })),
    ].map(inKernel);
    const user = [
      mmap({ start: 0x1000, size: 0x1000, path: "[other]" }),
      ...Array(userSamples).fill(sample({ address: 0x1000 })),
    ];
    return path.join(scratch({ "perf.data": syntheticRecording([...records, ...user]) }), "perf.data");
  }

  it("gets names and code from a vmlinux, and names from a module's file, wherever they were loaded", () => {
    const cwd = prebuilt(
      { "k.s": CODE },
      `gcc -c k.s
      ld -e _text -Ttext=0x${hex(LINKED)} --build-id=0x${ID} k.o -o image
      ld -r --build-id=0x${MODULE_ID} k.o -o module`,
    );
    const args = [recordingAt(SLIDE), "--binaries", cwd];
    const { instructions } = asmheatJson("annotate", args);
    assert.deepEqual(
      instructions.map((row) => `${row.address} ${row.text.split(" ")[0]} ${countOf(row)}`),
      ["0xffffffff81000001 dec 0", "0xffffffff81000003 jne 2", "0xffffffff81000005 ret 0"],
    );
    assert.deepEqual(namesIn(asmheatJson("top", args), MODULE_PATH), { spin: 1 });
  });

  it("gets names from perf's cache, and a module's only if it has not moved", () => {
    const env = { ...process.env, HOME: scratch({ [`.debug/.build-id/ab/${ID.slice(2)}/kallsyms`]: LIST }) };
    const names = (recording) => asmheatJson("top", [recording], { env }).functions.map(({ name }) => name);
    assert.deepEqual(names(recordingAt(0n)), ["spin", "probe"]);
    assert.deepEqual(names(recordingAt(SLIDE)), ["spin", null]);
    assert.deepEqual(names(recordingAt(0n, { module: MODULE + 0x4000n })), ["spin", null]);
    assert.match(
      asmheat(["annotate", recordingAt(0n), "-f", "spin"], { env }).stderr,
      /names but no code.*vmlinux/,
    );
  });

  it("says why it has no names, but only when its samples matter", () => {
    const said = (recording) => asmheatJson("top", [recording]).problems.at(0)?.message;
    assert.match(said(recordingAt(0n)), /not this machine's kernel/);
    assert.match(said(recordingAt(0n, { text: 0n })), /kptr_restrict/);
    assert.equal(said(recordingAt(0n, { userSamples: 100 })), undefined);
  });

  it("gives only functions that hold the address, from a damaged list", () => {
    const address = Number(BigInt.asIntN(64, LINKED + 3n));
    const property = fc.property(damaged(LIST), (make) => {
      const list = new Kallsyms(make());
      for (const { start, end, symbols } of ["", "fast_disk"].flatMap((name) =>
        list.routinesAt(name, [address]),
      ))
        assert.ok(start <= address && address < end && symbols.length > 0);
    });
    fc.assert(property, runs(500));
  });
});
