// Exports a recording, and looks in the files for what they must not hold.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { exportRun } from "../../server/measure/runs/export";
import { importRun } from "../../server/measure/runs/import";
import { openProfile } from "../../server/measure/runs/openProfile";
import { RunStore } from "../../server/measure/runs/store";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { scratch } from "../support/files";

export const SECRET = "hunter2-very-private";
export const KERNEL = "[kernel.kallsyms]";
/** It keeps the secret on its stack and in a register, and spends much of its time in the kernel. */
export const SOURCE = `#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>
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
export async function exported(recording: string, paths = {}) {
  const kept = await importRun(new RunStore(scratch(), scratch()), recording, paths, {});
  const output = path.join(scratch(), "run.asmheat");
  await exportRun(kept, { output }, {});
  const original = await reading(kept);
  assert.deepEqual(await reading(output), original);
  return { output, original, files: filesOf(output) };
}

export function filesOf(output: string) {
  return Object.fromEntries(
    Object.entries(unzipSync(fs.readFileSync(output))).map(([name, bytes]) => [name, Buffer.from(bytes)]),
  );
}

export const holding = (files, needle: string | Buffer) =>
  Object.keys(files).filter((name) => files[name].includes(needle));

/** Words among the events and records that lie in the upper half of memory, other than the markers of a chain and pairs of ids that are -1. */
function kernelWords(bytes: Buffer) {
  const recordsEnd = Number(bytes.readBigUInt64LE(40) + bytes.readBigUInt64LE(48));
  const words = Array.from({ length: recordsEnd >> 3 }, (_, index) => bytes.readBigInt64LE(8 * index));
  return words.filter((word) => word < -4096n && word >= -(2n ** 48n) && BigInt.asUintN(32, word) > 0xffffn);
}

export function assertNoKernelAddress(files) {
  assert.deepEqual(kernelWords(files["perf.data"]), []);
  for (const [name, bytes] of Object.entries<Buffer>(files))
    if (bytes.toString("latin1", 1, 4) !== "ELF")
      assert.doesNotMatch(bytes.toString("latin1"), /\b(0x)?ffff[0-9a-f]{12}\b/, name);
}
