// A program whose calls are measured. No test may leave a probe or a mount behind.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "../support/files";
import { CALLS_SOURCES, probeGroups } from "../support/probes";
import { asmheatJson, run, startAsmheat } from "../support/tools";

export let cwd;
let atStart;
export const PROGRAM = "./two wörds";
export const calls = (name, ...command) =>
  asmheatJson("calls", ["--clock", "time", "-f", name, "--", ...command], { cwd });
export const ours = () => probeGroups().filter((group) => !atStart.groups.includes(group));

/** Resolves once the program has made some calls. */
export async function startEndless(...flags) {
  const started = startAsmheat([
    "calls",
    "--json",
    "-f",
    "naps",
    ...flags,
    "--",
    path.join(cwd, PROGRAM),
    "forever",
  ]);
  await once(started.child.stderr, "readable");
  return started;
}

/** Call it in a suite, after `requires`. */
export function useProbedProgram() {
  before(() => {
    cwd = scratch();
    run("gcc", ["-g", "-O2", "-pthread", path.join(CALLS_SOURCES, "calls.c"), "-o", PROGRAM], { cwd });
    atStart = { groups: probeGroups(), hasTracefs: fs.existsSync("/sys/kernel/tracing/events") };
  });
  afterEach(() => {
    assert.deepEqual(ours(), []);
    assert.equal(fs.existsSync("/sys/kernel/tracing/events"), atStart.hasTracefs);
  });
}
