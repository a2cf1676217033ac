// Feature sections as bytes: finding them in one file, and making them for another.

import { Cursor } from "../../../base/cursor";
import { unlessDamaged } from "../../../base/errors";
import type { InputFile } from "../../../base/inputFile";
import { FIELD_SIZE } from "../format";
import type { Section } from "../header";

export const FILE_HEADER_SIZE = 104;
export const SECTION_SIZE = 16;
const DATA_SECTION_OFFSET = 40;
export const FEATURE_BITMAP_OFFSET = 72;
const FEATURE_BITS = 256;
/** perf pads each name to a multiple of this. */
const NAME_ALIGNMENT = 64;

/** Empty for a piped or unfinished file, and for one whose end is cut off. */
export function featureSections(file: InputFile): Map<number, Section> {
  return unlessDamaged(
    () => {
      const header = new Cursor(file.read(0, FILE_HEADER_SIZE), FIELD_SIZE);
      const isPiped = header.i64() !== FILE_HEADER_SIZE;
      header.position = DATA_SECTION_OFFSET;
      const [dataOffset, dataSize] = [header.i64(), header.i64()];
      const features = Array.from(
        { length: isPiped || dataSize === 0 ? 0 : FEATURE_BITS },
        (_, bit) => bit,
      ).filter((bit) => header.bytes[FEATURE_BITMAP_OFFSET + (bit >> 3)] & (1 << (bit & 7)));
      const table = new Cursor(file.read(dataOffset + dataSize, features.length * SECTION_SIZE));
      return new Map(features.map((feature) => [feature, { offset: table.i64(), size: table.i64() }]));
    },
    () => new Map<number, Section>(),
  );
}

export function u32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

export function u64s(...values: number[]): Buffer {
  return Buffer.from(BigInt64Array.from(values, (value) => BigInt(value)).buffer);
}

/** With at least one zero after it. */
export function padded(text: string, alignment = NAME_ALIGNMENT): Buffer {
  const bytes = Buffer.alloc((Math.floor(Buffer.byteLength(text) / alignment) + 1) * alignment);
  bytes.write(text);
  return bytes;
}

export function sizedString(text: string): Buffer {
  const bytes = padded(text);
  return Buffer.concat([u32(bytes.length), bytes]);
}
