// What the header of an SPE packet means.
//
// A packet is a header of one or two bytes and a payload whose size the header gives, so that even unknown packets can
// be stepped over.

import { Operation } from "./record";

export const MAX_PACKET_SIZE = 10;

/** Each kind of header, and the bits that tell it. The other bits hold an index or the payload's size. */
export const enum Header {
  Padding = 0x00,
  End = 0x01,
  Timestamp = 0x71,
  /** Those below this have no payload. */
  FirstWithPayload = 0x40,

  Extended = 0x20,
  Operation = 0x48,
  Context = 0x64,
  TwoBitIndexMask = 0xfc,

  Total = 0x98,
  Issue,
  Translation,
  Pc = 0xb0,
  BranchTarget,
  Virtual,
  Physical,
  ThreeBitIndexMask = 0xf8,

  Events = 0x42,
  DataSource = 0x43,
  AnySizeMask = 0xcf,
  SizeShift = 4,
}

/** Of the packets whose payloads do not vary, with a header of one byte. */
export const enum Size {
  Address = 9,
  Timestamp = Address,
  Context = 5,
  Counter = 3,
  Operation = 2,
}

const enum OperationClass {
  LoadOrStore = 1,
  Branch = 2,
}
const IS_STORE = 1;

/** "Ignored" is an address or counter whose index we have no use for. */
export const enum Packet {
  Pc,
  BranchTarget,
  Virtual,
  Physical,
  Total,
  Issue,
  Translation,
  Events,
  DataSource,
  Operation,
  Context,
  Timestamp,
  End,
  Padding,
  Extended,
  Ignored,
  Unknown,
  Invalid,
}

const ADDRESS_PACKETS = [Packet.Pc, Packet.BranchTarget, Packet.Virtual, Packet.Physical];
const COUNTER_PACKETS = [Packet.Total, Packet.Issue, Packet.Translation];
/** By header, so that telling a packet takes one load and one jump. */
export const PACKETS = Uint8Array.from({ length: 256 }, (_, header) => packetOf(header));

export function payloadSizeOf(header: number): number {
  return header < Header.FirstWithPayload ? 0 : 1 << ((header >> Header.SizeShift) & 3);
}

/** With its header. */
export function packetSizeAt(view: DataView, start: number): number {
  const headerSize = PACKETS[view.getUint8(start)] === (Packet.Extended as number) ? 2 : 1;
  return headerSize + payloadSizeOf(view.getUint8(start + headerSize - 1));
}

function packetOf(header: number): Packet {
  if ((header & Header.TwoBitIndexMask) === Header.Extended) return Packet.Extended;
  if (header < Header.FirstWithPayload)
    return header === Header.End ? Packet.End : header === Header.Padding ? Packet.Padding : Packet.Invalid;
  if ((header & Header.ThreeBitIndexMask) === Header.Pc)
    return ADDRESS_PACKETS.at(header - Header.Pc) ?? Packet.Ignored;
  if ((header & Header.ThreeBitIndexMask) === Header.Total)
    return COUNTER_PACKETS.at(header - Header.Total) ?? Packet.Ignored;
  if ((header & Header.AnySizeMask) === Header.Events) return Packet.Events;
  if ((header & Header.AnySizeMask) === Header.DataSource) return Packet.DataSource;
  if ((header & Header.TwoBitIndexMask) === Header.Operation) return Packet.Operation;
  if ((header & Header.TwoBitIndexMask) === Header.Context) return Packet.Context;
  return header === Header.Timestamp ? Packet.Timestamp : Packet.Unknown;
}

/** The first byte of a two-byte header holds the high bits of an address's or counter's index. */
export function extendedPacketOf(first: number, second: number): Packet {
  const packet: Packet = PACKETS[second];
  return first !== Header.Extended && packet <= Packet.Translation ? Packet.Ignored : packet;
}

export function operationOf(header: number, subclass: number): Operation {
  const operationClass: OperationClass = header & ~Header.TwoBitIndexMask;
  if (operationClass === OperationClass.LoadOrStore)
    return subclass & IS_STORE ? Operation.Store : Operation.Load;
  return operationClass === OperationClass.Branch ? Operation.Branch : Operation.Other;
}
