// Unpacks compressed sections, without letting a small file ask for a great deal of memory.

import { constants, inflateSync } from "node:zlib";
import { decompress as decompressZstd } from "fzstd";
import { Cursor } from "../../base/cursor";
import { causeOf, DamageError } from "../../base/errors";
import { MAX_READ_BYTES } from "../../base/inputFile";

export const Compression = { zlib: 1, zstd: 2 } as const;

/** Debug info shrinks to a third or a tenth. Small sections may do far better. */
const MAX_RATIO = 100;
const ALWAYS_ALLOWED_BYTES = 64 * 2 ** 20;

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_MAX_BLOCK_BYTES = 128 * 1024;
const ZstdFlag = { checksum: 0x04, singleSegment: 0x20 } as const;
const ZstdBlock = { repeated: 1, compressed: 2 } as const;

/** `size` is what the section's header promises. */
export function unpack(method: number, packed: Buffer, size: number): Buffer {
  const limit = Math.min(ALWAYS_ALLOWED_BYTES + packed.length * MAX_RATIO, MAX_READ_BYTES);
  if (size < 0 || size > limit || (method === Compression.zstd && zstdDemand(new Cursor(packed)) > limit))
    throw new DamageError("a compressed section would unpack to more than is plausible, or over 2 GiB");
  try {
    // A single chunk with room to spare is never copied.
    const chunkSize = size + constants.Z_MIN_CHUNK;
    if (method === Compression.zlib) return inflateSync(packed, { chunkSize, maxOutputLength: size + 1 });
    if (method !== Compression.zstd) throw new Error(`unknown method ${method}`);
    const { buffer, byteOffset, length } = decompressZstd(packed);
    return Buffer.from(buffer, byteOffset, length);
  } catch (error) {
    throw new DamageError(`a section does not decompress: ${causeOf(error)}`);
  }
}

/** The most memory that the frames can ask for (RFC 8878). The library has no limit of its own. */
function zstdDemand(frames: Cursor): number {
  let total = 0;
  while (frames.remaining > 0) {
    if (frames.u32() !== ZSTD_MAGIC) throw new DamageError("a section is not in zstd's format");
    const flags = frames.u8();
    const isSingleSegment = (flags & ZstdFlag.singleSegment) !== 0;
    const window = isSingleSegment ? 0 : 2 ** (10 + (frames.u8() >> 3));
    frames.skip([0, 1, 2, 4][flags & 3]); // The dictionary's id.
    const sizeWidth = [Number(isSingleSegment), 2, 4, 8][flags >> 6];
    const declared = sizeWidth > 0 ? frames.word(sizeWidth) : 0;
    total += Math.max(declared < 0 ? Infinity : declared || window, skipBlocks(frames));
    if (flags & ZstdFlag.checksum) frames.skip(4);
  }
  return total;
}

/** Returns the most that a frame's blocks can unpack to. */
function skipBlocks(frames: Cursor): number {
  let total = 0;
  for (let isLast = false; !isLast;) {
    const header = frames.word(3);
    const [type, size] = [(header >> 1) & 3, header >> 3];
    isLast = (header & 1) !== 0;
    frames.skip(type === ZstdBlock.repeated ? 1 : size);
    total += type === ZstdBlock.compressed ? ZSTD_MAX_BLOCK_BYTES : size;
  }
  return total;
}
