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

export interface SyntheticOperation {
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
  return Buffer.concat([
    ...indexed(0xb0, code(fields.pc)),
    Buffer.alloc(fields.padding ?? 0),
    ...optional([0x64], fields.context),
    Buffer.from(OPERATIONS[fields.operation ?? "other"]),
    packet([events < 0x100 ? 0x42 : fields.extended ? 0x72 : 0x52], events),
    ...indexed(0x99, fields.issue),
    ...indexed(0x98, fields.total),
    ...indexed(0xb1, fields.target === undefined ? undefined : code(fields.target)),
    ...indexed(0xb2, fields.virtual),
    ...indexed(0x9a, fields.translation),
    ...indexed(0xb3, fields.physical === undefined ? undefined : BigInt(fields.physical) | NON_SECURE),
    ...optional([fields.extended ? 0x53 : 0x43], fields.source),
    fields.extra ?? Buffer.alloc(0),
    fields.timestamp === undefined ? Buffer.of(1) : packet([0x71], fields.timestamp),
  ]);
}
