// The first pass over a recording: everything but the samples. It learns what was mapped where and when,
// and what the kernel admits to having lost.

import type { RuntimeAddress } from "../../base/address";
import { TWO_TO_32 } from "../../base/bits";
import type { Cursor } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { countOf } from "../../base/text";
import { KERNEL_PID, type SpaceChange } from "./addressSpaces";
import { ABSENT, type TrailerLayout } from "./attribute";
import { BEFORE_RECORDING, Clock } from "./clock";
import { BUILD_ID_BYTES, CpuMode, FIELD_SIZE, Misc, RECORD_MISC, RecordType } from "./format";
import { WorkloadLifetime } from "./lifetime";
import type { Metadata } from "./metadata";
import { KERNEL_PATH, type ModuleIdentity, ModuleTable, VDSO_PATH } from "./modules";
import { recordBody, type RecordVisitor } from "./records";
import { SpeTrace } from "./spe/trace";
import type { Threads } from "./threads";

/** A build of a whole distribution has a few hundred thousand. */
const MAX_CHANGES = 4_000_000;
const TID_SIZE = 4;
const BUILD_ID_PADDING = 3;
const PROTECTION_AND_FLAGS_SIZE = 8;

/** By the `type` of an AUXTRACE_INFO record. */
const TRACE_NAMES: Partial<Record<number, string>> = {
  1: "Intel PT",
  2: "Intel BTS",
  3: "CoreSight ETM",
};
const SPE_TRACE = 4;
const TRACE_TYPE_PADDING = 4;

export class Sideband {
  readonly modules = new ModuleTable();
  readonly changes: SpaceChange[] = [];
  readonly clock = new Clock();
  readonly lifetime = new WorkloadLifetime();
  readonly spe = new SpeTrace(this.clock, (body) => this.trailerOf(body));
  kernel?: { module: number; start: RuntimeAddress; end: RuntimeAddress };
  /** False once a mapping comes without a timestamp. Records are then ordered by their place in the file. */
  isTimed = true;

  private recordCount = 0;
  private lostRecords = 0;
  private lostSamples = 0;
  private throttles = 0;
  private trace?: string;
  /** The processes whose next mapping is of their program. */
  private readonly starting = new Set<number>();

  constructor(
    private readonly metadata: Metadata,
    readonly threads: Threads,
  ) {}

  readonly visit: RecordVisitor = (view, offset, type, size) => {
    this.recordCount++;
    if (this.changes.length > MAX_CHANGES)
      throw new DamageError("it is over the limit of 4 million mappings and forks");
    this.read(type, view.getUint16(offset + RECORD_MISC, true), recordBody(view, offset, size));
  };

  /**
   * Newer perf reports the same losses both ways. But once it is stopped it reads nothing more, so its closing count
   * then includes all that a program did until it obeyed, which is no part of the run.
   */
  lost(wasStopped: boolean): number {
    return wasStopped ? this.lostRecords : Math.max(this.lostRecords, this.lostSamples);
  }

  problems(lost: number): Problem[] {
    const problems: Problem[] = [];
    if (lost > 0) {
      const message = `${countOf(lost, "sample")} went missing while recording, so shares may be skewed. Record at a lower frequency.`;
      problems.push({ code: "lost-samples", message });
    }
    if (this.throttles > 0) {
      const message =
        `The kernel throttled sampling ${countOf(this.throttles, "time")}, ` +
        "so busy stretches are under-counted. Record at a lower frequency.";
      problems.push({ code: "throttled", message });
    }
    if (this.trace) {
      const message =
        `The recording holds ${this.trace} trace data, which asmheat does not decode. ` +
        "Only its ordinary samples are shown.";
      problems.push({ code: "undecoded-trace", message });
    }
    return problems;
  }

  private read(type: RecordType, misc: number, body: Cursor): void {
    this.spe.read(type, misc, body);
    switch (type) {
      case RecordType.Mmap:
      case RecordType.Mmap2:
        if (!(misc & Misc.mmapData)) this.readMapping(type, misc, body);
        break;
      case RecordType.Comm:
        this.readName(misc, body);
        break;
      case RecordType.Fork:
        this.readFork(misc, body);
        break;
      case RecordType.Exit:
        this.readExit(body);
        break;
      case RecordType.Lost:
        body.skip(FIELD_SIZE);
        this.lostRecords += body.i64();
        break;
      case RecordType.LostSamples:
        if (!(misc & Misc.lostToFilter)) this.lostSamples += body.i64();
        break;
      case RecordType.Throttle:
        this.throttles++;
        break;
      case RecordType.AuxTraceInfo:
        this.readTraceInfo(body);
        break;
      default:
        this.metadata.readRecord(type, misc, body);
    }
  }

