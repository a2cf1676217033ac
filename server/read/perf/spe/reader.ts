// The second pass over a recording's SPE data: gives each record its process, module and file offset.

import { DATA_SOURCES } from "../../../api/spe";
import type { FileOffset } from "../../../base/address";
import { getOrCreate } from "../../../base/collections";
import { parseMidr } from "../../../isa/cores/ids";
import { KERNEL_PID } from "../addressSpaces";
import { AttributeFlag } from "../attribute";
import { RecordType } from "../format";
import type { Metadata } from "../metadata";
import type { PlaceFinder } from "../places";
import { recordBody, type RecordVisitor } from "../records";
import { SpeRepeats } from "./repeats";
import type { SampleSink } from "../samples";
import type { Sideband } from "../sideband";
import { NO_ID, type Thread, type Threads } from "../threads";
import { NO_SOURCE_CODES, sourceCodesOf, UNNAMED_SOURCE } from "./cores";
import { CounterClock } from "./counterClock";
import { SpeDecoder } from "./decoder";
import { MISSING, Operation, Snoop, type SpeRecord } from "./record";
import type { Span } from "./schedule";
import { PER_THREAD, readStretch, type SpeTrace, type Stretch } from "./trace";

/** What the records themselves show to be amiss. */
export interface SpeFlaws {
  brokenRecords: number;
  unknownPackets: number;
  /** Records whose process could not be told. */
  orphans: number;
  /** Records whose total latency is the most that the counter holds. */
  saturated: { records: number; limit: number };
  /** Loads on a core whose data source codes we do not know. */
  unnamedSources: number;
}

/** The thread that records with this context packet belong to, within the current stretch. */
interface Owner extends Span {
  context: number;
  thread: Thread;
}

interface BufferState {
  decoder: SpeDecoder;
  /** The offset of the next byte, and of the end of the current stretch without its padding. */
  position: number;
  end: number;
}

const NARROW_COUNTER_LIMIT = 2 ** 12 - 1;
const WIDE_COUNTER_LIMIT = 2 ** 16 - 1;
/** No process has this id, so no mapping is found for it. */
const NO_PROCESS = -2;
/** For a record with no timestamp, the latest mappings and threads are the best guess. */
const NO_TIME = Number.MAX_VALUE;
/** By the index of a data source. These are the ones that `perf c2c` counts as peer hits. */
const IS_PEER = DATA_SOURCES.map((source) => ["peer", "cluster", "peerCluster", "remote"].includes(source));

export class SpeReader {
  /** The distinct kinds of core in the recording. */
  readonly midrs: number[];

  private readonly trace: SpeTrace;
  private readonly clock?: CounterClock;
  private readonly period: number;
  private readonly threads: Threads;
  private readonly onlyProcess: number;
  private readonly repeats?: SpeRepeats;
  private readonly buffers = new Map<number, BufferState>();
  private current?: { buffer: BufferState; stretch: Stretch; sourceCodes: readonly number[] };

  /** Neighbouring records nearly always share a thread, so the last one is kept. */
  private owner?: Owner;
  private stretchCount = 0;
  private orphans = 0;
  private unnamedSources = 0;
  private readonly latencies = { isWide: false, atNarrowLimit: 0, atWideLimit: 0 };

  constructor(
    /** The index of the SPE event. */
    readonly event: number,
    metadata: Metadata,
    sideband: Sideband,
    private readonly places: PlaceFinder,
    private readonly sink: SampleSink,
    sumsRepeats: boolean,
  ) {
    this.trace = sideband.spe;
    const { fixedPeriod, flags } = metadata.attributes[event];
    const { timeConversion, midrsByCpu } = this.trace;
    this.period = fixedPeriod;
    // The conversion is to perf's own clock, and says nothing of one chosen with --clockid.
    if (timeConversion && sideband.isTimed && !(flags & AttributeFlag.useClockId))
      this.clock = new CounterClock(timeConversion, sideband.clock);
    const midrs = midrsByCpu.size > 0 ? [...midrsByCpu.values()] : [parseMidr(metadata.cpuId)];
    this.midrs = [...new Set(midrs)].filter((midr) => midr !== undefined);
    const processes = new Set(sideband.changes.map(({ pid }) => pid).filter((pid) => pid !== KERNEL_PID));
    this.onlyProcess = processes.size === 1 ? [...processes][0] : NO_PROCESS;
    this.threads = sideband.threads;
    if (sumsRepeats && sink.tallies) this.repeats = new SpeRepeats(sink.tallies, this.clock, this.count);
  }

  readonly visit: RecordVisitor = (view, offset, type, size) => {
    if (type === RecordType.AuxTrace) this.beginStretch(readStretch(recordBody(view, offset, size)));
  };

  /** Takes the next piece of the stretch that `visit` last saw. */
  readonly push = (bytes: Uint8Array): void => {
    if (!this.current) return;
    const { buffer } = this.current;
    const data = bytes.subarray(0, buffer.end - buffer.position);
    buffer.position += data.length;
    buffer.decoder.push(data);
  };

  get buffer(): Buffer | undefined {
    return this.repeats?.loop.buffer;
  }

  finish(): SpeFlaws {
    this.repeats?.flush();
    let [brokenRecords, unknownPackets] = [0, 0];
    for (const { decoder } of this.buffers.values()) {
      decoder.interrupt();
      brokenRecords += decoder.brokenRecords;
      unknownPackets += decoder.unknownPackets;
    }
    // The recording does not say how wide the counters are, but a high value proves them wide.
    const { isWide, atNarrowLimit, atWideLimit } = this.latencies;
    const saturated = isWide
      ? { records: atWideLimit, limit: WIDE_COUNTER_LIMIT }
      : { records: atNarrowLimit, limit: NARROW_COUNTER_LIMIT };
    const { orphans, unnamedSources } = this;
    return { brokenRecords, unknownPackets, orphans, saturated, unnamedSources };
  }

