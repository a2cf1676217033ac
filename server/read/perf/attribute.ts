// `perf_event_attr`: what one event counts, and so where each field lies in its records.

import { Cursor } from "../../base/cursor";
import { FIELD_SIZE, HALF_FIELD, RECORD_HEADER_SIZE, SampleField } from "./format";

export interface EventAttribute {
  /** The attribute's bytes, as the file has it. */
  bytes: Buffer;
  type: number;
  config: number;
  /** `config1` to `config3`, whose meaning depends on the PMU. Those that the file is too old for are 0. */
  moreConfig: number[];
  /** The weight of a sample that does not carry its own. */
  fixedPeriod: number;
  /** Samples a second, where the kernel adjusts the period to keep that rate. */
  frequency?: number;
  sampleType: number;
  readFormat: number;
  branchFormat: number;
  /** How many registers of the user a sample holds. */
  userRegisters: number;
  /** Which they are: the low half of the mask, and the high half. */
  registerMask: [number, number];
  /** The most frames in a call chain, or 0 for the kernel's own limit. */
  maxStack: number;
  flags: number;
  /** Set if timestamps come from one of the system's clocks, and not from perf's own. */
  clockId?: number;
  /** The kernel's ids for this event, one for each CPU or thread it was opened on. */
  ids: number[];
  /** The name perf gave it, where the file has one. */
  name?: string;
  sample: SampleLayout;
  trailer: TrailerLayout;
}

export const AttributeFlag = {
  inherit: 1 << 1,
  excludeUser: 1 << 4,
  excludeKernel: 1 << 5,
  excludeHypervisor: 1 << 6,
  frequency: 1 << 10,
  preciseLow: 1 << 15,
  preciseHigh: 1 << 16,
  sampleIdAll: 1 << 18,
  excludeHost: 1 << 19,
  excludeGuest: 1 << 20,
  excludeUserChain: 1 << 22,
  useClockId: 1 << 25,
} as const;

export const ABSENT = -1;

/** Offsets from the start of a sample record, or `ABSENT`. */
export interface SampleLayout {
  id: number;
  ip: number;
  pid: number;
  time: number;
  dataAddress: number;
  cpu: number;
  period: number;
  read: number;
  /** The size of the record up to its first field of variable length. */
  fixedSize: number;
}

/** Distances back from the end of any other kernel record, or `ABSENT`. */
export interface TrailerLayout {
  id: number;
  cpu: number;
  time: number;
  pid: number;
}

const { identifier, ip, tid, time, addr, id, streamId, cpu, period, read } = SampleField;
const SAMPLE_ORDER = [identifier, ip, tid, time, addr, id, streamId, cpu, period, read];
const TRAILER_ORDER_FROM_END = [identifier, cpu, streamId, id, time, tid];

/** The first version of the structure left its `size` field zero. */
const FIRST_ATTRIBUTE_SIZE = 64;
const CLOCK_ID_OFFSET = 92;
export const MORE_CONFIG_OFFSETS = [56, 64, 128];
export const BRANCH_FORMAT_OFFSET = 72;
export const USER_REGISTERS_OFFSET = 80;
/** It follows a field of 32 bits, which starts here. */
const BEFORE_MAX_STACK_OFFSET = 104;

/** Reads an attribute of any version, and leaves the cursor after it. */
export function readAttribute(cursor: Cursor): EventAttribute {
  const start = cursor.position;
  const type = cursor.u32();
  const size = cursor.u32() || FIRST_ATTRIBUTE_SIZE;
  const config = cursor.i64();
  const periodOrFrequency = cursor.i64();
  const sampleType = lowHalf(cursor);
  const readFormat = lowHalf(cursor);
  const flags = lowHalf(cursor);
  cursor.skip(start + size - cursor.position);
  const field = (offset: number): Cursor =>
    offset + FIELD_SIZE <= size
      ? new Cursor(cursor.bytes, start + offset)
      : new Cursor(Buffer.alloc(FIELD_SIZE));
  const registers = field(USER_REGISTERS_OFFSET);
  const registerMask: [number, number] = [registers.u32(), registers.u32()];
  return {
    bytes: Buffer.from(cursor.bytes.subarray(start, start + size)),
    type,
    config,
    moreConfig: MORE_CONFIG_OFFSETS.map((offset) => field(offset).i64()),
    sampleType,
    branchFormat: field(BRANCH_FORMAT_OFFSET).u32(),
    userRegisters: bitCount(registerMask[0]) + bitCount(registerMask[1]),
    registerMask,
    maxStack: field(BEFORE_MAX_STACK_OFFSET).take(FIELD_SIZE).readUInt16LE(HALF_FIELD),
    fixedPeriod: flags & AttributeFlag.frequency ? 1 : Math.max(1, periodOrFrequency),
    frequency: flags & AttributeFlag.frequency ? periodOrFrequency : undefined,
    readFormat,
    flags,
    clockId:
      flags & AttributeFlag.useClockId && size > CLOCK_ID_OFFSET
        ? cursor.bytes[start + CLOCK_ID_OFFSET]
        : undefined,
    ids: [],
    sample: sampleLayout(sampleType),
    trailer: trailerLayout(flags & AttributeFlag.sampleIdAll ? sampleType : 0),
  };
}

export function readIds(cursor: Cursor, count = Math.floor(cursor.remaining / FIELD_SIZE)): number[] {
  const fields = new Cursor(cursor.take(count * FIELD_SIZE));
  return Array.from({ length: count }, () => fields.i64());
}

export function bitCount(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}

function lowHalf(cursor: Cursor): number {
  return new Cursor(cursor.take(FIELD_SIZE)).u32();
}

function sampleLayout(sampleType: number): SampleLayout {
  const offsetOf = fieldOffsets(SAMPLE_ORDER, sampleType, RECORD_HEADER_SIZE);
  return {
    id: offsetOf(sampleType & identifier || id),
    ip: offsetOf(ip),
    pid: offsetOf(tid),
    time: offsetOf(time),
    dataAddress: offsetOf(addr),
    cpu: offsetOf(cpu),
    period: offsetOf(period),
    read: offsetOf(read),
    fixedSize: RECORD_HEADER_SIZE + SAMPLE_ORDER.filter((field) => sampleType & field).length * FIELD_SIZE,
  };
}

function trailerLayout(sampleType: number): TrailerLayout {
  const distanceOf = fieldOffsets(TRAILER_ORDER_FROM_END, sampleType, FIELD_SIZE);
  return {
    id: distanceOf(sampleType & identifier || id),
    cpu: distanceOf(cpu),
    time: distanceOf(time),
    pid: distanceOf(tid),
  };
}

function fieldOffsets(order: number[], sampleType: number, first: number): (field: number) => number {
  const present = order.filter((field) => sampleType & field);
  return (field) => (present.includes(field) ? first + present.indexOf(field) * FIELD_SIZE : ABSENT);
}
