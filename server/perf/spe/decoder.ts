// Turns one SPE buffer's bytes, which arrive in pieces of any size, into records.
//
// A record is a run of packets in any order, closed by an end or timestamp packet. A packet is a header of one
// or two bytes and a payload whose size the header gives, so that even unknown packets can be stepped over.
// This is a hot loop: it allocates nothing per record.

import type { RuntimeAddress } from "../../support/address";
import { TWO_TO_32 } from "../../support/bits";
import { HALF_FIELD } from "../format";
import { Operation, SpeRecord } from "./record";

const PADDING = 0x00;
const END = 0x01;
const TIMESTAMP = 0x71;
/** Headers below this have no payload. */
const FIRST_WITH_PAYLOAD = 0x40;
const MAX_PACKET_SIZE = 10;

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

const OperationClass = { loadOrStore: 1, branch: 2 } as const;
const IS_STORE = 1;
/** The top byte of an address packet holds flags or a tag. */
const TOP_BYTE_BITS = 8;
const TOP_BYTE = 7;
const EXCEPTION_LEVEL_SHIFT = 5;

/** "Ignored" is an address or counter whose index we have no use for. */
const enum Packet {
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
const PACKETS = Uint8Array.from({ length: 256 }, (_, header) => packetOf(header));

export class SpeDecoder {
  /** Records that were cut short, or broken by bytes that are no packet. They are left out. */
  brokenRecords = 0;
  /** Well-formed packets of a kind that we do not know. The rest of their records is kept. */
  unknownPackets = 0;

  private readonly record = new SpeRecord();
  private isMidRecord = false;
  /** Set from damage until the next whole record, so that the wreck of one record is counted once. */
  private isRecovering = false;
  /** The start of the packet that the last piece ended in. */
  private readonly partial = new Uint8Array(MAX_PACKET_SIZE);
  private partialSize = 0;

  constructor(private readonly onRecord: (record: SpeRecord) => void) {}

  push(bytes: Uint8Array): void {
    let taken = 0;
    while (this.partialSize > 0 && taken < bytes.length) {
      this.partial[this.partialSize++] = bytes[taken++];
      if (this.readPackets(this.partial, 0, this.partialSize) > 0) this.partialSize = 0;
    }
    if (this.partialSize > 0) return;
    const rest = bytes.subarray(this.readPackets(bytes, taken, bytes.length));
    this.partial.set(rest);
    this.partialSize = rest.length;
  }

  /** Says that the next bytes, if any come, do not follow on from the last. */
  interrupt(): void {
    if (this.isMidRecord || this.partialSize > 0) this.dropRecord();
    this.partialSize = 0;
  }

  /** Reads the whole packets in a span, and returns where they end. */
  private readPackets(bytes: Uint8Array, start: number, end: number): number {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const { record } = this;
    const packets = PACKETS;
    let position = start;
    while (position < end) {
      let header = bytes[position];
      let packet: Packet = packets[header];
      let payload = position + 1;
      if (packet === Packet.Extended) {
        if (payload === end) break;
        packet = extendedPacketOf(header, bytes[payload]);
        header = bytes[payload++];
      }
      const size = header < FIRST_WITH_PAYLOAD ? 0 : 1 << ((header >> SIZE_SHIFT) & 3);
      if (payload + size > end) break;
      position = payload + size;
      switch (packet) {
        case Packet.Pc:
          // A second PC means that the last record lost its end.
          if (!Number.isNaN(record.pc)) this.dropRecord();
          record.pc = virtualAddressAt(view, payload) as RuntimeAddress;
          record.exceptionLevel = (bytes[payload + TOP_BYTE] >> EXCEPTION_LEVEL_SHIFT) & 3;
          break;
        case Packet.BranchTarget:
          record.branchTarget = virtualAddressAt(view, payload);
          break;
        case Packet.Virtual:
          record.virtualAddress = virtualAddressAt(view, payload);
          break;
        case Packet.Physical:
          record.physicalAddress = physicalAddressAt(view, payload);
          break;
        case Packet.Total:
          record.totalLatency = view.getUint16(payload, true);
          break;
        case Packet.Issue:
          record.issueLatency = view.getUint16(payload, true);
          break;
        case Packet.Translation:
          record.translationLatency = view.getUint16(payload, true);
          break;
        case Packet.Events:
          record.events = readWord(view, payload, size);
          break;
        case Packet.DataSource:
          record.dataSource = readWord(view, payload, size);
          break;
        case Packet.Operation:
          record.operation = operationOf(header, bytes[payload]);
          break;
        case Packet.Context:
          record.context = view.getInt32(payload, true);
          break;
        case Packet.Timestamp:
          record.timestampLow = view.getUint32(payload, true);
          record.timestampHigh = view.getUint32(payload + HALF_FIELD, true);
          this.finishRecord();
          continue;
        case Packet.End:
          this.finishRecord();
          continue;
        case Packet.Padding:
          continue;
        case Packet.Ignored:
          break;
        case Packet.Unknown:
          this.unknownPackets++;
          break;
        default:
          this.dropRecord();
          continue;
      }
      this.isMidRecord = true;
    }
    return position;
  }

  private finishRecord(): void {
    if (Number.isNaN(this.record.pc)) return this.dropRecord();
    this.onRecord(this.record);
    this.record.clear();
    this.isMidRecord = this.isRecovering = false;
  }

  private dropRecord(): void {
    if (!this.isRecovering || !Number.isNaN(this.record.pc)) this.brokenRecords++;
    this.record.clear();
    this.isMidRecord = false;
    this.isRecovering = true;
  }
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
function extendedPacketOf(first: number, second: number): Packet {
  const packet: Packet = PACKETS[second];
  return first !== EXTENDED && packet <= Packet.Translation ? Packet.Ignored : packet;
}

/** Bit 55 tells the kernel's half of the address space from the user's. */
function virtualAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TOP_BYTE_BITS) >> TOP_BYTE_BITS) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

function physicalAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TOP_BYTE_BITS) >>> TOP_BYTE_BITS) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

/** The first four bytes, at most, of a little-endian payload. */
function readWord(view: DataView, start: number, size: number): number {
  if (size === 1) return view.getUint8(start);
  return size === 2 ? view.getUint16(start, true) : view.getUint32(start, true);
}

function operationOf(header: number, subclass: number): Operation {
  const operationClass = header & ~TWO_BIT_INDEX_MASK;
  if (operationClass === OperationClass.loadOrStore)
    return subclass & IS_STORE ? Operation.Store : Operation.Load;
  return operationClass === OperationClass.branch ? Operation.Branch : Operation.Other;
}
