import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { keepRuntimeFiles } from "../../server/measure/capture/runtimeFiles";
import { openProfile } from "../../server/measure/runs/openProfile";
import { Kallsyms } from "../../server/read/locate/runtime/kernel/kallsyms";
import { ownVdso } from "../../server/read/locate/runtime/kernel/thisMachine";
import { tally } from "../oracle/compare";
import { objdumpInstructions, perfSamples } from "../oracle/oracles";
import { scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheat, asmheatJson, codesOf, requires, run, sum } from "../support/tools";

const countOf = ({ samples }) => sum(Object.values(samples));
const namesIn = ({ functions }, module) =>
  tally(
    functions.filter((row) => row.module === module),
    ({ name }) => name,
    countOf,
  );
const KERNEL = "[kernel.kallsyms]";

describe("this machine's kernel and vDSO", () => {
  requires("x86-64", "perf", "gcc", "objdump", "root");
  const SOURCE = `#include <time.h>\n#include <unistd.h>
    int main(void) { struct timespec now; for (int i = 0; i < 3000000; i++) { clock_gettime(1, &now); if (i % 8 == 0) access("/", 0); } }`;
  // perf names the code of a vDSO with a build id only from its own cache, which asmheat must not see.
  const PERF_CACHE = ["--buildid-dir", scratch()];
  let cwd;
  before(() =>
    run("gcc", ["-O1", "calls.c", "-o", "calls"], { cwd: (cwd = scratch({ "calls.c": SOURCE })) }),
  );

  function record(...flags: string[]) {
    const recording = path.join(scratch(), "perf.data");
    run(
      "perf",
      [
        ...PERF_CACHE,
        "record",
        "-q",
        "--no-bpf-event",
        "-e",
        "cpu-clock",
        ...flags,
        "-o",
        recording,
        "./calls",
      ],
      { cwd },
    );
    return recording;
  }

  for (const flags of [[], ["--buildid-mmap"], ["--no-buildid"]]) {
    it(`have perf's names, and the vDSO has objdump's code ${flags.join()}`, () => {
      const recording = record(...flags);
      const env = { ...process.env, HOME: cwd };
      const [top, samples] = [asmheatJson("top", [recording], { env }), perfSamples(recording, PERF_CACHE)];
      const inKernel = samples.filter(({ module }) => module === KERNEL);
      assert.ok(inKernel.length > 50);
      assert.deepEqual(
        namesIn(top, KERNEL),
        tally(inKernel, ({ symbol }) => symbol),
      );
      assert.deepEqual(codesOf(top), []);

      const hottest = top.functions.find(({ module }) => module === "[vdso]");
      const { instructions } = asmheatJson(
        "annotate",
        [recording, "--function", hottest.name ?? hottest.address],
        { env },
      );
      const expected = objdumpInstructions(path.join(scratch({ vdso: ownVdso() }), "vdso")).map(
        ({ address }) => address,
      );
      const first = expected.indexOf(hottest.address);
      assert.deepEqual(
        instructions.map(({ address }) => address),
        expected.slice(first, first + instructions.length),
      );
      const named = samples.filter(({ module, symbol }) => module === "[vdso]" && symbol);
      const { null: unnamed = 0, ...ours } = namesIn(top, "[vdso]");
      assert.deepEqual(
        ours,
        tally(named, ({ symbol }) => symbol),
      );
      assert.equal(unnamed, samples.filter(({ module }) => module === "[vdso]").length - named.length);
    });
  }

  it("are kept through a shell, and then name a recording of another kernel", async () => {
    const recording = record("--buildid-mmap");
    const expected = asmheatJson("top", [recording]).functions;
    const bytes = fs.readFileSync(recording);
    const [id] = /^\w+(?= \[kernel)/m.exec(run("perf", ["buildid-list", "-i", recording]));
    bytes[bytes.indexOf(id, 0, "hex")] ^= 0xff;
    fs.writeFileSync(recording, bytes);
    assert.deepEqual(codesOf(asmheatJson("top", [recording])).sort(), [
      "kernel-symbols-missing",
      "vdso-missing",
    ]);

    const profile = await openProfile(recording);
    await keepRuntimeFiles(new Host(LOCAL), profile, Date.now(), {});
    profile.close();
    assert.deepEqual(asmheatJson("top", [recording]).functions, expected);
  });

  it("do not name another boot's samples", () => {
    const recording = record();
    const bytes = fs.readFileSync(recording);
    bytes[bytes.indexOf(`${KERNEL}_`) - 5] ^= 0x40; // A byte of the reference symbol's address.
    fs.writeFileSync(recording, bytes);
    const top = asmheatJson("top", [recording], { env: { ...process.env, HOME: cwd } });
    assert.deepEqual(Object.keys(namesIn(top, KERNEL)), ["null"]);
    assert.match(top.problems[0].message, /has restarted/);
  });

  it("name a recording with no build ids only if its release and addresses are this boot's", () => {
    const recording = record("--no-buildid");
    const original = fs.readFileSync(recording);
    const problemsWithFlipAt = (offset) => {
      fs.writeFileSync(recording, Buffer.from(original).fill(original[offset] ^ 1, offset, offset + 1));
      return asmheatJson("top", [recording])
        .problems.filter(({ code }) => code.endsWith("-missing"))
        .map(({ code, message }) => `${code}: ${message}`)
        .sort();
    };
    const otherBoot = problemsWithFlipAt(original.indexOf(`${KERNEL}_`) - 5);
    assert.match(otherBoot.join("\n"), /^kernel-symbols-missing: .*no build id.*-z.*--buildid-mmap"\.$/);
    const otherRelease = problemsWithFlipAt(original.indexOf(`\0${os.release()}\0`) + 1);
    assert.match(otherRelease.join("\n"), /^kernel-symbols-missing: .*\nvdso-missing: .*no build id/);
  });
});

describe("a synthetic kernel", () => {
  requires("x86-64", "gcc");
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
    const cwd = scratch({ "k.s": CODE });
    run("gcc", ["-c", "k.s"], { cwd });
    run("ld", ["-e", "_text", `-Ttext=0x${hex(LINKED)}`, `--build-id=0x${ID}`, "k.o", "-o", "image"], {
      cwd,
    });
    run("ld", ["-r", `--build-id=0x${MODULE_ID}`, "k.o", "-o", "module"], { cwd });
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
