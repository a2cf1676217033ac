// What Arm's Statistical Profiling Extension (SPE) says about one sampled operation.

import type { RuntimeAddress } from "../../../base/address";

/** The value of a field whose packet the record did not have. Addresses, which may be negative, use NaN. */
export const MISSING = -1;

export const enum Operation {
  Other,
  Load,
  Store,
  Branch,
}

/** Whether a load's data came out of another core's cache. Only x86 says if that core had changed it. */
export const enum Snoop {
  None,
  Peer,
  Modified,
}

/** Bits of the events packet. As in perf, an L1 refill is an L1 miss, and a table walk is a TLB miss. */
export const enum SpeEvent {
  l1Access = 1 << 2,
  l1Miss = 1 << 3,
  tlbAccess = 1 << 4,
  tlbMiss = 1 << 5,
  mispredict = 1 << 7,
  llcAccess = 1 << 8,
  llcMiss = 1 << 9,
}

/** A decoder fills the same object again for every record, so copy what must be kept. */
export class SpeRecord {
  pc = NaN as RuntimeAddress;
  /** 0 is user space. */
  exceptionLevel = 0;
  operation = Operation.Other;
  /** The low 32 bits, which hold every event that the architecture names. */
  events = 0;
  /** Cycles from dispatch to completion. */
  totalLatency = MISSING;
  /** Cycles from dispatch to issue: the wait for operands and for a free unit. */
  issueLatency = MISSING;
  translationLatency = MISSING;
  virtualAddress = NaN;
  physicalAddress = NaN;
  branchTarget = NaN;
  /** Each kind of core has its own codes. */
  dataSource = MISSING;
  /** Linux keeps the thread id here. */
  context = MISSING;
  /** Ticks of the system counter, in halves because they outgrow a double. The low one means nothing on its own. */
  timestampHigh = MISSING;
  timestampLow = NaN;
  /** No packet holds the rest. Whoever hands the record on sets them. */
  cpu = MISSING;
  /** On the recording's clock. */
  time = NaN;
  /** Where a load's data came from: an index into `DATA_SOURCES`. */
  source = MISSING;
  snoop = Snoop.None;

  clear(): void {
    this.pc = NaN as RuntimeAddress;
    this.virtualAddress = this.physicalAddress = this.branchTarget = NaN;
    this.totalLatency = this.issueLatency = this.translationLatency = MISSING;
    this.dataSource = this.context = this.timestampHigh = MISSING;
    this.exceptionLevel = this.events = 0;
    this.operation = Operation.Other;
  }
}
