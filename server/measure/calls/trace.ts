// Reads the recording of a function's probes, as columns.
//
// With cycles, every probe and context switch also reads its CPU's counter. All that a CPU counted since its last
// reading then belongs to the thread of this one, which gives each thread a counter of its own.

import { TWO_TO_32 } from "../../base/bits";
import { UserError } from "../../base/errors";
import { InputFile } from "../../base/inputFile";
import { FIELD_SIZE, HALF_FIELD, ReadFormat, RecordType } from "../../read/perf/format";
import { readHeader } from "../../read/perf/header";
import type { Metadata } from "../../read/perf/metadata";
import {
  recordBody,
  type RecordVisitor,
  sampleSizeAt,
  type SampleVisitor,
  scanRecords,
} from "../../read/perf/records";
import type { ProbeSites } from "./sites";

/** In the order that perf is given the events, after the counter if there is one. */
export const enum Hit {
  entry,
  exit,
  contextSwitch,
}

export interface Trace {
  kinds: Hit[];
  /** Nanoseconds from about the first. */
  times: number[];
  /** Since the last reading on its CPU. Empty without a counter. */
  cycles: number[];
  processes: number[];
  threads: number[];
  /** Whose stack it is on: its thread's, or its goroutine's. */
  stacks: number[];
  /** Where on that stack the call is. Deeper is lower. */
  positions: number[];
  /** The low half of each, which tells apart the calls that one function makes. */
  returnAddresses: number[];
  /** The indexes of the hits that follow lost ones. */
  gaps: Set<number>;
  lost: number;
  /** By process id. */
  parents: Map<number, number>;
}

/** A probe's data has its size, a common header, one address (a uretprobe has two), and then what we asked for. */
const ARGUMENTS_START = HALF_FIELD + 2 * FIELD_SIZE;
const X86_RETURN_ADDRESS_SIZE = 8;

/** Where each of `probeArguments` is in a probe's data. */
const enum Argument {
  stackPointer = 0,
  popped = 8,
  returnAddress = 16,
  goroutine = 24,
  stackTop = 32,
}

/**
 * What each probe fetches. On x86, `ret` has popped the return address by the time that a probe at a return site or a
 * uretprobe fires. A handler of an exception may jump to a return site too, but then the address is no longer there.
 */
export function probeArguments({ architecture, isGo }: ProbeSites, hasReturned: boolean): string {
  const isArm = architecture === "aarch64";
  const popped = hasReturned && !isArm ? X86_RETURN_ADDRESS_SIZE : 0;
  const [returnAddress, goroutine] = isArm ? ["%x30", "%x28"] : [`-${popped}(%sp)`, "%r14"];
  const forAll = `sp=%sp:u64 popped=\\${popped}:u64 back=${returnAddress}:u64`;
  return isGo ? `${forAll} g=${goroutine}:u64 top=+8(${goroutine}):u64` : forAll;
}

export async function readTrace(path: string, sites: ProbeSites, hasCounter: boolean): Promise<Trace> {
  const file = InputFile.open(path);
  if (!file) throw new UserError(`The trace in ${path} has gone. Run it again.`);
  try {
    const { data, metadata } = readHeader(file);
    const reader = new TraceReader(metadata, sites, hasCounter);
    await scanRecords(file, data, reader, () => undefined);
    return reader.trace;
  } finally {
    file.close();
  }
}

class TraceReader {
  readonly trace: Trace = {
    ...{ kinds: [], times: [], cycles: [], processes: [], threads: [], stacks: [], positions: [] },
    ...{ returnAddresses: [], gaps: new Set(), lost: 0, parents: new Map() },
  };
  /** By the id of each CPU's counter. */
  private readonly lastCounts = new Map<number, number>();
  /** Taken off every time, as a machine that has been up for months has too many nanoseconds for a double. */
  private epoch?: number;

  constructor(
    private readonly metadata: Metadata,
    private readonly sites: ProbeSites,
    private readonly hasCounter: boolean,
  ) {}

  readonly visit: RecordVisitor = (view, offset, type, size) => {
    if (type !== RecordType.Fork && type !== RecordType.Lost) return;
    const body = recordBody(view, offset, size);
    if (type === RecordType.Fork) {
      const [process, parent] = [body.u32(), body.u32()];
      if (process !== parent) this.trace.parents.set(process, parent);
    } else {
      body.skip(FIELD_SIZE);
      this.trace.lost += body.i64();
      this.trace.gaps.add(this.trace.kinds.length);
    }
  };

  readonly visitSamples: SampleVisitor = (view, start, end) => {
    let offset = start;
    for (let size; (size = sampleSizeAt(view, offset, end)) > 0; offset += size) this.read(view, offset);
    return offset;
  };

  private read(view: DataView, offset: number): void {
    const { trace, metadata } = this;
    const event = metadata.eventOf(u64(view, offset + metadata.attributes[0].sample.id)) ?? -1;
    const kind: Hit = event - Number(this.hasCounter);
    if (kind < Hit.entry || kind > Hit.contextSwitch) return;
    const { sample, readFormat } = metadata.attributes[event];
    const high = view.getUint32(offset + sample.time + HALF_FIELD, true);
    const thread = view.getUint32(offset + sample.pid + HALF_FIELD, true);
    trace.kinds.push(kind);
    trace.times.push((high - (this.epoch ??= high)) * TWO_TO_32 + view.getUint32(offset + sample.time, true));
    trace.processes.push(view.getUint32(offset + sample.pid, true));
    trace.threads.push(thread);
    const data = this.hasCounter
      ? this.readCycles(view, offset + sample.read, readFormat)
      : offset + sample.fixedSize;
    if (kind === Hit.contextSwitch) this.place(thread, 0, 0);
    else this.readArguments(view, data + ARGUMENTS_START, kind, thread);
  }

  private readArguments(view: DataView, start: number, kind: Hit, thread: number): void {
    const { returns, isGo } = this.sites;
    const first = kind === Hit.exit && returns === "uretprobe" ? start + FIELD_SIZE : start;
    const read = (argument: Argument): number => u64(view, first + argument);
    const position = read(Argument.stackPointer) - read(Argument.popped);
    // A uretprobe overwrites the return address. On AArch64, its top bits may hold a signature.
    const returnAddress = returns === "uretprobe" ? 0 : view.getUint32(first + Argument.returnAddress, true);
    if (isGo) this.place(read(Argument.goroutine), position - read(Argument.stackTop), returnAddress);
    else this.place(thread, position, returnAddress);
  }

  private place(stack: number, position: number, returnAddress: number): void {
    this.trace.stacks.push(stack);
    this.trace.positions.push(position);
    this.trace.returnAddresses.push(returnAddress);
  }

  /** The counter leads its group. Returns where the group's values end. */
  private readCycles(view: DataView, start: number, format: number): number {
    const has = (flag: number): number => Number((format & flag) !== 0);
    const memberSize = FIELD_SIZE * (1 + has(ReadFormat.id) + has(ReadFormat.lost));
    const members = start + FIELD_SIZE * (1 + has(ReadFormat.timeEnabled) + has(ReadFormat.timeRunning));
    const end = members + u64(view, start) * memberSize;
    const [count, id] = [u64(view, members), u64(view, members + FIELD_SIZE)];
    this.trace.cycles.push(count - (this.lastCounts.get(id) ?? count));
    this.lastCounts.set(id, count);
    return end;
  }
}

function u64(view: DataView, offset: number): number {
  return view.getUint32(offset, true) + view.getUint32(offset + HALF_FIELD, true) * TWO_TO_32;
}
