// Synthetic SPE loads and stores over a real AArch64 program.

import fs from "node:fs";
import path from "node:path";
import { parseObjdump } from "../oracle/oracles";
import { PROGRAMS } from "./files";
import { prebuilt, textIn } from "./prebuilt";
import { kernel, speRecording, stretches } from "./syntheticSpe";
import { EVENT, speRecord } from "./syntheticSpePackets";

export const SOURCE = {
  l1: 0,
  l2: 8,
  peer: 9,
  cluster: 10,
  systemCache: 11,
  peerCluster: 12,
  remote: 13,
  dram: 14,
};
export const BASE = 0xaaaa_c000_0000;
export const HEAP = 0xaaaa_f000_0000;
export const PID = 100;
const PAGE = 0x1000;

/** The address of each symbol, by `nm`. */
function symbolsOf(folder: string): Record<string, number> {
  const rows = textIn(folder, "nm.txt").trim().split("\n");
  return Object.fromEntries(rows.map((row) => [row.split(" ")[2], parseInt(row, 16)]));
}

export function buildSharing(files = {}, flags = ["-g"]) {
  const folder = prebuilt(
    { "sharing.c": fs.readFileSync(path.join(PROGRAMS, "sharing.c")) },
    `aarch64-linux-gnu-gcc -O2 -march=armv8.2-a -pthread -Wl,--build-id ${flags.join(" ")} sharing.c -o sharing
    aarch64-linux-gnu-objdump -dz --no-show-raw-insn sharing > objdump.txt
    nm --defined-only sharing > nm.txt
    readelf -lnW sharing > readelf.txt`,
    files,
  );
  const binary = path.join(folder, "sharing");
  const instructions = parseObjdump(textIn(folder, "objdump.txt"));
  const find = (name, pattern, index = 0) =>
    Number(instructions.filter(({ symbol, text }) => symbol === name && pattern.test(text))[index].address);
  const code = {
    lock: find("take_lock", /^ldadd/),
    field: find("read_field", /^ldr/),
    total: find("add_total", /^ldadd/),
    bumpLoad: find("bump", /^ldr/),
    bumpStore: find("bump", /^str/),
    peek: find("peek", /^ldr/),
    short: find("set_short", /^strh/),
    limit: find("chase", /^ldr/),
    chase: find("chase", /^ldr/, 1),
  };
  const symbols = symbolsOf(folder);
  const base = flags.includes("-no-pie") ? 0 : BASE;
  // As the loader maps it: the code segment alone, from the start of its first page.
  const segment = /LOAD +(\S+) +(\S+) +\S+ +(\S+) +\S+ +R E/.exec(textIn(folder, "readelf.txt"));
  const [offset, address, size] = segment.slice(1).map(Number);
  const lead = offset % PAGE;
  const mapping = {
    start: base + address - lead,
    offset: offset - lead,
    size: Math.ceil((lead + size) / PAGE) * PAGE,
  };
  return { folder, binary, base, mapping, code, at: (name, offset = 0) => base + symbols[name] + offset };
}

/** `count` samples by one thread, spread evenly between two times. Each thread has its own CPU unless one is given. */
export function accesses(tid: number, pc: number, virtual: number, count: number, more = {}) {
  const { from = 1000, until = 1_000_000, ...fields } = more as Record<string, number>;
  return Array.from({ length: count }, (_, index) => ({
    tid,
    cpu: tid % 8,
    pc,
    virtual,
    operation: "load",
    source: SOURCE.peer,
    total: 90,
    timestamp: Math.floor(from + ((until - from) * index) / count) + (tid % 100),
    ...fields,
  }));
}

export const STORE = { operation: "store", source: undefined, total: 12 };
export const HIT = { source: SOURCE.l1, total: 4 };

