// What the header of an SPE packet means.
//
// A packet is a header of one or two bytes and a payload whose size the header gives, so that even unknown packets can
// be stepped over.

import * as Header from "./headers";
import { Operation } from "./record";

export const MAX_PACKET_SIZE = 10;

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

/** The size of a packet, with its header. */
export function packetSizeAt(view: DataView, start: number): number {
  const headerSize = PACKETS[view.getUint8(start)] === (Packet.Extended as number) ? 2 : 1;
  return headerSize + Header.payloadSizeOf(view.getUint8(start + headerSize - 1));
}

function packetOf(header: number): Packet {
  if ((header & Header.TWO_BIT_INDEX_MASK) === Header.EXTENDED) return Packet.Extended;
  if (Header.payloadSizeOf(header) === 0)
    return header === Header.END ? Packet.End : header === Header.PADDING ? Packet.Padding : Packet.Invalid;
  if ((header & Header.THREE_BIT_INDEX_MASK) === Header.PC)
    return ADDRESS_PACKETS.at(header - Header.PC) ?? Packet.Ignored;
  if ((header & Header.THREE_BIT_INDEX_MASK) === Header.TOTAL)
    return COUNTER_PACKETS.at(header - Header.TOTAL) ?? Packet.Ignored;
  if ((header & Header.ANY_SIZE_MASK) === Header.EVENTS) return Packet.Events;
  if ((header & Header.ANY_SIZE_MASK) === Header.DATA_SOURCE) return Packet.DataSource;
  if ((header & Header.TWO_BIT_INDEX_MASK) === Header.OPERATION) return Packet.Operation;
  if ((header & Header.TWO_BIT_INDEX_MASK) === Header.CONTEXT) return Packet.Context;
  return header === Header.TIMESTAMP ? Packet.Timestamp : Packet.Unknown;
}

/** The first byte of a two-byte header holds the high bits of an address's or counter's index. */
export function extendedPacketOf(first: number, second: number): Packet {
  const packet: Packet = PACKETS[second];
  return first !== Header.EXTENDED && packet <= Packet.Translation ? Packet.Ignored : packet;
}

export function operationOf(header: number, subclass: number): Operation {
  const operationClass: OperationClass = header & ~Header.TWO_BIT_INDEX_MASK;
  if (operationClass === OperationClass.LoadOrStore)
    return subclass & IS_STORE ? Operation.Store : Operation.Load;
  return operationClass === OperationClass.Branch ? Operation.Branch : Operation.Other;
}
