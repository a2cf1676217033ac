// An export is held against two things: that none of what it must not hold is in it, and that it still reads as its run.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { unzipSync } from "fflate";
import { withoutSecrets } from "../../server/base/secrets";
import { exportRun } from "../../server/measure/runs/export";
import { importRun } from "../../server/measure/runs/import";
import { openProfile } from "../../server/measure/runs/openProfile";
import { RunStore } from "../../server/measure/runs/store";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { prebuiltCalls } from "../stacks/support";
import { scratch, SHARED } from "../support/files";
import { runs } from "../support/random";
import { CYCLES, mmap, record, sample, syntheticRecording, u32, u64 } from "../support/synthetic";
import { kernel, speRecording, stretches } from "../support/syntheticSpe";
import { packet, speRecord } from "../support/syntheticSpePackets";
import { CURRENT_PERF, requires, run } from "../support/tools";
import { newMachine } from "./machine";

const SECRET = "hunter2-very-private";
const KERNEL = "[kernel.kallsyms]";
/** It keeps the secret on its stack and in a register, and spends much of its time in the kernel. */
const SOURCE = `#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>
  __attribute__((noinline)) void spin(const char *secret) {
    register long held asm("r12") = *(const long *)secret;
    for (int i = 0; i < 300; i++) asm volatile("" : "+r"(held));
    access("/", 0);
    asm volatile("" : : "r"(held));
  }
  int main(void) { char copy[64]; strcpy(copy, getenv("FAKE_TOKEN")); for (int i = 0; i < 60000; i++) spin(copy); }`;

/** All that the views are made from: each function's and each address's counts, and every stack. */
async function reading(given) {
  const profile = await openProfile(given);
  const heat = profile.functions().map(({ module, label, cost, sites }) => {
    return JSON.stringify([
      module.name,
      label,
      cost.samples,
      cost.periods,
      sites.map(({ address }) => address).sort(),
    ]);
  });
  const stacks = {};
  const graph = profile.events.map((event) => callGraphOf(profile, event)).find(Boolean);
  for (const { event, frames, ending, samples } of graph?.stacks() ?? []) {
    const key = [
      event,
      ending,
      ...frames.map(({ host, address }) => `${host.module.name} ${host.label} ${address}`),
    ].join(";");
    stacks[key] = (stacks[key] ?? 0) + samples;
  }
  profile.close();
  const { events, outcome, recording } = profile;
  return {
    events: events.map(({ name, samples }) => [name, samples]),
    heat: heat.sort(),
    stacks,
    outcome,
    threads: recording.threads,
  };
}

/** Imports a recording, exports it, and checks that it reads the same. Gives the export's path and its files. */
async function exported(recording: string, paths = {}) {
  const kept = await importRun(new RunStore(scratch(), scratch()), recording, paths, {});
  const output = path.join(scratch(), "run.asmheat");
  await exportRun(kept, { output }, {});
  const original = await reading(kept);
  assert.deepEqual(await reading(output), original);
  return { output, original, files: filesOf(output) };
}

function filesOf(output: string) {
  return Object.fromEntries(
    Object.entries(unzipSync(fs.readFileSync(output))).map(([name, bytes]) => [name, Buffer.from(bytes)]),
  );
}

const holding = (files, needle: string | Buffer) =>
  Object.keys(files).filter((name) => files[name].includes(needle));

/** Words among the events and records that lie in the upper half of memory, other than the markers of a chain and pairs of ids that are -1. */
function kernelWords(bytes: Buffer) {
  const recordsEnd = Number(bytes.readBigUInt64LE(40) + bytes.readBigUInt64LE(48));
  const words = Array.from({ length: recordsEnd >> 3 }, (_, index) => bytes.readBigInt64LE(8 * index));
  return words.filter((word) => word < -4096n && word >= -(2n ** 48n) && BigInt.asUintN(32, word) > 0xffffn);
}