  private readTraceInfo(body: Cursor): void {
    const type = body.u32();
    body.skip(TRACE_TYPE_PADDING);
    if (type === SPE_TRACE) this.spe.readInfo(body);
    else this.trace = TRACE_NAMES[type] ?? "hardware";
  }

  private readName(misc: number, body: Cursor): void {
    const [pid, tid, name] = [body.i32(), body.i32(), body.string()];
    if (misc & Misc.commExec) this.changes.push({ kind: "exec", pid, time: this.timeOf(body) });
    const timestamp = this.timestampOf(body);
    this.threads.rename(tid, name, timestamp ? this.timeOf(body) : this.recordCount);
    // perf describes a process that it attaches to with no time, and lists its mappings from the lowest address up.
    if (misc & Misc.commExec || (pid === tid && timestamp?.every((byte) => byte === 0)))
      this.starting.add(pid);
    this.lifetime.noteName(pid, name);
    if (timestamp && misc & Misc.commExec) this.lifetime.noteExec(pid, this.timeOf(body));
  }

  private readExit(body: Cursor): void {
    const [pid, , tid] = [body.i32(), body.i32(), body.i32()];
    if (this.timestampOf(body)) this.lifetime.noteExit(pid, tid, this.timeOf(body));
  }

  private readFork(misc: number, body: Cursor): void {
    const [pid, parentPid, tid, parentTid] = [body.i32(), body.i32(), body.i32(), body.i32()];
    this.threads.addChild(tid, parentTid);
    // A new thread shares the mappings of its process.
    if (pid !== parentPid && !(misc & Misc.forkExec))
      this.changes.push({ kind: "fork", pid, parentPid, time: this.timeOf(body) });
  }

  private readMapping(type: RecordType, misc: number, body: Cursor): void {
    const pid = body.i32();
    body.skip(TID_SIZE);
    const start = body.i64() as RuntimeAddress;
    const end = (start + body.i64()) as RuntimeAddress;
    const offset = body.i64();
    const shift = offset - start;
    const file = type === RecordType.Mmap2 ? readFileIdentity(misc, body) : {};
    const path = body.string();

    const isKernel = (misc & Misc.cpuModeMask) === CpuMode.kernel;
    const is32Bit = (path === VDSO_PATH && end <= TWO_TO_32) || undefined;
    const firstMapped = this.timestampOf(body)?.toString("hex");
    const module = isKernel
      ? this.modules.kernelModule({ ...file, path }, start, offset)
      : this.modules.userModule({ ...file, path, is32Bit, firstMapped }, this.starting.delete(pid));
    if (module.kind === "file") {
      const { ids } = this.metadata.attributes[0];
      const key = [ids.at(0), pid, start, firstMapped].join(" ");
      this.modules.noteMapping(
        module,
        key,
        { start: offset, end: end + shift },
        firstMapped ? this.timeOf(body) : BEFORE_RECORDING,
      );
    }
    // The kernel's own mapping may span its modules and wrap around, so it is kept apart, as a last resort.
    if (module.path === KERNEL_PATH) this.kernel = { module: module.index, start, end };
    else if (start < end) {
      const mapping = { start, end, shift, module: module.index };
      this.changes.push({ kind: "map", pid: isKernel ? KERNEL_PID : pid, time: this.timeOf(body), mapping });
    }
  }

  /** The time of a record other than a sample. */
  timeOf(body: Cursor): number {
    const timestamp = this.timestampOf(body);
    if (timestamp) {
      const time = this.clock.read(new DataView(timestamp.buffer), timestamp.byteOffset);
      this.modules.noteTime(time);
      return time;
    }
    this.isTimed = false;
    return this.recordCount;
  }

  private timestampOf(body: Cursor): Buffer | undefined {
    const { time } = this.trailerOf(body);
    return time === ABSENT ? undefined : body.fromEnd(time).take(FIELD_SIZE);
  }

  private trailerOf(body: Cursor): TrailerLayout {
    const { attributes } = this.metadata;
    if (attributes.length === 0) throw new DamageError("a record comes before any event is described");
    const { id } = attributes[0].trailer;
    const event = id === ABSENT ? 0 : this.metadata.eventOf(body.fromEnd(id).i64());
    return attributes[event ?? 0].trailer;
  }
}

function readFileIdentity(misc: number, body: Cursor): Partial<ModuleIdentity> {
  let identity: Partial<ModuleIdentity>;
  if (misc & Misc.mmapBuildId) {
    const size = body.u8();
    body.skip(BUILD_ID_PADDING);
    identity = { buildId: body.take(BUILD_ID_BYTES).toString("hex", 0, size) || undefined };
  } else {
    const [deviceMajor, deviceMinor] = [body.u32(), body.u32()];
    identity = {
      inode: { deviceMajor, deviceMinor, number: body.i64(), generation: body.i64() || undefined },
    };
  }
  body.skip(PROTECTION_AND_FLAGS_SIZE);
  return identity;
}
