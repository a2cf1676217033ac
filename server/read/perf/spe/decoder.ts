// Turns one SPE buffer's bytes, which arrive in pieces of any size, into records.
//
// A record is a run of packets in any order, closed by an end or timestamp packet.
// This is a hot loop: it allocates nothing per record.

import type { RuntimeAddress } from "../../../base/address";
import { HALF_FIELD } from "../format";
import { payloadSizeOf } from "./headers";
import { extendedPacketOf, MAX_PACKET_SIZE, operationOf, Packet, PACKETS, packetSizeAt } from "./packets";
import { exceptionLevelAt, physicalAddressAt, virtualAddressAt, wordAt } from "./payloads";
import { SpeRecord } from "./record";
import { readUsualRecord, USUAL_REACH } from "./usualRecord";

interface Receiver {
  add(record: SpeRecord): void;
  /** Takes as many whole records as it can without `add`, of those that start before `limit`. Returns where they end. */
  takeRun?(view: DataView, start: number, limit: number): number;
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

  constructor(private readonly receiver: Receiver) {}

  push(bytes: Uint8Array): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let taken = 0;
    while (this.partialSize > 0 && taken < bytes.length) this.pushByte(bytes[taken++]);
    while (taken < bytes.length - MAX_PACKET_SIZE) {
      if (!this.isMidRecord) taken = this.readUsualRecords(view, taken, bytes.length - USUAL_REACH);
      taken = this.readPacket(view, taken);
    }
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
    this.readPacket(this.partial, 0);
    this.partialSize = 0;
  }

  /** Returns where the first other record starts, or the first at or past `limit`. */
  private readUsualRecords(view: DataView, start: number, limit: number): number {
    const { record, receiver } = this;
    let position = start;
    for (;;) {
      position = receiver.takeRun?.(view, position, limit) ?? position;
      const end = position < limit ? readUsualRecord(view, position, record) : 0;
      if (end === 0) break;
      receiver.add(record);
      position = end;
    }
    record.clear();
    if (position > start) this.isRecovering = false;
    return position;
  }

  /** The packet must be whole. Returns where to go on. */
  private readPacket(view: DataView, start: number): number {
    let position = start;
    let packet: Packet = PACKETS[view.getUint8(start)];
    if (packet === Packet.Extended)
      packet = extendedPacketOf(view.getUint8(start), view.getUint8(++position));
    const header = view.getUint8(position);
    this.takePacket(packet, header, view, position + 1);
    return position + 1 + payloadSizeOf(header);
  }

  private takePacket(packet: Packet, header: number, view: DataView, payload: number): void {
    const { record } = this;
    switch (packet) {
      case Packet.Pc:
        // A second PC means that the last record lost its end. It starts the next.
        if (!Number.isNaN(record.pc)) this.dropRecord();
        record.pc = virtualAddressAt(view, payload) as RuntimeAddress;
        record.exceptionLevel = exceptionLevelAt(view, payload);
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
        record.events = wordAt(view, payload, payloadSizeOf(header));
        break;
      case Packet.DataSource:
        record.dataSource = wordAt(view, payload, payloadSizeOf(header));
        break;
      case Packet.Operation:
        record.operation = operationOf(header, view.getUint8(payload));
        break;
      case Packet.Context:
        record.context = view.getInt32(payload, true);
        break;
      case Packet.Unknown:
        this.unknownPackets++;
        break;
      case Packet.Ignored:
        break;
      case Packet.Timestamp:
        record.timestampLow = view.getUint32(payload, true);
        record.timestampHigh = view.getUint32(payload + HALF_FIELD, true);
        return this.finishRecord();
      case Packet.End:
        return this.finishRecord();
      case Packet.Padding:
        return;
      case Packet.Extended:
      case Packet.Invalid:
        return this.dropRecord();
    }
    this.isMidRecord = true;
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
