// Generated programs whose recordings are hard to read quickly.

import path from "node:path";
import { scratch } from "../support/files";
import { run } from "../support/tools";

const DEPTH = 12;

function build(source: string, flags: string[]) {
  const cwd = scratch({ "program.c": source });
  run("gcc", ["-g", ...flags, "program.c", "-o", "program"], { cwd });
  return path.join(cwd, "program");
}

/** `leaf` is reached by 4,096 paths, each a dozen calls deep, in a random order. If it makes a call, its listing needs the stacks. */
export function buildManyPaths(makesCall: boolean) {
  const levels = Array.from({ length: DEPTH }, (_, level) => {
    const next = level === 0 ? "leaf" : `level${level - 1}`;
    return `FUNCTION level${level}(unsigned long x) { return x >> ${40 + level} & 1 ? ${next}(x) + 1 : ${next}(x ^ 1) * 3; }`;
  });
  const source = `#define FUNCTION __attribute__((noipa)) unsigned long
volatile unsigned long table[256];
FUNCTION last(unsigned long x) { return x + 1; }
FUNCTION leaf(unsigned long x) {
  for (int i = 0; i < 300; i++) x = (x * 31 + table[x & 255]) ^ x >> 7;
  return ${makesCall ? "last(x)" : "x"};
}
${levels.join("\n")}
int main(void) {
  unsigned long x = 1;
  for (long i = 0; i < 5000000; i++) table[0] = level${DEPTH - 1}(x = x * 6364136223846793005 + 1);
}`;
  return build(source, ["-O1", "-fno-omit-frame-pointer"]);
}

/** `generated` has 400,000 instructions, in blocks that may each be skipped, and a hot loop in their middle. */
export function buildLongFunction() {
  const step = (index: number) =>
    `"test %1, %1; jz 1f; add $${index}, %0; imul %1, %0; xor %1, %0; rol $3, %0; sub %1, %0; not %0; 1:\\n"`;
  const half = (from: number) =>
    Array.from(
      { length: 25_000 },
      (_, index) => `  __asm__ volatile(${step(from + index)} : "+r"(x) : "r"(y));`,
    ).join("\n");
  const source = `__attribute__((noipa)) unsigned long generated(unsigned long x, unsigned long y) {
${half(0)}
  for (long i = 0; i < 100000000; i++) x += (x * 31 + i) % y;
${half(25_000)}
  return x;
}
int main(int count, char **words) { return generated(1, 1000 + count) == 0; }`;
  return build(source, ["-O1"]);
}
