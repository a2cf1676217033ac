// The example, cross-built, and asmheat's commands on the emulated arm64 host.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { SampleField } from "../../server/read/perf/format";
import { NOTE_FEATURE } from "../../server/read/perf/rewrite/note";
import { tally } from "../oracle/compare";
import { parsePerfScript, PERF_SCRIPT_FLAGS, symbolAddresses } from "../oracle/oracles";
import { copyOfExample } from "../support/files";
import { CALLS_SOURCES, probeGroups } from "../support/probes";
import { splitFile } from "../support/syntheticFile";
import { run, startAsmheat } from "../support/tools";
import { startGuest } from "./guest";

/** Enough for samples in the hot loop even where a fast machine runs the emulator. */
export const ROUNDS = "3";

const SAMPLE_TYPE_OFFSET = 24;

export let guest, folder;

/** Call it in a suite, after `requires`. It boots the guest with `programs`, and cross-builds the example in `folder`. */
export function useGuest(programs: Parameters<typeof startGuest>[0]) {
  before(async () => {
    folder = copyOfExample();
    run("aarch64-linux-gnu-gcc", ["-g", "-O2", "-fno-tree-vectorize", "grid.c", "-o", "grid"], {
      cwd: folder,
    });
    run(
      "aarch64-linux-gnu-gcc",
      ["-g", "-O2", "-pthread", path.join(CALLS_SOURCES, "calls.c"), "-o", "calls"],
      { cwd: folder },
    );
    guest = await startGuest(programs);
  });

  after(() => guest?.stop());
}

export const attempt = (command, alias, ...args) =>
  startAsmheat([command, "--json", ...guest.client.flags(alias), ...args], { cwd: folder }).result;

export async function json(...args) {
  const { status, stdout, stderr } = await attempt(...args);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

export const leftovers = () =>
  guest.client
    .ssh("graviton", "ls /tmp")
    .split("\n")
    .filter((name) => name.startsWith("asmheat"));

export const calls = (alias, name, mode, ...flags) =>
  json("calls", alias, "-f", name, ...flags, "--upload", "--", "./calls", mode);

export const probes = () =>
  probeGroups(guest.client.ssh("graviton", "cat /sys/kernel/tracing/uprobe_events"));

/** What the guest's own perf counts at each address of a function. The uploaded program is put back for it. */
export function guestCounts(recording: string, symbol: string) {
  const [program] = /\/tmp\/asmheat-run-\w+\/program\/grid/.exec(fs.readFileSync(recording, "latin1"));
  guest.client.ssh("graviton", `mkdir -p ${path.dirname(program)} && cat > ${program}`, {
    input: fs.readFileSync(path.join(folder, "grid")),
  });
  const script = `cat > /root/perf.data && perf script -i /root/perf.data ${PERF_SCRIPT_FLAGS.join(" ")} && rm -r ${path.dirname(path.dirname(program))}`;
  const samples = parsePerfScript(
    guest.client.ssh("graviton", script, { input: fs.readFileSync(recording) }),
  ).filter((sample) => sample.symbol === symbol);
  const start = symbolAddresses(path.join(folder, "grid")).get(symbol);
  const addressOf = ({ offset }) => `0x${(start + offset).toString(16)}`;
  assert.ok(samples.length > 20, "too few samples");
  return { samples: tally(samples, addressOf), periods: tally(samples, addressOf, ({ period }) => period) };
}

/** The first footprint of the hottest function. The recording must have no registers or stack bytes left. */
export function footprintLeftIn(recording: string) {
  const { events, features } = splitFile(fs.readFileSync(path.join(folder, recording)));
  const { userRegisters, userStack, interruptRegisters } = SampleField;
  for (const { attribute } of events)
    assert.equal(
      attribute.readUInt32LE(SAMPLE_TYPE_OFFSET) & (userRegisters | userStack | interruptRegisters),
      0,
    );
  return JSON.parse(features.get(NOTE_FEATURE).toString()).registerFindings.functions[0].accesses[0];
}
