// Writes synthetic Arm SPE recordings, or adds synthetic SPE data to a real recording.

import assert from "node:assert/strict";
import { record, u32, u64 } from "./synthetic";
import { type FileParts, headerString, joinFile, splitFile } from "./syntheticFile";
import { EVENT, speRecord } from "./syntheticSpePackets";

export const MIDR = {
  n1: 0x413fd0c1,
  fixedN1: 0x414fd0c1,
  v1: 0x411fd401,
  v2: 0x410fd4f1,
  v3: 0x410fd841,
  ampereOne: 0xc00fac40,
};
export const SPE_PERIOD = 16384;

const FIELD = { ip: 1, tid: 2, time: 4, id: 1 << 6, cpu: 1 << 7, period: 1 << 8, identifier: 1 << 16 };
const TYPE = { mmap2: 10, comm: 3, fork: 7, sample: 9, aux: 11, firstOfPerf: 64, timeConversion: 79 };
const COMPRESSED_TYPES = [81, 83];
const FEATURE = { hostName: 3, cpuCount: 7, cpuId: 9, eventDescriptions: 12, numaNodes: 14 };
const SAMPLE_TYPE_OFFSET = 24;
const SAMPLE_ID_ALL = 1 << 18;
const USER_MODE = 2;
const SWITCH_OUT = 1 << 13;
const [IS_DATA, IS_EXEC] = [1 << 13, 1 << 13];
const HAS_BUILD_ID = 1 << 14;
const PMU_TYPE = 77;
const TIMESTAMPS_AND_JITTER = 0x10001;
const [CYCLES_ID, SPE_ID] = [100, 101];

const padded = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / 8) * 8);
const text = (name: string) => padded(Buffer.from(`${name}\0`));
const trailer = ({ pid = 1, tid = pid, time = 1, cpu = 0 }) =>
  Buffer.concat([u32(pid, tid), u64(time, cpu, SPE_ID)]);
export const cpuIdOf = (midr: number) => headerString(`0x${midr.toString(16).padStart(16, "0")}`);

/** The kernel's records. Each takes `pid`, `tid`, `time` and `cpu`. */
export const kernel = {
  comm: ({ pid, tid = pid, name = "program", ...stamp }) =>
    record(TYPE.comm, 0, u32(pid, tid), text(name), trailer({ pid, tid, ...stamp })),
  mmap: ({ pid, start, size, offset = 0, path, buildId = "", ...stamp }) => {
    const identity = Buffer.concat([u32(buildId.length / 2), Buffer.from(buildId, "hex")], 24);
    const body = [u32(pid, pid), u64(start, size, offset), identity, u32(5, 2), text(path)];
    return record(TYPE.mmap2, USER_MODE | (buildId ? HAS_BUILD_ID : 0), ...body, trailer({ pid, ...stamp }));
  },
  /** As `perf record -d` notes memory that is no code. An `inode` makes it shared. */
  dataMmap: ({ pid, start, size, path, offset = 0, inode = 0, ...stamp }) => {
    const body = [u32(pid, pid), u64(start, size, offset, 0, inode, 0), u32(3, inode ? 1 : 2), text(path)];
    return record(TYPE.mmap2, USER_MODE | IS_DATA, ...body, trailer({ pid, ...stamp }));
  },
  exec: ({ pid, ...stamp }) =>
    record(TYPE.comm, IS_EXEC, u32(pid, pid), text("next"), trailer({ pid, ...stamp })),
  newThread: ({ pid, tid, time }) =>
    record(TYPE.fork, 0, u32(pid, pid, tid, pid), u64(time), trailer({ pid, time })),
  traceStart: ({ pid, tid = pid, ...stamp }) => record(12, 0, u32(pid, tid), trailer({ pid, tid, ...stamp })),
  switchIn: (stamp) => record(14, 0, trailer(stamp)),
  switchOut: (stamp) => record(14, SWITCH_OUT, trailer(stamp)),
  switchTo: ({ next, ...stamp }) => record(15, SWITCH_OUT, u32(next.pid, next.tid), trailer(stamp)),
  aux: ({ offset = 0, size = 0, flags }) => record(TYPE.aux, 0, u64(offset, size, flags), trailer({})),
  cycles: ({ pid, address, time, period = 1000 }) =>
    record(TYPE.sample, USER_MODE, u64(CYCLES_ID, address), u32(pid, pid), u64(time, 0, period)),
};