function assertNoKernelAddress(files) {
  assert.deepEqual(kernelWords(files["perf.data"]), []);
  for (const [name, bytes] of Object.entries<Buffer>(files))
    if (bytes.toString("latin1", 1, 4) !== "ELF")
      assert.doesNotMatch(bytes.toString("latin1"), /\b(0x)?ffff[0-9a-f]{12}\b/, name);
}

describe("an export of a recording made here", () => {
  requires("x86-64", "gcc", "perf", "perf-current", "root");
  const env = { ...process.env, FAKE_TOKEN: SECRET };
  let cwd;
  before(() => run("gcc", ["-O2", "-g", "p.c", "-o", "p"], { cwd: (cwd = scratch({ "p.c": SOURCE })) }));

  it("holds no secret of the environment or the command, and only its owner can read it", () => {
    const machine = newMachine(cwd);
    Object.assign(machine.options.env, { FAKE_TOKEN: SECRET });
    const command = ["env", `OTHER=${SECRET}`, "./p", `--api-key=${SECRET}`, "--size=3"];
    const top = machine.json("record", "--call-graph", "dwarf", "--", ...command);
    assert.ok(fs.readFileSync(path.join(cwd, "perf.data")).toString("latin1").split(SECRET).length > 10);
    machine.json("runs", "export", "last", "-o", "a.asmheat");
    const output = path.join(cwd, "a.asmheat");
    assert.equal(fs.statSync(output).mode & 0o777, 0o600);
    assert.deepEqual(holding(filesOf(output), SECRET.slice(0, 8)), []);
    assertNoKernelAddress(filesOf(output));
    assert.doesNotMatch(machine.text("report", "last", "--format", "html", "-o", "-").stdout, /hunter2|^$/);
    const other = newMachine();
    const opened = other.json("top", output);
    assert.deepEqual([opened.functions, opened.stacks], [top.functions, top.stacks]);
    assert.equal(other.json("runs", "show", output).command.at(-1), "--size=3");
  });

  const RECORDINGS = {
    "stack copies and all registers": ["perf", "--call-graph", "dwarf", "-I", "-F", "2000"],
    "compression and no build ids": ["perf", "--call-graph", "dwarf", "-z", "-F", "2000"],
    "a pipe": ["perf", "-g", "--user-regs", "-d", "--phys-data", "-R", "-o", "-"],
    "a current perf": [CURRENT_PERF, "--call-graph", "dwarf", "-z", "-e", "page-faults", "-d", "-F", "2000"],
  };
  for (const [title, [perf, ...flags]] of Object.entries(RECORDINGS)) {
    it(`has the same heat, stacks and kernel names, from plain perf with ${title}`, async () => {
      const file = path.join(scratch(), "perf.data");
      const args = ["record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", ...flags];
      const piped = run(perf, [...args, ...(flags.includes("-") ? [] : ["-o", file]), "./p"], {
        cwd,
        env,
        encoding: "buffer",
      });
      if (flags.includes("-")) fs.writeFileSync(file, piped);
      const { original, files, output } = await exported(file);
      assert.match(Object.keys(original.stacks).join("\n"), /do_syscall_64.*;libc.so.6 \w*access/);
      assert.deepEqual(holding(files, SECRET.slice(0, 8)), []);
      assertNoKernelAddress(files);

      // perf reads it too, and no view of it, or of the original, has a kernel address.
      const copy = path.join(scratch({ "perf.data": files["perf.data"] }), "perf.data");
      const count = (input) => run(perf, ["script", "-i", input, "-G", "-F", "tid,time"]).split("\n").length;
      assert.equal(count(copy), count(file));
      if (title !== "a pipe") return;
      for (const input of [file, output])
        for (const view of [
          ["report", input, "--format", "html", "-o", "-"],
          ["top", input, "--json"],
        ])
          assert.doesNotMatch(newMachine().text(...view).stdout, /ffff[0-9a-f]{12}|^$/);
    });
  }
});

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
