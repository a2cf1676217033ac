// Writes a perf.data file from front to back, in bounded memory: its events, its records, and then its features.

import fs from "node:fs";
import { TWO_TO_32 } from "../../../base/bits";
import { Feature, FIELD_SIZE, HALF_FIELD } from "../format";
import { FEATURE_BITMAP_OFFSET, FILE_HEADER_SIZE, SECTION_SIZE, sizedString, u32, u64s } from "./features";

export interface OutputEvent {
  /** Its `perf_event_attr`. */
  bytes: Buffer;
  ids: number[];
  name: string;
}

const MAGIC = "PERFILE2";
const BUFFER_SIZE = 1 << 20;
/** A record's size has 16 bits. */
export const MAX_RECORD_SIZE = 0xfff8;
const ATTRIBUTE_SIZE_OFFSET = 4;

export class RecordingOutput {
  private readonly buffer = Buffer.alloc(BUFFER_SIZE);
  /** Records are put together here. `at` is where the next byte goes. */
  readonly view = new DataView(this.buffer.buffer, this.buffer.byteOffset, BUFFER_SIZE);
  at = 0;
  private flushed = FILE_HEADER_SIZE;
  private readonly attributes: Buffer[];
  private readonly attributesOffset: number;
  private readonly dataOffset: number;

  constructor(
    private readonly descriptor: number,
    private readonly events: OutputEvent[],
  ) {
    this.attributes = ofOneSize(events.map(({ bytes }) => bytes));
    const idSections = events.map(({ ids }) => this.addSection(idBytes(ids)));
    this.attributesOffset = this.position;
    this.attributes.forEach((bytes, index) => this.add(Buffer.concat([bytes, idSections[index]])));
    this.dataOffset = this.position;
  }

  /** In the file. */
  get position(): number {
    return this.flushed + this.at;
  }

  /** After this, a whole record fits in `view`. */
  makeRoom(): void {
    if (this.at > BUFFER_SIZE - 2 * MAX_RECORD_SIZE) this.flush();
  }

  add(bytes: Uint8Array): void {
    if (this.at + bytes.length > BUFFER_SIZE) this.flush();
    if (bytes.length > BUFFER_SIZE) {
      this.writeAt(this.flushed, bytes);
      this.flushed += bytes.length;
    } else {
      this.buffer.set(bytes, this.at);
      this.at += bytes.length;
    }
  }

  /** These two need `makeRoom` first. */
  addField(value: number): void {
    this.setField(this.at, value);
    this.at += FIELD_SIZE;
  }

  copyFields(from: DataView, start: number, end: number): void {
    for (let offset = start; offset < end; offset += HALF_FIELD, this.at += HALF_FIELD)
      this.view.setInt32(this.at, from.getInt32(offset, true), true);
  }

  setField(at: number, value: number): void {
    this.view.setUint32(at, value >>> 0, true);
    this.view.setInt32(at + HALF_FIELD, Math.floor(value / TWO_TO_32), true);
  }

  /** Changes a byte that was added earlier. */
  patch(position: number, byte: number): void {
    if (position >= this.flushed) this.buffer[position - this.flushed] = byte;
    else this.writeAt(position, Uint8Array.of(byte));
  }

  /** `features` are by number. That of the events is made here. */
  finish(features: Map<number, Buffer>, footer: Buffer | undefined): void {
    const dataSize = this.position - this.dataOffset;
    const all = [...new Map(features).set(Feature.eventDescriptions, this.descriptions())].sort(
      ([a], [b]) => a - b,
    );
    const header = Buffer.alloc(FILE_HEADER_SIZE);
    let offset = this.position + all.length * SECTION_SIZE;
    for (const [feature, { length }] of all) {
      header[FEATURE_BITMAP_OFFSET + (feature >> 3)] |= 1 << (feature & 7);
      this.add(u64s(offset, length));
      offset += length;
    }
    for (const [, bytes] of all) this.add(bytes);
    if (footer) this.add(footer);
    this.flush();
    const entrySize = this.attributes[0].length + SECTION_SIZE;
    const attributesSize = this.dataOffset - this.attributesOffset;
    header.write(MAGIC);
    header.set(
      u64s(FILE_HEADER_SIZE, entrySize, this.attributesOffset, attributesSize, this.dataOffset, dataSize),
      MAGIC.length,
    );
    this.writeAt(0, header);
  }

  private descriptions(): Buffer {
    const { events, attributes } = this;
    const each = events.flatMap(({ ids, name }, index) => [
      attributes[index],
      u32(ids.length),
      sizedString(name),
      idBytes(ids),
    ]);
    return Buffer.concat([u32(events.length), u32(attributes[0].length), ...each]);
  }

  private addSection(bytes: Buffer): Buffer {
    const section = u64s(this.position, bytes.length);
    this.add(bytes);
    return section;
  }

  private flush(): void {
    this.writeAt(this.flushed, this.buffer.subarray(0, this.at));
    this.flushed += this.at;
    this.at = 0;
  }

  private writeAt(position: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;)
      done += fs.writeSync(this.descriptor, bytes, done, bytes.length - done, position + done);
  }
}

function idBytes(ids: number[]): Buffer {
  return Buffer.concat(ids.map((id) => u64s(id)));
}

/** A file has one size for all its attributes, though a pipe need not. */
function ofOneSize(attributes: Buffer[]): Buffer[] {
  const size = Math.max(...attributes.map(({ length }) => length));
  return attributes.map((bytes) => {
    const whole = Buffer.concat([bytes], size);
    whole.writeUInt32LE(size, ATTRIBUTE_SIZE_OFFSET);
    return whole;
  });
}
