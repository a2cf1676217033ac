// Programs with known calls, and what perf says of their stacks.

import fs from "node:fs";
import path from "node:path";
import { openProfile } from "../../server/measure/runs/openProfile";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { parseObjdump, parseSymbols } from "../oracle/oracles";
import { ROOT, scratch } from "../support/files";
import { prebuilt, textIn } from "../support/prebuilt";
import { run } from "../support/tools";

export const CALLS_SOURCE = path.join(ROOT, "test/fixtures/stacks/calls.c");
export const FRAME_POINTERS = ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"];

/** Gives the program's path. Its source lies beside it. */
export function buildCalls(compiler: string, flags: string[] = []) {
  const cwd = scratch({ "calls.c": fs.readFileSync(CALLS_SOURCE) }, "calls");
  run(compiler, ["-g", "-O2", ...flags, "calls.c", "-o", "calls"], { cwd });
  return path.join(cwd, "calls");
}

/** The program for a test that only reads it, with the start of each function and the address of each call. */
export function prebuiltCalls(compiler: string, flags: string[] = []) {
  const folder = prebuilt(
    { "calls.c": fs.readFileSync(CALLS_SOURCE) },
    `${compiler} -g -O2 ${flags.join(" ")} calls.c -o calls
    ${compiler.replace("gcc", "objdump")} -d --no-show-raw-insn calls > objdump.txt
    nm --defined-only calls > nm.txt`,
  );
  const instructions = parseObjdump(textIn(folder, "objdump.txt"));
  const callOf = (caller: string, callee: string) => {
    const call = new RegExp(`^(call|blx?)\\s+\\w+ <${callee}>`);
    return Number(instructions.find(({ symbol, text }) => symbol === caller && call.test(text)).address);
  };
  return { program: path.join(folder, "calls"), symbols: parseSymbols(textIn(folder, "nm.txt")), callOf };
}

const SCRIPT_FLAGS = ["--no-inline", "-F", "period,ip,sym"];

/** The names on each sample's stack, innermost first, from the output of `perf script`. */
function parseStacks(script: string) {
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
export function callsIn(program: string, name: string) {
  const text = run("objdump", [`--disassemble=${name}`, "--no-show-raw-insn", program]);
  return [...text.matchAll(/^ *(\w+):\s+call\s+\w+ <(.*)>/gm)].map(([, address, callee]) => ({
    address: `0x${address}`,
    callee,
  }));
}

export const count = (stacks, test) => stacks.filter(test).length;

export const calls = (caller, callee) => (stack) =>
  stack.some((name, depth) => name === callee && stack[depth + 1] === caller);
