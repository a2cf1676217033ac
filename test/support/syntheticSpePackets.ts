// Writes synthetic Arm SPE packets and records.

import { u64 } from "./synthetic";

export const EVENT = {
  retired: 1 << 1,
  l1Access: 1 << 2,
  l1Miss: 1 << 3,
  tlbAccess: 1 << 4,
  tlbMiss: 1 << 5,
  notTaken: 1 << 6,
  mispredict: 1 << 7,
  llcAccess: 1 << 8,
  llcMiss: 1 << 9,
};

const OPERATIONS = { other: [0x48, 0], load: [0x49, 0], store: [0x49, 1], branch: [0x4a, 1] };
const NON_SECURE = 1n << 63n;

interface SyntheticOperation {
  pc: number | bigint;
  level?: number;
  operation?: keyof typeof OPERATIONS;
  events?: number;
  total?: number;
  issue?: number;
  translation?: number;
  virtual?: number | bigint;
  physical?: number;
  target?: number;
  source?: number;
  context?: number;
  timestamp?: number | bigint;
  /** Writes the two-byte form of each address and counter header. */
  extended?: boolean;
  padding?: number;
  /** Pads it to 64 bytes, with each packet where the published records of Arm's cores have it. */
  isFixedSize?: boolean;
  /** More packets, to go before the last. */
  extra?: Buffer;
}

export function packet(header: number[], value: number | bigint) {
  const size = 1 << ((header.at(-1) >> 4) & 3);
  return Buffer.concat([Buffer.from(header), u64(value).subarray(0, size)]);
}

export function speRecord(fields: SyntheticOperation) {
  const { level = 0, events = EVENT.retired } = fields;
  const optional = (header, value) => (value === undefined ? [] : [packet(header, value)]);
  const indexed = (header, value) => optional(fields.extended ? [0x20, header] : [header], value);
  const code = (address) => BigInt.asUintN(56, BigInt(address)) | NON_SECURE | (BigInt(level) << 61n);
  const eventsHeader = events < 0x100 && !fields.isFixedSize ? 0x42 : fields.extended ? 0x72 : 0x52;
  const parts: [offset: number, packets: Buffer[]][] = [
    [0, [...indexed(0xb0, code(fields.pc)), Buffer.alloc(fields.padding ?? 0)]],
    [14, optional([0x64], fields.context)],
    [19, [Buffer.from(OPERATIONS[fields.operation ?? "other"]), packet([eventsHeader], events)]],
    [24, [...indexed(0x99, fields.issue), ...indexed(0x98, fields.total)]],
    [30, indexed(0xb1, fields.target === undefined ? undefined : code(fields.target))],
    [30, [...indexed(0xb2, fields.virtual), ...indexed(0x9a, fields.translation)]],
    [42, indexed(0xb3, fields.physical === undefined ? undefined : BigInt(fields.physical) | NON_SECURE)],
    [51, [...optional([fields.extended ? 0x53 : 0x43], fields.source), fields.extra ?? Buffer.alloc(0)]],
    [55, [fields.timestamp === undefined ? Buffer.of(1) : packet([0x71], fields.timestamp)]],
  ];
  const paddingTo = (offset, before) =>
    Buffer.alloc(fields.isFixedSize ? Math.max(0, offset - before.length) : 0);
  return parts.reduce(
    (before, [offset, packets]) => Buffer.concat([before, paddingTo(offset, before), ...packets]),
    Buffer.alloc(0),
  );
}
