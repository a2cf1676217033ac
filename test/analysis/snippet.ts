// Reads the text that the tests of the analysis are written in.
//
// Its lines are the body of a function `f`, with x86 in Intel syntax. After `;;` a line gives its samples: a number for
// cycles, or `cache-misses=N` and the like. What follows a line `---` comes after the function.

import type { Architecture } from "../../server/isa/instruction";

export const X86 = "x86-64";

export function architectureOf(core: string): Architecture {
  return [X86, "skylake", "znver3"].includes(core) ? "x86-64" : "aarch64";
}

export function partsOf(assembly: string) {
  const [body, rest = ""] = assembly.split(/^\s*---\s*$/m);
  const lines = body.split("\n").map((line) => line.split(";;"));
  return { lines: lines.map(([code, samples = ""]) => ({ code, samples })), rest };
}

/** The samples of each instruction, where `lineNumbers` has the line that each came from. */
export function samplesIn(assembly: string, lineNumbers: number[]) {
  const { lines } = partsOf(assembly);
  return lineNumbers.map((line) =>
    [...(lines[line]?.samples ?? "").matchAll(/(?:([a-z-]+)=)?(\d+)/g)].map(([, name = "cycles", count]) => ({
      name,
      count: Number(count),
    })),
  );
}
