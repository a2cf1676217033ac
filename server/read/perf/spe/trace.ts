// What the first pass learns for the sake of SPE: its event and cores, its buffers, its clock, and who ran where.

import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { ABSENT, type TrailerLayout } from "../attribute";
import type { Clock } from "../clock";
import { FIELD_SIZE, Misc, RecordType } from "../format";
import { readTimeConversion, type TimeConversion } from "./counterClock";
import { Schedule } from "./schedule";

/** The head of an AUXTRACE record: one stretch of the bytes that the hardware wrote to one buffer. */
export interface Stretch {
  size: number;
  /** Where it starts among all the bytes of its buffer. */
  offset: number;
  buffer: number;
  tid: number;
  /** `PER_THREAD` for a buffer that follows its thread from CPU to CPU. */
  cpu: number;
}

export const PER_THREAD = -1;

const AuxFlag = { truncated: 0x1, partial: 0x4, collision: 0x8 } as const;
/** perf pads each stretch with zeros to a multiple of this, and counts them in its size. */
const STRETCH_ALIGNMENT = 8;
const INFO_V1_SIZE = 2 * FIELD_SIZE;
/** Version, size, PMU type and number of CPUs. */
const INFO_V2_FIELDS = 4;
const ID_SIZE = 4;

export function readStretch(body: Cursor): Stretch {
  const [size, offset] = [body.i64(), body.i64()];
  body.skip(FIELD_SIZE); // A reference for ordering snapshots.
  return { size, offset, buffer: body.u32(), tid: body.i32(), cpu: body.i32() };
}

export class SpeTrace {
  /** The `type` of the SPE event's attribute. Undefined in a recording without SPE. */
  pmuType?: number;
  /** Only the second version of the description lists these. */
  readonly midrsByCpu = new Map<number, number>();
  timeConversion?: TimeConversion;
  readonly schedule = new Schedule();
  /** How often the kernel reported on a buffer, and how many of those reports had each flag. */
  readonly reports = { all: 0, collisions: 0, truncations: 0 };
  /** The offsets at which the hardware stopped writing, perhaps within a record. */
  readonly cuts = new Set<number>();
  /** The padding that ends a stretch, by the stretch's place in the file. Only the next one's offset tells. */
  readonly paddings = new Map<number, number>();

  private stretchCount = 0;
  private readonly lastStretches = new Map<number, { place: number; end: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly trailerOf: (body: Cursor) => TrailerLayout,
  ) {}

  /** Takes the private part of an AUXTRACE_INFO record. Its first version has no number, and is told by size. */
  readInfo(info: Cursor): void {
    if (info.remaining === INFO_V1_SIZE) {
      this.pmuType = info.i64();
      return;
    }
    info.skip(FIELD_SIZE);
    const [headerFields, pmuType, cpuCount] = [info.i64(), info.i64(), info.i64()];
    if (headerFields < INFO_V2_FIELDS) throw new DamageError("the description of its SPE data is too short");
    this.pmuType = pmuType;
    info.skip((headerFields - INFO_V2_FIELDS) * FIELD_SIZE);
    for (let index = 0; index < cpuCount; index++) {
      info.skip(FIELD_SIZE); // A magic number.
      const cpu = info.i64();
      const parameters = new Cursor(info.take(info.i64() * FIELD_SIZE));
      this.midrsByCpu.set(cpu, parameters.u32());
    }
  }

  /** Takes any record but a sample, and leaves `record` where it was. */
  read(type: RecordType, misc: number, record: Cursor): void {
    const body = new Cursor(record.bytes, record.position);
    switch (type) {
      case RecordType.TimeConversion:
        this.timeConversion = readTimeConversion(body);
        return;
      case RecordType.AuxTrace:
        return this.addStretch(readStretch(body));
      case RecordType.Mmap:
      case RecordType.Mmap2:
      case RecordType.Comm:
        return this.schedule.addThread(body.i32(), body.i32());
      case RecordType.Fork:
        return this.readFork(body);
      case RecordType.Aux:
        return this.readReport(body);
      case RecordType.TraceStart:
        return this.addSwitch(body, false);
      case RecordType.Switch:
        return this.addSwitch(body, (misc & Misc.switchOut) !== 0);
      case RecordType.SwitchCpuWide:
        this.addSwitch(body, (misc & Misc.switchOut) !== 0);
        if (misc & Misc.switchOut) this.addSwitch(body, false, body);
    }
  }

  private readFork(body: Cursor): void {
    const pid = body.i32();
    body.skip(ID_SIZE); // Each id is followed by the parent's.
    const tid = body.i32();
    body.skip(ID_SIZE);
    // Births can be many, and only SPE needs them.
    if (this.pmuType === undefined) this.schedule.addThread(pid, tid);
    else this.schedule.addBirth(pid, tid, this.readTime(body));
  }

  private readTime(field: Cursor): number {
    return this.clock.fromNanoseconds(field.take(FIELD_SIZE).readBigUInt64LE());
  }

  /** `thread` is at a process id and a thread id. By default they are those that the record is stamped with. */
  private addSwitch(body: Cursor, isOut: boolean, thread?: Cursor): void {
    // Switches can be many, and only SPE needs them. perf describes its trace before the first.
    if (this.pmuType === undefined) return;
    const trailer = this.trailerOf(body);
    if (trailer.pid === ABSENT) return;
    const ids = thread ?? body.fromEnd(trailer.pid);
    const [pid, tid] = [ids.i32(), ids.i32()];
    this.schedule.addThread(pid, tid);
    if (trailer.cpu === ABSENT || trailer.time === ABSENT) return;
    const time = this.readTime(body.fromEnd(trailer.time));
    this.schedule.addSwitch(body.fromEnd(trailer.cpu).u32(), { time, pid, tid, isOut });
  }

  private readReport(body: Cursor): void {
    const [offset, size, flags] = [body.i64(), body.i64(), body.u32()];
    this.reports.all++;
    if (flags & AuxFlag.collision) this.reports.collisions++;
    if (flags & (AuxFlag.truncated | AuxFlag.partial)) {
      this.reports.truncations++;
      this.cuts.add(offset + size);
    }
  }

  private addStretch({ buffer, offset, size }: Stretch): void {
    const last = this.lastStretches.get(buffer);
    if (last && last.end > offset && last.end - offset < STRETCH_ALIGNMENT)
      this.paddings.set(last.place, last.end - offset);
    this.lastStretches.set(buffer, { place: this.stretchCount++, end: offset + size });
  }
}
