// Programs with known calls, and what perf says of their stacks.

import fs from "node:fs";
import path from "node:path";
import { openProfile } from "../../server/measure/runs/openProfile";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { ROOT, scratch } from "../support/files";
import { run } from "../support/tools";

export const CALLS_SOURCE = path.join(ROOT, "test/fixtures/stacks/calls.c");
export const FRAME_POINTERS = ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"];

/** Gives the program's path. Its source lies beside it. */
export function buildCalls(compiler: string, flags: string[] = []) {
  const cwd = scratch({ "calls.c": fs.readFileSync(CALLS_SOURCE) }, "calls");
  run(compiler, ["-g", "-O2", ...flags, "calls.c", "-o", "calls"], { cwd });
  return path.join(cwd, "calls");
}

export const SCRIPT_FLAGS = ["--no-inline", "-F", "period,ip,sym"];

/** The names on each sample's stack, innermost first, from the output of `perf script`. */
export function parseStacks(script: string) {
  return script
    .trim()
    .split("\n\n")
    .map((sample) =>
      sample
        .trim()
        .split("\n")
        .slice(1)
        .map((row) => row.trim().replace(/^\w+ /, "")),
    );
}

export function perfStacks(recording: string) {
  return parseStacks(run("perf", ["script", "-i", recording, ...SCRIPT_FLAGS]));
}

/** Our stacks in the same form. */
export async function ourStacks(recording: string, options = {}) {
  const profile = await openProfile(recording, options);
  const stacks = [...callGraphOf(profile, profile.mainEvent).stacks(profile.mainEvent)].flatMap(
    ({ frames, samples }) => Array(samples).fill(frames.map(({ host }) => host.label)),
  );
  profile.close();
  return stacks;
}

/** How many samples have each stack, from `outermost` in. Those that do not pass through it are left out. */
export function folded(stacks: string[][], outermost = "main") {
  const counts = {};
  for (const stack of stacks.filter((names) => names.includes(outermost))) {
    const key = stack
      .slice(0, stack.indexOf(outermost) + 1)
      .reverse()
      .join(";");
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return counts;
}

/** The calls in a function, by objdump: their addresses, and whom they name. */
export function callsIn(program: string, name: string, objdump = "objdump") {
  const text = run(objdump, [`--disassemble=${name}`, "--no-show-raw-insn", program]);
  return [...text.matchAll(/^ *(\w+):\s+(?:call|blx?)\s+\w+ <(.*)>/gm)].map(([, address, callee]) => ({
    address: `0x${address}`,
    callee,
  }));
}
