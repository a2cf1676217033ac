// A synthetic SPE run of a real AArch64 program: three processes of two threads each take turns on three CPUs.

import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { parseObjdump } from "../oracle/oracles";
import { EXAMPLE_SOURCES } from "./files";
import { prebuilt, textIn } from "./prebuilt";
import { kernel, speRecording, stretches, timeConversion } from "./syntheticSpe";
import { EVENT, speRecord } from "./syntheticSpePackets";

const BUILD_ID = "5e".repeat(20);
const PIDS = [100, 200, 300];
const CPUS = [0, 1, 2];
const SLICES = 12;
const RECORDS_PER_SLICE = 60;
const SLICE_TICKS = 1000;
/** The run crosses a change of the timestamps' high half. */
const FIRST_TICK = 2 ** 40 - 5 * SLICE_TICKS;
/** A counter of 25 MHz. */
const CLOCK = { shift: 21, multiplier: 40 * 2 ** 21, zero: 5000n };
const timeOf = (ticks) => ticks * 40 + 5000;
/** They overlap, so a record given to the wrong process lands on the wrong instruction. */
const baseOf = (pid) => 0xaaaa_0000_0000 + pid * 4;

/** The example as built for AArch64, and the instructions of its column walk. */
export function crossBuildExample() {
  // Without vectors, the function has a single load.
  const folder = prebuilt(
    EXAMPLE_SOURCES,
    `aarch64-linux-gnu-gcc -g -O2 -fno-tree-vectorize -Wl,--build-id=0x${BUILD_ID} grid.c -o grid
    aarch64-linux-gnu-objdump -dz --no-show-raw-insn grid > objdump.txt`,
  );
  const [binary, all] = [path.join(folder, "grid"), parseObjdump(textIn(folder, "objdump.txt"))];
  return { folder, binary, instructions: all.filter(({ symbol }) => symbol === "sum_by_columns") };
}

/** Writes the run beside the program. Without `context`, only switch records tell who ran. */
export function writeSyntheticRun({ folder, binary, instructions }, { context = true, ...options } = {}) {
  const dice = fc.sample(fc.noBias(fc.nat()), { seed: 7, numRuns: 30_000 });
  const roll = (sides) => dice.pop() % sides;
  const start = timeOf(FIRST_TICK - SLICE_TICKS);
  const records = PIDS.flatMap((pid) => [
    kernel.comm({ pid, time: start }),
    kernel.mmap({ pid, start: baseOf(pid), size: 0x2000, path: binary, buildId: BUILD_ID, time: start + 1 }),
    kernel.newThread({ pid, tid: pid + 1, time: start + 2 }),
  ]);
  const buffers = CPUS.flatMap((cpu) => {
    const operations = [];
    for (let slice = 0; slice < SLICES; slice++) {
      const pid = PIDS[(cpu + slice) % PIDS.length];
      const [tid, first] = [pid + roll(2), FIRST_TICK + slice * SLICE_TICKS];
      records.push(kernel.switchTo({ next: { pid, tid }, pid: 0, cpu, time: timeOf(first) }));
      for (let index = 0; index < RECORDS_PER_SLICE; index++) {
        const { address, text } = instructions[roll(instructions.length)];
        const stamp = { timestamp: first + 10 * (index + 1) + cpu, context: context ? tid : undefined };
        operations.push(speRecord({ ...operationAt(baseOf(pid) + Number(address), text, roll), ...stamp }));
      }
    }
    // perf cannot join a record that two stretches split.
    const cuts = [Buffer.concat(operations.slice(0, 100)).length];
    return stretches(Buffer.concat(operations), { cpu, cuts });
  });
  const afterLoad = instructions[instructions.findIndex(({ text }) => text.startsWith("ldr")) + 1];
  for (let count = Number(options["cycles"] ?? 0); count > 0; count--)
    records.push(
      kernel.cycles({ pid: 100, address: baseOf(100) + Number(afterLoad.address), time: start + 3 }),
    );
  const file = path.join(folder, `synthetic-${fs.readdirSync(folder).length}.data`);
  fs.writeFileSync(
    file,
    speRecording([...buffers, ...records], { clock: timeConversion(CLOCK), ...options }),
  );
  return file;
}

function operationAt(pc: number, text: string, roll: (sides: number) => number) {
  const sometimes = (bits, sides) => (roll(sides) === 0 ? bits : 0);
  const issue = roll(30);
  const common = { pc, issue, total: issue + 1, extended: roll(4) === 0, padding: roll(3) };
  if (/^(b\.|ret)/.test(text))
    return {
      ...common,
      operation: "branch",
      target: pc - 40,
      events: EVENT.retired | sometimes(EVENT.mispredict, 5),
    };
  if (!text.startsWith("ldr")) return common;
  const source = [0, 8, 9, 10, 11, 12, 13, 14][roll(8)];
  const caches =
    (source > 0 ? EVENT.l1Miss : 0) | (source > 10 ? EVENT.llcAccess : 0) | (source > 12 ? EVENT.llcMiss : 0);
  return {
    ...common,
    operation: "load",
    events: EVENT.retired | EVENT.l1Access | EVENT.tlbAccess | caches | sometimes(EVENT.tlbMiss, 3),
    total: issue + 4 + source * roll(40),
    translation: 1 + roll(20),
    virtual: 0xffff_0000_0000 + 4 * roll(2 ** 22),
    physical: 0x800_0000_0000 + 4 * roll(2 ** 22),
    source,
  };
}
