// What the header of an SPE packet means.
//
// A packet is a header of one or two bytes and a payload whose size the header gives, so that even unknown packets can
// be stepped over.

import { Operation } from "./record";

const PADDING = 0x00;
const END = 0x01;
const TIMESTAMP = 0x71;
/** Headers below this have no payload. */
const FIRST_WITH_PAYLOAD = 0x40;
export const MAX_PACKET_SIZE = 10;

/** Each kind of header, and the bits that tell it. The other bits hold an index or the payload's size. */
const EXTENDED = 0x20;
const OPERATION = 0x48;
const CONTEXT = 0x64;
const TWO_BIT_INDEX_MASK = 0xfc;
const COUNTER = 0x98;
const ADDRESS = 0xb0;
const THREE_BIT_INDEX_MASK = 0xf8;
const EVENTS = 0x42;
const DATA_SOURCE = 0x43;
const ANY_SIZE_MASK = 0xcf;
const SIZE_SHIFT = 4;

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
  return header < FIRST_WITH_PAYLOAD ? 0 : 1 << ((header >> SIZE_SHIFT) & 3);
}

/** With its header. */
export function packetSizeAt(view: DataView, start: number): number {
  const headerSize = PACKETS[view.getUint8(start)] === (Packet.Extended as number) ? 2 : 1;
  return headerSize + payloadSizeOf(view.getUint8(start + headerSize - 1));
}

function packetOf(header: number): Packet {
  if ((header & TWO_BIT_INDEX_MASK) === EXTENDED) return Packet.Extended;
  if (header < FIRST_WITH_PAYLOAD)
    return header === END ? Packet.End : header === PADDING ? Packet.Padding : Packet.Invalid;
  if ((header & THREE_BIT_INDEX_MASK) === ADDRESS)
    return ADDRESS_PACKETS.at(header - ADDRESS) ?? Packet.Ignored;
  if ((header & THREE_BIT_INDEX_MASK) === COUNTER)
    return COUNTER_PACKETS.at(header - COUNTER) ?? Packet.Ignored;
  if ((header & ANY_SIZE_MASK) === EVENTS) return Packet.Events;
  if ((header & ANY_SIZE_MASK) === DATA_SOURCE) return Packet.DataSource;
  if ((header & TWO_BIT_INDEX_MASK) === OPERATION) return Packet.Operation;
  if ((header & TWO_BIT_INDEX_MASK) === CONTEXT) return Packet.Context;
  return header === TIMESTAMP ? Packet.Timestamp : Packet.Unknown;
}

/** The first byte of a two-byte header holds the high bits of an address's or counter's index. */
export function extendedPacketOf(first: number, second: number): Packet {
  const packet: Packet = PACKETS[second];
  return first !== EXTENDED && packet <= Packet.Translation ? Packet.Ignored : packet;
}

export function operationOf(header: number, subclass: number): Operation {
  const operationClass: OperationClass = header & ~TWO_BIT_INDEX_MASK;
  if (operationClass === OperationClass.LoadOrStore)
    return subclass & IS_STORE ? Operation.Store : Operation.Load;
  return operationClass === OperationClass.Branch ? Operation.Branch : Operation.Other;
}