export function timeConversion({ shift = 0, multiplier = 1, zero = 0n, reference = 0n, mask = 0n } = {}) {
  return record(TYPE.timeConversion, 0, u64(shift, multiplier, zero, reference, mask, mask ? 0x101 : 1));
}

/** With `midrs`, one for each CPU, it is of the second version. */
function traceInfo(midrs?: number[]) {
  const perCpu = midrs?.flatMap((midr, cpu) => [0x1010101010101010n, cpu, 3, midr, PMU_TYPE, 256]);
  return record(70, 0, u32(4, 0), midrs ? u64(2, 4, PMU_TYPE, midrs.length, ...perCpu) : u64(PMU_TYPE, 1));
}

/** One buffer's bytes as AUXTRACE records, cut at `cuts` and padded as perf pads them. A `cpu` of -1 is per-thread. */
export function stretches(bytes: Buffer, { cpu = 0, tid = -1, buffer = cpu, offset = 0, cuts = [] } = {}) {
  const edges = [...new Set([0, ...cuts, bytes.length])].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => {
    const data = padded(bytes.subarray(edges[index], end));
    return Buffer.concat([
      record(71, 0, u64(data.length, offset + edges[index], 0), u32(buffer, tid, cpu, 0)),
      data,
    ]);
  });
}

/** `filters` holds the bits for branches, loads and stores. */
function speAttribute(size, sampleType, { filters = 0, eventFilter = 0, minLatency = 0 } = {}) {
  const config = filters * 2 ** 32 + TIMESTAMPS_AND_JITTER;
  const fields = u64(config, SPE_PERIOD, sampleType, 0, SAMPLE_ID_ALL, 0, eventFilter, minLatency);
  return Buffer.concat([u32(PMU_TYPE, size), fields], size);
}

/** A recording with an SPE event, and with `cycles` before it if asked. */
export function speRecording(
  records: Buffer[],
  {
    midr = MIDR.v1,
    midrs = undefined,
    cycles = false,
    clock = timeConversion(),
    hostName = undefined,
    ...filters
  } = {},
) {
  const sampleType = FIELD.identifier | FIELD.ip | FIELD.tid | FIELD.time | FIELD.cpu | FIELD.period;
  const counter = Buffer.concat([u32(0, 128), u64(0, 1000, sampleType, 0, SAMPLE_ID_ALL | (1 << 20))], 128);
  return joinFile({
    events: [
      ...(cycles ? [{ attribute: counter, ids: [CYCLES_ID] }] : []),
      { attribute: speAttribute(128, sampleType, filters), ids: [SPE_ID] },
    ],
    records: [...(clock ? [clock] : []), traceInfo(midrs), ...records],
    features: new Map([
      ...(hostName ? [[FEATURE.hostName, headerString(hostName)] as const] : []),
      [FEATURE.cpuCount, u32(8, 8)],
      [FEATURE.cpuId, cpuIdOf(midr)],
      // `perf c2c` refuses a file without it.
      [FEATURE.numaNodes, Buffer.concat([u32(1, 0), u64(0, 0), headerString("0-7")])],
    ]),
  });
}

/** The same parts with an SPE event and its `operations`. Their records must name their events. */
export function besideSpe({ events, records, features }: FileParts, operations: Buffer[]): FileParts {
  const [{ attribute }] = events;
  const spe = speAttribute(attribute.length, attribute.readUInt32LE(SAMPLE_TYPE_OFFSET));
  return {
    events: [...events, { attribute: spe, ids: [Math.max(...events.flatMap(({ ids }) => ids)) + 1] }],
    records: [timeConversion(), traceInfo(), ...records, ...stretches(Buffer.concat(operations))],
    features,
  };
}

