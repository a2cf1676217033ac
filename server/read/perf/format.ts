// Constants of the perf.data format: include/uapi/linux/perf_event.h for the kernel's records, and
// tools/perf/Documentation/perf.data-file-format.txt for the rest.

export const RECORD_HEADER_SIZE = 8;
/** Offsets in a record's header. */
export const RECORD_MISC = 4;
export const RECORD_SIZE = 6;

/** Nearly every field of a sample is this wide. */
export const FIELD_SIZE = 8;
/** From the low half of a field to its high half, and from a process id to its thread id. */
export const HALF_FIELD = 4;

export const enum RecordType {
  Mmap = 1,
  Lost = 2,
  Comm = 3,
  Exit = 4,
  Throttle = 5,
  Unthrottle = 6,
  Fork = 7,
  Sample = 9,
  Mmap2 = 10,
  Aux = 11,
  TraceStart = 12,
  LostSamples = 13,
  Switch = 14,
  SwitchCpuWide = 15,
  Attribute = 64,
  TracingData = 66,
  BuildId = 67,
  FinishedRound = 68,
  IdIndex = 69,
  AuxTraceInfo = 70,
  AuxTrace = 71,
  EventUpdate = 78,
  TimeConversion = 79,
  Feature = 80,
  Compressed = 81,
  Compressed2 = 83,
}

/** Bits of a record's `misc` field. Their meaning depends on the record's type. */
export const Misc = {
  cpuModeMask: 7,
  mmapData: 1 << 13,
  commExec: 1 << 13,
  /** On a fork that perf made up for a process that was already running. */
  forkExec: 1 << 13,
  switchOut: 1 << 13,
  exactIp: 1 << 14,
  mmapBuildId: 1 << 14,
  buildIdSize: 1 << 15,
  /** Samples that the user's own BPF filter dropped. */
  lostToFilter: 1 << 15,
} as const;

export const CpuMode = { kernel: 1, user: 2 } as const;

/** Bits of `sample_type`: the fields that each sample holds. */
export const SampleField = {
  ip: 1 << 0,
  tid: 1 << 1,
  time: 1 << 2,
  addr: 1 << 3,
  read: 1 << 4,
  callChain: 1 << 5,
  id: 1 << 6,
  cpu: 1 << 7,
  period: 1 << 8,
  streamId: 1 << 9,
  raw: 1 << 10,
  branchStack: 1 << 11,
  userRegisters: 1 << 12,
  userStack: 1 << 13,
  weight: 1 << 14,
  dataSource: 1 << 15,
  identifier: 1 << 16,
  transaction: 1 << 17,
  interruptRegisters: 1 << 18,
  weightParts: 1 << 24,
} as const;

/** Bits of `read_format`: the layout of counter values in a sample. */
export const ReadFormat = {
  timeEnabled: 1 << 0,
  timeRunning: 1 << 1,
  id: 1 << 2,
  group: 1 << 3,
  lost: 1 << 4,
} as const;

export const Feature = {
  buildId: 2,
  hostName: 3,
  kernelRelease: 4,
  perfVersion: 5,
  architecture: 6,
  cpuCounts: 7,
  cpuName: 8,
  cpuId: 9,
  memorySize: 10,
  commandLine: 11,
  eventDescriptions: 12,
  branchStack: 15,
  pmuNames: 16,
  groups: 17,
  traceIndex: 18,
  caches: 20,
  directoryFormat: 24,
  compression: 27,
} as const;

/** perf keeps at most this many bytes of a build id. */
export const BUILD_ID_BYTES = 20;
