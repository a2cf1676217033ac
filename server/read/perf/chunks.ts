// Reads a long stretch of a file in chunks. The kernel takes about as long to copy one as we do to parse it, so the
// next is read meanwhile, on another thread.

import type { InputFile } from "../../base/inputFile";

/** Room for two chunks: one is parsed while the other is read. */
export const CHUNK_SPACE = 2 << 20;
/** What follows a skipped trace is mostly a few records, and then the next trace. */
const SIZE_AFTER_SKIP = 1 << 14;

/** `take` gets each chunk, which is only valid during the call, and returns how many bytes to skip after it. */
export async function readChunks(
  file: InputFile,
  { offset, size }: { offset: number; size: number },
  space: Buffer,
  take: (chunk: Buffer) => number,
): Promise<void> {
  const end = offset + size;
  const chunkSize = space.length >> 1;
  let half = 0;
  const read = (from: number, most: number): Promise<Buffer> => {
    const start = (half ^= 1) * chunkSize;
    return file.readInto(space.subarray(start, start + Math.min(most, chunkSize, end - from)), from);
  };
  let ahead: Promise<Buffer> | undefined;
  try {
    for (let position = offset, skipped = 0; position < end; position += skipped) {
      let chunk;
      if (skipped > 0) {
        // What was read ahead is of no use, but its half of the space is taken until that read ends.
        await ahead;
        ahead = undefined;
        chunk = await read(position, SIZE_AFTER_SKIP);
      } else {
        chunk = await (ahead ?? read(position, chunkSize));
        ahead = read(position + chunk.length, chunkSize);
      }
      if (chunk.length === 0) break;
      position += chunk.length;
      skipped = take(chunk);
    }
  } finally {
    // The caller may close the file.
    await ahead;
  }
}