/** What every record that `withSyntheticSpe` adds says. The source is DRAM. */
export const SYNTHETIC_LOAD = {
  operation: "load",
  events: EVENT.retired | EVENT.l1Access | EVENT.l1Miss | EVENT.tlbAccess | EVENT.tlbMiss,
  total: 300,
  issue: 20,
  translation: 40,
  virtual: 0x10000,
  source: 14,
} as const;

/**
 * A real, uncompressed recording as if it came from a Neoverse V1 with SPE: each of its user-space samples
 * gains a synthetic record with the same PC, thread and time.
 */
export function withSyntheticSpe(recording: Buffer): Buffer {
  const parts = splitFile(recording);
  const typeOf = (bytes: Buffer) => bytes.readUInt32LE(0);
  assert.ok(!parts.records.some((bytes) => COMPRESSED_TYPES.includes(typeOf(bytes))), "Record without -z.");
  const [{ attribute }] = parts.events;
  if (!(attribute.readUInt32LE(SAMPLE_TYPE_OFFSET) & (FIELD.id | FIELD.identifier))) addIdentifiers(parts);
  const sampleType = attribute.readUInt32LE(SAMPLE_TYPE_OFFSET);
  assert.equal(sampleType & 7, FIELD.ip | FIELD.tid | FIELD.time, "Samples need a PC, a thread and a time.");

  const ip = sampleType & FIELD.identifier ? 16 : 8;
  const loads = parts.records
    .filter((bytes) => typeOf(bytes) === TYPE.sample && (bytes[4] & 7) === USER_MODE)
    .map((bytes) => ({
      ...SYNTHETIC_LOAD,
      pc: bytes.readBigUInt64LE(ip),
      context: bytes.readUInt32LE(ip + 12),
      timestamp: bytes.readBigUInt64LE(ip + 16),
    }))
    .sort((a, b) => Number(a.timestamp - b.timestamp));
  const real = parts.records.filter((bytes) => typeOf(bytes) !== TYPE.timeConversion);
  parts.records = [timeConversion(), traceInfo(), ...stretches(Buffer.concat(loads.map(speRecord))), ...real];
  addEvent(parts, speAttribute(attribute.length, sampleType), "arm_spe_0/ts_enable=1,jitter=1/u");
  parts.features.set(FEATURE.cpuId, cpuIdOf(MIDR.v1));
  return joinFile(parts);
}

/** The records of a lone event do not name it, but must once there are two. */
function addIdentifiers(parts: FileParts) {
  const [{ attribute, ids }] = parts.events;
  // The file describes the event a second time, after a count and a size, and the two must agree.
  for (const copy of [attribute, parts.features.get(FEATURE.eventDescriptions).subarray(8)])
    copy.writeUInt32LE(copy.readUInt32LE(SAMPLE_TYPE_OFFSET) | FIELD.identifier, SAMPLE_TYPE_OFFSET);
  parts.records = parts.records.map((bytes) => {
    const [type, misc, body] = [bytes.readUInt32LE(0), bytes.readUInt16LE(4), bytes.subarray(8)];
    if (type >= TYPE.firstOfPerf) return bytes;
    return type === TYPE.sample
      ? record(type, misc, u64(ids[0]), body)
      : record(type, misc, body, u64(ids[0]));
  });
}

function addEvent({ events, features }: FileParts, attribute: Buffer, name: string) {
  const id = Math.max(...events.flatMap(({ ids }) => ids)) + 1;
  events.push({ attribute, ids: [id] });
  const others = features.get(FEATURE.eventDescriptions).subarray(4);
  const description = [attribute, u32(1), headerString(name), u64(id)];
  features.set(FEATURE.eventDescriptions, Buffer.concat([u32(events.length), others, ...description]));
}
