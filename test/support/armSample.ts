// Remakes the Arm sample: the example as built for AArch64, and a synthetic recording of it with cycles and SPE.
// Run it with `npx tsx test/support/armSample.ts` whenever examples/grid changes.

import fs from "node:fs";
import path from "node:path";
import { SYNTHETIC_HOST } from "../../server/api/constants";
import { codeOf, type Instruction, loopThrough } from "../arm/program";
import { EXAMPLE } from "./files";
import { kernel, SPE_PERIOD, speRecording, stretches } from "./syntheticSpe";
import { EVENT, speRecord } from "./syntheticSpePackets";
import { run } from "./tools";

const PROGRAM = "synthetic/grid-synthetic";
const BUILD_ID = "5a".repeat(20);
const [PID, BASE, GRID] = [100, 0xaaaa_0000_0000, 0xaaaa_0010_0000];
const RECORDS_PER_INSTRUCTION = 100;
const CYCLES_PERIOD = 25_000;
/** The part of an instruction's samples that falls at each distance after it. */
const SKID = [0.1, 0.6, 0.2, 0.1];
const CHEAP_CYCLES = 0.25;
const ISSUE_CYCLES = 3;
const L1 = { source: 0, cycles: 4, events: 0 };
const L2 = { source: 8, cycles: 11, events: EVENT.l1Miss };
const CACHE = { source: 11, cycles: 90, events: EVENT.l1Miss | EVENT.llcAccess };
const DRAM = { source: 14, cycles: 250, events: CACHE.events | EVENT.llcMiss | EVENT.tlbMiss };

/** For each function: the cycles that some instructions add, where its loads are served from, and their step in bytes. */
const LOOPS = {
  fill: { slow: /^(eor|mul|madd)/, stall: 1.5, served: [L1], step: 4 },
  sum_by_rows: { slow: /^ldr/, stall: 0.5, served: [L2, ...Array(15).fill(L1)], step: 4 },
  sum_by_columns: { slow: /^ldr/, stall: 24, served: [DRAM, CACHE, DRAM, DRAM, L2], step: 8192 },
};
type Loop = (typeof LOOPS)[keyof typeof LOOPS];

function cycleSamples(body: Instruction[], { slow, stall }: Loop) {
  const cycles = body.map(({ text }) => CHEAP_CYCLES + (slow.test(text) ? stall : 0));
  return body.flatMap(({ address }, index) => {
    const skidded = SKID.reduce((sum, part, back) => sum + part * cycles.at((index - back) % body.length), 0);
    const count = Math.round((skidded * RECORDS_PER_INSTRUCTION * SPE_PERIOD) / CYCLES_PERIOD);
    return Array(count).fill(
      kernel.cycles({ pid: PID, address: BASE + address, time: 3, period: CYCLES_PERIOD }),
    );
  });
}

function operation({ address, text }: Instruction, { served, step }: Loop, turn: number) {
  const common = {
    pc: BASE + address,
    context: PID,
    timestamp: 3,
    issue: ISSUE_CYCLES,
    total: ISSUE_CYCLES + 1,
  };
  if (text.startsWith("b.")) return speRecord({ ...common, operation: "branch" });
  if (!/^(ldr|str)/.test(text)) return speRecord(common);
  const { source, cycles, events } = served[turn % served.length];
  return speRecord({
    ...common,
    ...(text.startsWith("ldr") ? { operation: "load", source } : { operation: "store" }),
    events: EVENT.retired | EVENT.l1Access | EVENT.tlbAccess | events,
    total: ISSUE_CYCLES + cycles + (cycles > L2.cycles ? (turn * 7) % 40 : 0),
    virtual: GRID + ((turn * 17 * step) % 2 ** 24),
  });
}

// Unlike gcc, clang stores each source's checksum, so a copy of the source is known whatever its date.
const flags = `--target=aarch64-linux-gnu -mcpu=neoverse-v1 -O2 -g -fno-vectorize -fno-unroll-loops -Wl,--build-id=0x${BUILD_ID}`;
fs.mkdirSync(path.join(EXAMPLE, "synthetic"), { recursive: true });
run("clang-19", [...flags.split(" "), `-fdebug-prefix-map=${EXAMPLE}=.`, "grid.c", "-o", PROGRAM], {
  cwd: EXAMPLE,
});
const binary = path.join(EXAMPLE, PROGRAM);
fs.chmodSync(binary, 0o644);

const loops = Object.entries(LOOPS).map(([name, loop]) => {
  const access = codeOf(binary, RegExp(`^${name}$`)).find(
    (each) => /^(ldr|str)/.test(each.text) && loopThrough(each),
  );
  return { loop, body: loopThrough(access) };
});
const operations = loops.flatMap(({ body, loop }) =>
  body.flatMap((each) =>
    Array.from({ length: RECORDS_PER_INSTRUCTION }, (_, turn) => operation(each, loop, turn)),
  ),
);
const mapping = { pid: PID, start: BASE, size: 0x1000, path: `/${PROGRAM}`, buildId: BUILD_ID, time: 2 };
const records = [
  kernel.comm({ pid: PID, name: path.basename(PROGRAM) }),
  kernel.mmap(mapping),
  ...loops.flatMap(({ body, loop }) => cycleSamples(body, loop)),
  ...stretches(Buffer.concat(operations)),
];
fs.writeFileSync(
  path.join(EXAMPLE, "synthetic/perf.data"),
  speRecording(records, { cycles: true, hostName: SYNTHETIC_HOST }),
);
