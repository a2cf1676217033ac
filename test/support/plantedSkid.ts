// A cross-built example with a synthetic recording, whose samples pile up just after a load, as skid puts them.

import fs from "node:fs";
import path from "node:path";
import { EXAMPLE_SOURCES } from "./files";
import { prebuilt } from "./prebuilt";
import { mmap, sample, syntheticRecording } from "./synthetic";
import { asmheatJson } from "./tools";

export const CROSS_COMPILER = "aarch64-linux-gnu-gcc";
export const LOAD_LINE = "unsigned cell =";

const BUILD_ID = "5c".repeat(20);
const BASE = 0x5555_0000_0000;
export const BUILD = `${CROSS_COMPILER} -O2 -g -fno-tree-vectorize -Wl,--build-id=0x${BUILD_ID} grid.c fence.c -o grid`;

/** Each use of the system header's function has a redundant barrier. */
const FENCE = {
  "sysroot/sync.h": `static inline void publish(volatile int *flag) {
    __asm__ volatile("dmb ish; dmb ish" ::: "memory");
    *flag += 1;
}
`,
  "fence.c": `#include "sysroot/sync.h"
void signal_both(volatile int *a, volatile int *b) {
    publish(a); publish(b);
}
void long_loop(int count) { while (count--) __asm__ volatile(".rept 2000; nop; .endr"); }
static int never_called(void) { return 1; }
`,
};

/** They are the same in every copy. */
let exampleLoops;

export function plantSkid(files: Record<string, string> = {}) {
  const folder = prebuilt({ ...EXAMPLE_SOURCES, ...FENCE }, BUILD, files);
  const binary = path.join(folder, "grid");
  const [hot, cold] = (exampleLoops ??= ["sum_by_columns", "sum_by_rows"].map((name) =>
    loopOf(binary, name),
  ));

  /** `scale` is the samples on each instruction of the hot loop. The cold function has under 1% of the total. */
  const record = (name: string, { scale = 20, exact = false, pile = hot.suspect } = {}) => {
    const counts = [
      ...hot.body.map(({ address }) => [address, scale]),
      [pile.address, 400 * scale],
      [cold.suspect.address, 3 * scale],
    ];
    const samples = counts.flatMap(([address, count]) =>
      Array(Math.floor(count)).fill(sample({ address: BASE + Number(address), period: 1000, exact })),
    );
    const mapping = mmap({ start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID });
    fs.writeFileSync(path.join(folder, name), syntheticRecording([mapping, ...samples]));
    return path.join(folder, name);
  };
  return { folder, binary, record, recording: record("perf.data"), ...hot };
}

/** A loop in which any of three loads could have caused the pile that follows them. */
export function plantUnsureSkid() {
  const body =
    "1: ldr x0, [x0]; ldr x1, [x1]; ldr x6, [x6]; add x3, x3, 1; add x4, x4, 1; add x5, x5, 1; subs x2, x2, 1; b.ne 1b; ret";
  const folder = prebuilt(
    { "walk.s": `.globl walk; .type walk, %function; walk: ${body}; .size walk, . - walk\n` },
    `${CROSS_COMPILER} -shared -nostdlib -Wl,--build-id=0x${BUILD_ID} walk.s -o walk.so`,
  );
  const binary = path.join(folder, "walk.so");
  const pile = loopOf(binary, "walk").body[4];
  const mapping = mmap({ start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID });
  const samples = Array(500).fill(sample({ address: BASE + Number(pile.address), period: 1000 }));
  const recording = path.join(folder, "perf.data");
  fs.writeFileSync(recording, syntheticRecording([mapping, ...samples]));
  return { recording, pile };
}

function loopOf(binary: string, name: string) {
  const { instructions, loops } = asmheatJson("analyze", [binary, "--function", name]);
  const { start, end } = loops.find(({ innermost }) => innermost);
  const body = instructions.filter(
    ({ address }) => Number(address) >= Number(start) && Number(address) <= Number(end),
  );
  const load = body.findIndex(({ text }) => text.startsWith("ldr"));
  return { body, load: body[load], suspect: body[load + 1] };
}