  private beginStretch(stretch: Stretch): void {
    const buffer = getOrCreate(this.buffers, stretch.buffer, () => ({
      decoder: new SpeDecoder(this),
      position: 0,
      end: 0,
    }));
    if (stretch.offset > buffer.end || this.trace.cuts.has(buffer.end)) buffer.decoder.interrupt();
    buffer.position = stretch.offset;
    buffer.end = stretch.offset + stretch.size - (this.trace.paddings.get(this.stretchCount++) ?? 0);
    const sourceCodes = this.sourceCodesOn(stretch.cpu);
    // The sums still hold the raw codes of the last core.
    if (sourceCodes !== this.current?.sourceCodes) this.repeats?.flush();
    this.current = { buffer, stretch, sourceCodes };
    this.owner = undefined;
    this.repeats?.forgetThread();
  }

  /** Where the CPU is not known, every core that it could be must use the same codes. */
  private sourceCodesOn(cpu: number): readonly number[] {
    const midr = this.trace.midrsByCpu.get(cpu);
    const tables = new Set((midr === undefined ? this.midrs : [midr]).map(sourceCodesOf));
    return tables.size === 1 ? [...tables][0] : NO_SOURCE_CODES;
  }

  takeRun(view: DataView, start: number, limit: number): number {
    return this.repeats?.countRun(view, start, limit) ?? start;
  }

  /** A hot loop. The time stays in `record`, as the engine may box a double that is passed on. */
  add(record: SpeRecord): void {
    if (!this.current) return;
    const { clock, places, threads } = this;
    const { stretch } = this.current;
    const isTimed = clock !== undefined && record.timestampHigh !== MISSING;
    record.time = isTimed ? clock.timeOf(record.timestampHigh, record.timestampLow) : NO_TIME;
    const owner = this.ownerOf(record, stretch);
    const { thread } = owner;
    if (threads.passesOver(thread, isTimed ? record.time : NaN)) return;
    thread.samples++;
    if (!thread.isChosen) return;
    const isKernel = record.exceptionLevel > 0;
    if (thread.pid === NO_PROCESS && !isKernel) this.orphans++;
    if (!isTimed) record.time = places.untimed();
    if (record.totalLatency >= NARROW_COUNTER_LIMIT) this.noteHighLatency(record.totalLatency);
    record.cpu = stretch.cpu === PER_THREAD ? MISSING : stretch.cpu;
    places.find(isKernel ? KERNEL_PID : thread.pid, record.time, record.pc, isKernel);
    this.count(places.module, places.offset, record, 1);
    this.sink.addSpe?.(places.module, places.offset, record, thread);
    if (thread.pid !== NO_PROCESS && (isTimed || !threads.times))
      this.repeats?.expect(record, threads.times ? within(owner, threads.times) : owner, places);
  }

  private readonly count = (module: number, offset: FileOffset, record: SpeRecord, records: number): void => {
    const { sink } = this;
    const source = (record.source = this.sourceOf(record, records));
    record.snoop = source !== MISSING && IS_PEER[source] ? Snoop.Peer : Snoop.None;
    sink.add(this.event, module, offset, records * this.period, true, records);
    sink.tallies?.count(sink.tallies.rowAt(module, offset), record, records);
  };

  private ownerOf({ context, time }: SpeRecord, stretch: Stretch): Owner {
    const { owner } = this;
    if (owner?.context === context && time >= owner.from && time < owner.until) return owner;
    const holds = { from: -Infinity, until: Infinity };
    const thread = this.findThread(context, stretch, time, holds);
    return (this.owner = { context, thread, from: holds.from, until: holds.until });
  }

  private findThread(context: number, { cpu, tid }: Stretch, time: number, holds: Span): Thread {
    const { threads, onlyProcess } = this;
    const { schedule } = this.trace;
    // In a container, a context packet has the host's id for a thread, which no other record knows.
    const named = context === MISSING ? undefined : schedule.processOf(context, time, holds);
    if (named !== undefined) return threads.get(named, context);
    if (cpu === PER_THREAD) return threads.get(schedule.processOf(tid, time, holds) ?? onlyProcess, tid);
    // What a CPU ran can only be told from a time, so the answers with and without one hold apart.
    if (time === NO_TIME) holds.from = NO_TIME;
    else holds.until = Math.min(holds.until, NO_TIME);
    const running = time === NO_TIME ? undefined : schedule.threadOn(cpu, time, holds);
    if (running) return threads.get(running.pid, running.tid);
    return threads.get(context === MISSING ? onlyProcess : NO_PROCESS, NO_ID);
  }

  /** The packet means something only for a load. */
  private sourceOf({ operation, dataSource }: SpeRecord, records: number): number {
    if (operation !== Operation.Load || dataSource === MISSING) return MISSING;
    const codes = this.current?.sourceCodes ?? NO_SOURCE_CODES;
    if (codes.length === 0) this.unnamedSources += records;
    const source = codes.indexOf(dataSource);
    return source < 0 ? UNNAMED_SOURCE : source;
  }

  private noteHighLatency(cycles: number): void {
    const { latencies } = this;
    if (cycles > NARROW_COUNTER_LIMIT) latencies.isWide = true;
    if (cycles === NARROW_COUNTER_LIMIT) latencies.atNarrowLimit++;
    if (cycles === WIDE_COUNTER_LIMIT) latencies.atWideLimit++;
  }
}

function within(owner: Owner, { start, end }: { start: number; end: number }): Owner {
  return { ...owner, from: Math.max(owner.from, start), until: Math.min(owner.until, end) };
}
