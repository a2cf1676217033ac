// Whether a record other than a sample can be what its header says. One wrong byte can give a sample another type,
// or a record the size of its next hundred neighbours, and the stream then reads on as if nothing had happened.

import { int64At } from "../../base/bits";
import { ABSENT, type EventAttribute, type TrailerLayout } from "./attribute";
import type { Flaw } from "./damage";
import {
  BUILD_ID_BYTES,
  CpuMode,
  FIELD_SIZE,
  HALF_FIELD,
  Misc,
  RECORD_HEADER_SIZE,
  RECORD_MISC,
  RecordType,
} from "./format";
import type { Metadata } from "./metadata";
import { isPossibleId } from "./sampleCheck";
import { MAX_DELAY_NANOSECONDS } from "./timeWindow";

/** The types that Linux 7.3 and its perf know, and the block that Android's simpleperf adds. */
const LAST_KERNEL_TYPE = 22;
const [FIRST_USER_TYPE, LAST_USER_TYPE] = [64, 86];
const [FIRST_SIMPLEPERF_TYPE, LAST_SIMPLEPERF_TYPE] = [32768, 32831];
/** These describe the events, which a plain file does in its header. */
const PIPE_TYPES = [64, 65, 66];

/** By type, the bytes between the header and the trailer of the kernel's records that have one size. */
const BODY_SIZES: Partial<Record<number, number>> = {
  2: 16, // LOST
  4: 24, // EXIT
  5: 24, // THROTTLE
  6: 24, // UNTHROTTLE
  7: 24, // FORK
  11: 24, // AUX
  12: 8, // ITRACE_START
  13: 8, // LOST_SAMPLES
  14: 0, // SWITCH
  15: 8, // SWITCH_CPU_WIDE
  18: 16, // BPF_EVENT
  21: 8, // AUX_OUTPUT_HW_ID
};
/** The bytes before the name, in those that end in one. */
const BYTES_BEFORE_NAME: Partial<Record<number, number>> = {
  1: 32, // MMAP
  3: 8, // COMM
  10: 64, // MMAP2
  17: 16, // KSYMBOL
  19: 8, // CGROUP
};
/** By type, the largest that perf's own records of a bounded size have been. */
const MAX_USER_SIZES: Partial<Record<number, number>> = {
  68: 8, // FINISHED_ROUND
  71: 48, // AUXTRACE
  79: 56, // TIME_CONV
  82: 8, // FINISHED_INIT
};
/** The CPU mode in the header of each kernel record whose size tells nothing. perf's own records have none. */
const CPU_MODES: Partial<Record<number, number>> = {
  8: 0, // READ
  16: 0, // NAMESPACES
  20: CpuMode.kernel, // TEXT_POKE
};
/** It holds a cookie, a count, and that many addresses. */
const DEFERRED_CALL_CHAIN = 22;
const BUILD_ID_PATH_OFFSET = 36;
const enum Mmap2 {
  BuildIdSize = 40,
  Protection = 64,
}
const PROT_EXEC = 4;
const EXIT_TIME_OFFSET = 24;
/** Days of sampling on a thousand CPUs. */
const MAX_LOST = 2 ** 42;

export class RecordCheck {
  constructor(
    private readonly metadata: Metadata,
    private readonly format: "file" | "pipe" | "simpleperf",
  ) {}

  flawOf(view: DataView, offset: number, type: number, size: number): Flaw | undefined {
    if (type >= 1 && type <= LAST_KERNEL_TYPE) return this.kernelFlaw(view, offset, type, size);
    if (type >= FIRST_USER_TYPE && type <= LAST_USER_TYPE) return this.userFlaw(view, offset, type, size);
    const isSimpleperfs = type >= FIRST_SIMPLEPERF_TYPE && type <= LAST_SIMPLEPERF_TYPE;
    return isSimpleperfs && this.format === "simpleperf" ? undefined : "type";
  }

  private userFlaw(view: DataView, offset: number, type: RecordType, size: number): Flaw | undefined {
    if (PIPE_TYPES.includes(type)) return this.format === "pipe" ? undefined : "type";
    if (type === RecordType.BuildId)
      return size > BUILD_ID_PATH_OFFSET &&
        isPossibleId(view.getInt32(offset + RECORD_HEADER_SIZE, true)) &&
        view.getUint8(offset + BUILD_ID_PATH_OFFSET) !== 0
        ? undefined
        : "type";
    if (modeAt(view, offset) !== 0) return "type";
    return size > (MAX_USER_SIZES[type] ?? size) ? "size" : undefined;
  }

