// Turns one SPE buffer's bytes, which arrive in pieces of any size, into records.
//
// A record is a run of packets in any order, closed by an end or timestamp packet.
// This is a hot loop: it allocates nothing per record.

import type { RuntimeAddress } from "../../support/address";
import { TWO_TO_32 } from "../../support/bits";
import { HALF_FIELD } from "../format";
import {
  extendedPacketOf,
  MAX_PACKET_SIZE,
  operationOf,
  Packet,
  PACKETS,
  packetSizeAt,
  payloadSizeOf,
} from "./packets";
import { SpeRecord } from "./record";

/** Of the packets whose payloads do not vary, with a header of one byte. */
const enum Size {
  Address = 9,
  Timestamp = Address,
  Context = 5,
  Counter = 3,
  Operation = 2,
}
/** The top byte of an address packet holds flags or a tag. */
const enum TopByte {
  Bits = 8,
  Offset = 7,
  ExceptionLevelShift = 5,
}

export class SpeDecoder {
  /** Records that were cut short, or broken by bytes that are no packet. They are left out. */
  brokenRecords = 0;
  /** Well-formed packets of a kind that we do not know. The rest of their records is kept. */
  unknownPackets = 0;

  private readonly record = new SpeRecord();
  private isMidRecord = false;
  /** Set from damage until the next whole record, so that the wreck of one record is counted once. */
  private isRecovering = false;
  /** The start of a packet near the edge of a piece. */
  private readonly partial = new DataView(new ArrayBuffer(MAX_PACKET_SIZE));
  private partialSize = 0;

  constructor(private readonly receiver: { add(record: SpeRecord): void }) {}

  push(bytes: Uint8Array): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let taken = 0;
    while (this.partialSize > 0 && taken < bytes.length) this.pushByte(bytes[taken++]);
    taken = this.readPackets(view, taken, bytes.length - MAX_PACKET_SIZE);
    while (taken < bytes.length) this.pushByte(bytes[taken++]);
  }

  /** Says that the next bytes, if any come, do not follow on from the last. */
  interrupt(): void {
    if (this.isMidRecord || this.partialSize > 0) this.dropRecord();
    this.partialSize = 0;
  }

  private pushByte(byte: number): void {
    this.partial.setUint8(this.partialSize++, byte);
    if (this.partialSize < packetSizeAt(this.partial, 0)) return;
    this.readPackets(this.partial, 0, 1);
    this.partialSize = 0;
  }

  /** Reads the packets that start before `limit`, which must be whole, and returns where they end. */
  private readPackets(view: DataView, start: number, limit: number): number {
    let position = start;
    while ((position = this.readFields(view, position, limit)) < limit) {
      if (PACKETS[view.getUint8(position)] !== (Packet.Timestamp as number)) {
        position = this.readUnusual(view, position);
        continue;
      }
      this.record.timestampLow = view.getUint32(position + 1, true);
      this.record.timestampHigh = view.getUint32(position + 1 + HALF_FIELD, true);
      this.finishRecord();
      position += Size.Timestamp;
    }
    return position;
  }

  /** Stops at a packet that is no plain field. Those are left to the caller, which keeps this loop small. */
  private readFields(view: DataView, start: number, limit: number): number {
    const { record } = this;
    const packets = PACKETS;
    let position = start;
    while (position < limit) {
      const header = view.getUint8(position);
      const payload = position + 1;
      switch (packets[header] as Packet) {
        case Packet.Pc:
          if (!Number.isNaN(record.pc)) return position;
          record.pc = virtualAddressAt(view, payload) as RuntimeAddress;
          record.exceptionLevel =
            (view.getUint8(payload + TopByte.Offset) >> TopByte.ExceptionLevelShift) & 3;
          position += Size.Address;
          break;
        case Packet.BranchTarget:
          record.branchTarget = virtualAddressAt(view, payload);
          position += Size.Address;
          break;
        case Packet.Virtual:
          record.virtualAddress = virtualAddressAt(view, payload);
          position += Size.Address;
          break;
        case Packet.Physical:
          record.physicalAddress = physicalAddressAt(view, payload);
          position += Size.Address;
          break;
        case Packet.Total:
          record.totalLatency = view.getUint16(payload, true);
          position += Size.Counter;
          break;
        case Packet.Issue:
          record.issueLatency = view.getUint16(payload, true);
          position += Size.Counter;
          break;
        case Packet.Translation:
          record.translationLatency = view.getUint16(payload, true);
          position += Size.Counter;
          break;
        case Packet.Events:
          record.events = readWord(view, payload, payloadSizeOf(header));
          position = payload + payloadSizeOf(header);
          break;
        case Packet.DataSource:
          record.dataSource = readWord(view, payload, payloadSizeOf(header));
          position = payload + payloadSizeOf(header);
          break;
        case Packet.Operation:
          record.operation = operationOf(header, view.getUint8(payload));
          position += Size.Operation;
          break;
        case Packet.Context:
          record.context = view.getInt32(payload, true);
          position += Size.Context;
          break;
        case Packet.Padding:
          position++;
          continue;
        default:
          return position;
      }
      this.isMidRecord = true;
    }
    return position;
  }

  /** Returns where to go on. */
  private readUnusual(view: DataView, start: number): number {
    const header = view.getUint8(start);
    let packet: Packet = PACKETS[header];
    if (packet === Packet.Extended) {
      packet = extendedPacketOf(header, view.getUint8(start + 1));
      if (packet !== Packet.Ignored && packet !== Packet.Extended)
        return this.readPackets(view, start + 1, start + 2);
    }
    if (packet === Packet.End) this.finishRecord();
    else if (packet === Packet.Ignored || packet === Packet.Unknown) this.isMidRecord = true;
    else this.dropRecord();
    if (packet === Packet.Unknown) this.unknownPackets++;
    // A second PC means that the last record lost its end. It starts the next.
    return packet === Packet.Pc ? start : start + packetSizeAt(view, start);
  }

  private finishRecord(): void {
    if (Number.isNaN(this.record.pc)) return this.dropRecord();
    this.receiver.add(this.record);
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

/** Bit 55 tells the kernel's half of the address space from the user's. */
function virtualAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TopByte.Bits) >> TopByte.Bits) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

function physicalAddressAt(view: DataView, start: number): number {
  return (
    ((view.getInt32(start + HALF_FIELD, true) << TopByte.Bits) >>> TopByte.Bits) * TWO_TO_32 +
    view.getUint32(start, true)
  );
}

/** The first four bytes, at most, of a little-endian payload. */
function readWord(view: DataView, start: number, size: number): number {
  if (size === 1) return view.getUint8(start);
  return size === 2 ? view.getUint16(start, true) : view.getUint32(start, true);
}
