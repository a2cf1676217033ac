import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { keepRuntimeFiles } from "../../server/measure/capture/runtimeFiles";
import { openProfile } from "../../server/measure/runs/openProfile";
import { ownVdso } from "../../server/read/locate/runtime/kernel/thisMachine";
import { tally } from "../oracle/compare";
import { objdumpInstructions, perfSamples } from "../oracle/oracles";
import { scratch } from "../support/files";
import { asmheatJson, codesOf, requires, run } from "../support/tools";
import { KERNEL, namesIn } from "./kernelNames";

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
    fs.writeFileSync(recording, original.subarray(0, original.indexOf(`\0${os.release()}\0`)));
    assert.deepEqual(Object.keys(namesIn(asmheatJson("top", [recording]), KERNEL)), ["null"]);
  });
});