  private kernelFlaw(view: DataView, offset: number, type: RecordType, size: number): Flaw | undefined {
    const { attributes } = this.metadata;
    if (attributes.length === 0) return undefined;
    if (modeAt(view, offset) !== (CPU_MODES[type] ?? modeAt(view, offset))) return "type";
    const end = offset + size;
    const { id } = attributes[0].trailer;
    if (RECORD_HEADER_SIZE + id > size) return "size";
    const event =
      id === ABSENT || attributes.length === 1 ? 0 : this.metadata.eventOf(int64At(view, end - id));
    if (event === undefined) return "event id";
    const { trailer } = attributes[event];
    const [body, bodyEnd] = [offset + RECORD_HEADER_SIZE, end - trailerSize(attributes[event])];
    if (!hasItsSize(view, type, body, bodyEnd)) return "size";
    if (trailer.pid !== ABSENT && !areIdsAt(view, end - trailer.pid)) return "process id";
    return valueFlaw(view, offset, end, type, trailer);
  }
}

function modeAt(view: DataView, offset: number): number {
  return view.getUint16(offset + RECORD_MISC, true) & Misc.cpuModeMask;
}

function trailerSize({ trailer }: EventAttribute): number {
  return Math.max(0, trailer.id, trailer.cpu, trailer.time, trailer.pid);
}

function hasItsSize(view: DataView, type: number, start: number, end: number): boolean {
  if (type === DEFERRED_CALL_CHAIN) {
    const addresses = start + 2 * FIELD_SIZE;
    return addresses <= end && addresses + int64At(view, start + FIELD_SIZE) * FIELD_SIZE === end;
  }
  const beforeName = BYTES_BEFORE_NAME[type];
  if (beforeName === undefined) return end >= start && end - start === (BODY_SIZES[type] ?? end - start);
  let at = start + beforeName;
  while (at < end && view.getUint8(at) !== 0) at++;
  if (at >= end) return false;
  // The rest of the name's last field may hold anything. Some writers pad it further, with zeros.
  for (at += FIELD_SIZE; at < end; at++) if (view.getUint8(at) !== 0) return false;
  return true;
}

function areIdsAt(view: DataView, offset: number): boolean {
  return isPossibleId(view.getInt32(offset, true)) && isPossibleId(view.getInt32(offset + HALF_FIELD, true));
}

function valueFlaw(
  view: DataView,
  offset: number,
  end: number,
  type: RecordType,
  trailer: TrailerLayout,
): Flaw | undefined {
  const body = offset + RECORD_HEADER_SIZE;
  switch (type) {
    case RecordType.Lost:
    case RecordType.LostSamples: {
      const lost = int64At(view, type === RecordType.Lost ? body + FIELD_SIZE : body);
      return lost >= 0 && lost < MAX_LOST ? undefined : "count";
    }
    case RecordType.Exit: {
      // It has its time twice, and the length of the run is taken from it.
      const [own, stamped] = [int64At(view, offset + EXIT_TIME_OFFSET), end - trailer.time];
      const gap = trailer.time === ABSENT || own === 0 ? 0 : Math.abs(own - int64At(view, stamped));
      return gap > MAX_DELAY_NANOSECONDS ? "time" : undefined;
    }
    case RecordType.Mmap2:
      return areIdsAt(view, body) ? mappingFlaw(view, offset) : "process id";
    case RecordType.Mmap:
    case RecordType.Comm:
    case RecordType.Fork:
      return areIdsAt(view, body) ? undefined : "process id";
    default:
      return undefined;
  }
}

/** Its header says what kind of mapping it is, and its fields must bear that out. */
function mappingFlaw(view: DataView, offset: number): Flaw | undefined {
  const misc = view.getUint16(offset + RECORD_MISC, true);
  if (misc & Misc.mmapBuildId && view.getUint8(offset + Mmap2.BuildIdSize) > BUILD_ID_BYTES) return "size";
  return misc & Misc.mmapData && view.getUint8(offset + Mmap2.Protection) & PROT_EXEC
    ? "protection"
    : undefined;
}
