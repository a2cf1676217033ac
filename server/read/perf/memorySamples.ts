// Memory samples, from Intel's PEBS or AMD's IBS: a weight in cycles and a data source. They are put into the form of
// SPE records, so that the same views show both. The fields are those of `union perf_mem_data_src`.

import { DATA_SOURCES, type DataSource } from "../../api/spe";
import { int64At } from "../../base/bits";
import { ABSENT, type EventAttribute } from "./attribute";
import { FIELD_SIZE, HALF_FIELD, SampleField } from "./format";
import { UNNAMED_SOURCE } from "./spe/cores";
import { MISSING, Operation, Snoop, SpeEvent, SpeRecord } from "./spe/record";
import { VariableFields } from "./stacks/fields";

const Kind = { load: 0x2, store: 0x4 } as const;
const LEVEL_SHIFT = 5;
const Level = {
  hit: 0x2,
  miss: 0x4,
  l1: 0x8,
  fillBuffer: 0x10,
  l2: 0x20,
  l3: 0x40,
  localRam: 0x80,
  remoteRam: 0x300,
  remoteCache: 0xc00,
} as const;
const SNOOP_HIT_MODIFIED = 0x10 << 19;
const TLB_SHIFT = 26;
const Tlb = { hit: 0x2, miss: 0x4, walker: 0x20 } as const;
/** In the high half. Newer kernels give the level as a number, and may leave the bits above empty. */
const High = {
  numberShift: 1,
  numberMask: 0xf,
  remote: 1 << 5,
  peer: 2 << 6,
  hopsShift: 11,
  hopsMask: 7,
} as const;
const HOPS_WITHIN_NODE = 1;
const BY_LEVEL_NUMBER: Partial<Record<number, DataSource>> = {
  1: "l1",
  2: "l2",
  3: "systemCache",
  4: "systemCache",
  5: "fillBuffer",
  6: "systemCache",
  11: "systemCache",
  12: "fillBuffer",
  13: "dram",
};
const BY_LEVEL_BIT: [number, DataSource][] = [
  [Level.l1, "l1"],
  [Level.fillBuffer, "fillBuffer"],
  [Level.l2, "l2"],
  [Level.l3, "systemCache"],
  [Level.localRam, "dram"],
  [Level.remoteRam | Level.remoteCache, "remote"],
];

const LOWEST_LATENCY_LIMIT = 3;

export class MemorySampleReader {
  /** What the last `read` found. */
  readonly record = new SpeRecord();
  /** Whether any sample has said anything. `perf record -d` adds an empty data source to every event. */
  hasAny = false;
  private readonly fields = new VariableFields();

  /** False for a sample that describes no memory operation, or is too short for its fields. */
  read(view: DataView, start: number, size: number, attribute: EventAttribute): boolean {
    const { sampleType, sample } = attribute;
    const end = start + size;
    let position = this.fields.read(view, start, end, attribute);
    const { record } = this;
    record.clear();
    record.source = MISSING;
    const hasWeight = (sampleType & (SampleField.weight | SampleField.weightParts)) !== 0;
    if (!(position + (hasWeight ? 2 : 1) * FIELD_SIZE <= end)) return false;
    // The first of a weight's parts is the latency of the access. IBS gives 0 for a hit.
    if (hasWeight) {
      record.totalLatency = view.getUint32(position, true) || MISSING;
      position += FIELD_SIZE;
    }
    const low = view.getUint32(position, true);
    if (!(low & (Kind.load | Kind.store))) return false;
    record.operation = low & Kind.load ? Operation.Load : Operation.Store;
    const high = view.getUint32(position + HALF_FIELD, true);
    const source = sourceOf(low, high);
    record.snoop = record.operation === Operation.Load ? snoopOf(low, high) : Snoop.None;
    record.cpu = sample.cpu === ABSENT ? MISSING : view.getUint32(start + sample.cpu, true);
    if (sample.dataAddress !== ABSENT)
      record.virtualAddress = dataAddressAt(view, start + sample.dataAddress);
    record.events = cacheEvents(source, low >>> LEVEL_SHIFT) | tlbEvents(low >>> TLB_SHIFT);
    if (record.operation === Operation.Load)
      record.source = source ? DATA_SOURCES.indexOf(source) : UNNAMED_SOURCE;
    return (this.hasAny = true);
  }
}

/** Both PEBS and IBS take the least latency in `config1`. Intel's lowest, 3 cycles, keeps every load. */
export function keepsOnlySlowLoads({ sampleType, moreConfig }: EventAttribute): boolean {
  return (sampleType & SampleField.dataSource) !== 0 && moreConfig[0] > LOWEST_LATENCY_LIMIT;
}

/** NaN for 0, which is what a sample with no address holds. */
function dataAddressAt(view: DataView, start: number): number {
  return int64At(view, start) || NaN;
}

function snoopOf(low: number, high: number): Snoop {
  if (low & SNOOP_HIT_MODIFIED) return Snoop.Modified;
  return high & High.peer ? Snoop.Peer : Snoop.None;
}

function sourceOf(low: number, high: number): DataSource | undefined {
  const level = low >>> LEVEL_SHIFT;
  // "L3 miss" says where the data was not.
  if (level & Level.miss && !(level & Level.hit)) return undefined;
  const named =
    BY_LEVEL_NUMBER[(high >>> High.numberShift) & High.numberMask] ??
    BY_LEVEL_BIT.find(([bits]) => level & bits)?.[1];
  if (named === "l1" || named === "fillBuffer") return named;
  if (high & High.remote || named === "remote") {
    const isNear = ((high >>> High.hopsShift) & High.hopsMask) === HOPS_WITHIN_NODE && named !== "dram";
    return isNear ? "peerCluster" : "remote";
  }
  return named && (low & SNOOP_HIT_MODIFIED || high & High.peer) ? "peer" : named;
}

function cacheEvents(source: DataSource | undefined, level: number): number {
  const missedL1 = SpeEvent.l1Access | SpeEvent.l1Miss;
  const missedAll = missedL1 | SpeEvent.llcAccess | SpeEvent.llcMiss;
  if (source === "l1") return SpeEvent.l1Access;
  if (source === "l2" || source === "fillBuffer") return missedL1;
  if (source === "systemCache" || source === "peer") return missedL1 | SpeEvent.llcAccess;
  if (source) return missedAll;
  if (!(level & Level.miss)) return 0;
  return level & Level.l3 ? missedAll : missedL1;
}

/** As with SPE, only a walk of the page tables counts as a miss. A hit in the second level does not. */
function tlbEvents(tlb: number): number {
  if (tlb & Tlb.walker || (tlb & Tlb.miss && !(tlb & Tlb.hit))) return SpeEvent.tlbAccess | SpeEvent.tlbMiss;
  return tlb & Tlb.hit ? SpeEvent.tlbAccess : 0;
}
