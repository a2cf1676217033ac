// Writes Arm SPE data again, packet by packet and byte for byte, with no kernel address and no physical address in it.

import { TWO_TO_32 } from "../../../base/bits";
import { getOrCreate } from "../../../base/collections";
import { FIELD_SIZE, HALF_FIELD } from "../format";
import { extendedPacketOf, MAX_PACKET_SIZE, Packet, PACKETS, packetSizeAt } from "../spe/packets";
import { exceptionLevelAt, virtualAddressAt } from "../spe/payloads";
import type { SpeTrace, Stretch } from "../spe/trace";
import { NO_ID } from "../threads";
import type { RecordingOutput } from "./output";
import type { AddressPolicy } from "./samples";

/** The packets that hold no address. Of any other kind that we do not rewrite, only the header stays. */
const PLAIN = new Set([
  ...[Packet.Total, Packet.Issue, Packet.Translation, Packet.Events, Packet.DataSource],
  ...[Packet.Operation, Packet.Context, Packet.Timestamp],
]);
/** A packet does not say which process or time it belongs to. The kernel's latest mappings serve. */
const LATEST = { pid: NO_ID, time: Number.MAX_VALUE };
const TOP_BYTE = 7;

/** One buffer's packet so far, which may have begun in an earlier stretch, and where each of its bytes is to go. */
class BufferState {
  readonly packet = new DataView(new ArrayBuffer(MAX_PACKET_SIZE));
  readonly positions = new Float64Array(MAX_PACKET_SIZE);
  size = 0;
  /** As offsets in the buffer: the next byte, and the end of the stretch without its padding. */
  next = 0;
  end = 0;
}

export class SpeWriter {
  private readonly buffers = new Map<number, BufferState>();
  private current = new BufferState();
  private stretchCount = 0;

  constructor(
    private readonly output: RecordingOutput,
    private readonly trace: SpeTrace,
    private readonly policy: AddressPolicy,
  ) {}

  /** Packets are told apart just as `SpeReader` does it. */
  begin({ buffer, offset, size }: Stretch): void {
    const state = (this.current = getOrCreate(this.buffers, buffer, () => new BufferState()));
    if (offset > state.end || this.trace.cuts.has(state.end)) state.size = 0;
    state.next = offset;
    state.end = offset + size - (this.trace.paddings.get(this.stretchCount++) ?? 0);
  }

  /** Zeros go out first, which are padding. A packet takes their place once all of it is known. */
  push(bytes: Uint8Array): void {
    const { output, current: state } = this;
    const first = output.position;
    output.add(new Uint8Array(bytes.length));
    const count = Math.min(bytes.length, state.end - state.next);
    state.next += count;
    for (let index = 0; index < count; index++) {
      state.positions[state.size] = first + index;
      state.packet.setUint8(state.size++, bytes[index]);
      if (state.size < packetSizeAt(state.packet, 0)) continue;
      const kept = this.clean(state.packet, state.size);
      for (let at = 0; at < kept; at++) output.patch(state.positions[at], state.packet.getUint8(at));
      state.size = 0;
    }
  }

  /** Changes a packet in place, and tells how many of its bytes are to be written. */
  private clean(packet: DataView, size: number): number {
    const first = packet.getUint8(0);
    const isExtended = PACKETS[first] === (Packet.Extended as number);
    const kind: Packet = isExtended ? extendedPacketOf(first, packet.getUint8(1)) : PACKETS[first];
    if (PLAIN.has(kind)) return size;
    if (kind === Packet.Physical) return 0;
    if (kind !== Packet.Pc && kind !== Packet.BranchTarget && kind !== Packet.Virtual)
      return isExtended ? 2 : 1;
    const payload = size - FIELD_SIZE;
    const address = virtualAddressAt(packet, payload);
    const isInKernel = kind !== Packet.Virtual && exceptionLevelAt(packet, payload) > 0;
    if (!isInKernel && this.policy.data(address) === address) return size;
    if (kind !== Packet.Pc) return 0;
    const moved = isInKernel ? this.policy.code(address, true, LATEST) : 0;
    const flags = packet.getUint8(payload + TOP_BYTE);
    packet.setUint32(payload, moved >>> 0, true);
    packet.setUint32(payload + HALF_FIELD, Math.floor(moved / TWO_TO_32), true);
    packet.setUint8(payload + TOP_BYTE, flags);
    return size;
  }
}