/** A thread belongs to the process whose id is its own, rounded down to a hundred. */
export function writeAccesses(
  { folder, binary, base, mapping },
  all,
  { records = [], context = true, name = "", ...options } = {},
) {
  const tids = [...new Set<number>(all.map(({ tid }) => tid))];
  const [, buildId] = /Build ID: (\w+)/.exec(textIn(folder, "readelf.txt"));
  const pidOf = (tid) => tid - (tid % 100);
  const processes = [...new Set(tids.map(pidOf))].flatMap((pid) => [
    kernel.comm({ pid }),
    kernel.mmap({ pid, ...mapping, path: binary, buildId, time: 2 }),
  ]);
  const threads = tids
    .filter((tid) => tid % 100)
    .map((tid) => kernel.newThread({ pid: pidOf(tid), tid, time: 3 }));
  const encode = ({ tid, pc, tlbMiss, ...fields }) => {
    const misses = (fields.source > SOURCE.l1 ? EVENT.l1Miss : 0) | (tlbMiss ? EVENT.tlbMiss : 0);
    const events = EVENT.retired | EVENT.l1Access | EVENT.tlbAccess | misses;
    return speRecord({ pc: base + pc, events, context: context ? tid : undefined, ...fields });
  };
  const buffers = [...new Set<number>(all.map(({ cpu }) => cpu))].flatMap((cpu) => {
    const own = all.filter((access) => access.cpu === cpu).sort((a, b) => a.timestamp - b.timestamp);
    return stretches(Buffer.concat(own.map(encode)), { cpu });
  });
  const file = path.join(folder, name || `synthetic-${fs.readdirSync(folder).length}.data`);
  fs.writeFileSync(file, speRecording([...processes, ...threads, ...records, ...buffers], options));
  return file;
}

/** Four threads with a line of each kind: false, false and true at once, true, private, and only read. */
export function mixedWorkload({ code, at }) {
  return [101, 102, 103, 104].flatMap((tid, index) => [
    ...accesses(tid, code.bumpLoad, at("counters", 8 * index), 100),
    ...accesses(tid, code.bumpStore, at("counters", 8 * index), 100, STORE),
    ...(index % 2
      ? accesses(tid, code.lock, at("buf"), 60, { total: 150 })
      : accesses(tid, code.field, at("buf", 16), 80)),
    ...accesses(tid, code.total, at("total"), 40, { source: SOURCE.peerCluster, total: 200 }),
    ...accesses(tid, code.peek, at("limits", 8 * index), 150, HIT),
    ...(index === 0
      ? [HIT, STORE].flatMap((kind) =>
          accesses(tid, kind === HIT ? code.bumpLoad : code.bumpStore, at("mine"), 300, kind),
        )
      : []),
  ]);
}

/** A list in each of five sizes. The latencies, without the wait to issue, centre on `cycles`. */
export const CHASE_TIERS = [
  { source: "l1", tlbMiss: false, cycles: 4, loads: 405 },
  { source: "l2", tlbMiss: false, cycles: 13, loads: 305 },
  { source: "systemCache", tlbMiss: false, cycles: 80, loads: 205 },
  { source: "dram", tlbMiss: false, cycles: 280, loads: 105 },
  { source: "dram", tlbMiss: true, cycles: 560, loads: 85 },
];

export function chaseWorkload({ code }) {
  const chase = CHASE_TIERS.flatMap(({ source, tlbMiss, cycles, loads }, size) =>
    accesses(PID, code.chase, HEAP, loads, { source: SOURCE[source], tlbMiss }).map((access, index) => {
      const issue = (index * 37) % (3 * cycles);
      const own = cycles + ((index % 5) - 2) * Math.floor(cycles / 10);
      return {
        ...access,
        virtual: HEAP + ((index * 4160) % 2 ** (14 + 4 * size)),
        issue,
        total: issue + own,
      };
    }),
  );
  const hit = { ...HIT, issue: 0 };
  return [...chase, ...accesses(PID, code.limit, HEAP, 7, hit), ...accesses(PID, code.peek, HEAP, 11, hit)];
}
