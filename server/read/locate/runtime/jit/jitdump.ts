// The jitdump format, from tools/perf/Documentation/jitdump-specification.txt in the Linux sources.

import { Cursor } from "../../../../base/cursor";
import { DamageError, unlessDamaged } from "../../../../base/errors";
import { countOf } from "../../../../base/text";
import type { Routine } from "../../../binary/symbols";
import type { Placement } from "./placements";
import { generatedRoutine, MAX_FUNCTIONS, MAX_NAME_BYTES, numberVersions } from "./routines";

export const MAX_DUMP_BYTES = 2 ** 30;

export interface JitFunction extends Routine {
  bytes: Buffer;
  /** Its debug-info record, from the number of entries on. */
  lineRecord?: Buffer;
  /** The record of its frames that our JVM agent writes, from the number of methods on. */
  frameRecord?: Buffer;
}

export interface Jitdump {
  /** The writer's id, as it saw it. In a container that is not the one that perf saw. */
  pid: number;
  machine: number;
  /** Its times are the CPU's own counter, and not CLOCK_MONOTONIC. */
  hasCounterTimes: boolean;
  isV8: boolean;
  /** In the order that they were written. */
  placements: Placement<JitFunction>[];
  /** Why the rest could not be read. */
  damage?: string;
}

const MAGIC = 0x4a695444;
const MAGIC_SIZE = 4;
const HEADER_SIZE = 40;
const FLAG_COUNTER_TIMES = 1;
const RECORD_PREFIX_SIZE = 16;
const TIME_OFFSET = 8;
const RecordId = { load: 0, move: 1, debugInfo: 2, frames: 0x41530001 } as const;
/** The process and thread ids, and a first copy of the address. */
const LOAD_PREFIX_SIZE = 16;
/** V8 signs the header's padding. */
const V8_PADDING = 0xdeadbeef;

/** Throws a `DamageError` only if the header is unusable. `timeAt` converts the timestamp at an offset. */
export function readJitdump(bytes: Buffer, timeAt: (offset: number) => number): Jitdump {
  const cursor = new Cursor(bytes);
  if (bytes.length >= MAGIC_SIZE && cursor.u32() !== MAGIC)
    throw new DamageError("it is not a little-endian jitdump");
  if (bytes.length < HEADER_SIZE) throw new DamageError("it is cut short");
  cursor.u32(); // The version: both have the same layout.
  const [headerSize, machine, padding] = [cursor.u32(), cursor.u32(), cursor.u32()];
  const pid = cursor.u32();
  cursor.skip(8); // A timestamp, whose clock differs between runtimes.
  const hasCounterTimes = (cursor.u32() & FLAG_COUNTER_TIMES) !== 0;
  if (headerSize < HEADER_SIZE) throw new DamageError("its header is too short");
  cursor.position = headerSize;
  const records = new Records();
  const damage = unlessDamaged<string | undefined>(
    () => records.readAll(cursor, timeAt),
    () => "a record is damaged",
  );
  numberVersions(new Set(records.placements.flatMap(({ code }) => code ?? [])));
  return {
    pid,
    machine,
    hasCounterTimes,
    isV8: padding === V8_PADDING,
    placements: records.placements,
    damage,
  };
}

class Records {
  readonly placements: Placement<JitFunction>[] = [];
  private readonly byIndex = new Map<number, JitFunction>();
  /** Debug info comes before the code that it describes, and names it by address. */
  private readonly lineRecords = new Map<number, Pick<JitFunction, "lineRecord" | "frameRecord">>();

  /** Returns why it stopped early, if it did. */
  readAll(cursor: Cursor, timeAt: (offset: number) => number): string | undefined {
    while (cursor.remaining >= RECORD_PREFIX_SIZE) {
      if (this.placements.length + this.lineRecords.size >= MAX_FUNCTIONS)
        return `it has over ${countOf(MAX_FUNCTIONS, "function")}`;
      const start = cursor.position;
      const [id, size] = [cursor.u32(), cursor.u32()];
      // A process that is killed, or still runs, has not written the end of its last record.
      if (start + size > cursor.bytes.length) return "it is cut short";
      cursor.position = start + RECORD_PREFIX_SIZE;
      const body = new Cursor(cursor.take(size - RECORD_PREFIX_SIZE));
      if (id === RecordId.load) this.readLoad(body, timeAt(start + TIME_OFFSET));
      if (id === RecordId.move) this.readMove(body, timeAt(start + TIME_OFFSET));
      if (id === RecordId.debugInfo)
        this.lineRecords.set(body.i64(), { lineRecord: body.take(body.remaining) });
      if (id === RecordId.frames)
        this.lineRecords.set(body.i64(), { frameRecord: body.take(body.remaining) });
    }
    return undefined;
  }

  private readLoad(body: Cursor, time: number): void {
    body.skip(LOAD_PREFIX_SIZE);
    const [address, size, index] = [body.i64(), body.i64(), body.i64()];
    const routine = generatedRoutine(readName(body), address, size);
    const lines = this.lineRecords.get(address);
    this.lineRecords.delete(address);
    if (!routine) return;
    // .NET logs a block of stubs with its size, but none of its bytes.
    const code = { ...routine, bytes: body.take(body.remaining === 0 ? 0 : size), ...lines };
    this.byIndex.set(index, code);
    this.placements.push({ start: code.start, end: code.end, time, code });
  }

  private readMove(body: Cursor, time: number): void {
    body.skip(LOAD_PREFIX_SIZE);
    const [from, to, , index] = [body.i64(), body.i64(), body.i64(), body.i64()];
    const code = this.byIndex.get(index);
    if (!code) return;
    const size = code.end - code.start;
    this.placements.push(
      { start: from, end: from + size, time, code: undefined },
      { start: to, end: to + size, time, code },
    );
  }
}

export function readName(body: Cursor): string {
  const end = body.bytes.indexOf(0, body.position);
  const name = body.take(end + 1 - body.position);
  return name.toString("utf8", 0, Math.min(name.length - 1, MAX_NAME_BYTES));
}
