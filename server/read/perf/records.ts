// Streams the records of a recording in bounded memory. Callers never see chunks or compression.

import { Decompress } from "fzstd";
import { Cursor } from "../../base/cursor";
import { causeOf, DamageError, UserError } from "../../base/errors";
import type { InputFile } from "../../base/inputFile";
import { CHUNK_SPACE, readChunks } from "./chunks";
import type { Flaw } from "./damage";
import { RECORD_HEADER_SIZE, RECORD_SIZE, RecordType } from "./format";
import type { Section } from "./header";
import type { RecordCheck } from "./recordCheck";

/** Gets each record but the samples, in file order. The view is only valid during the call. */
export type RecordVisitor = (view: DataView, offset: number, type: RecordType, size: number) => void;

/** Gets the trace data that follows an AUXTRACE record, in pieces that are only valid during the call. */
export type TraceVisitor = (bytes: Uint8Array) => void;

/** Gets the whole samples from `start` on, and returns where they end. */
export type SampleVisitor = (view: DataView, start: number, end: number) => number;

export interface Visitors {
  visit: RecordVisitor;
  visitSamples?: SampleVisitor;
  visitTrace?: TraceVisitor;
  /** Hears of each record that `visit` does not get. */
  visitFlawed?: (flaw: Flaw, size: number) => void;
  /** Room for `CHUNK_SPACE` bytes to read the file into, if that spares a visitor a copy. */
  buffer?: Buffer;
}

/** Where the records lie. Every pass applies the same check, so all of them see the same records. */
export interface DataSection extends Section {
  check: RecordCheck;
}

/** Damage that ends the stream early. */
export interface Break {
  cause: string;
  /** How much of the data comes before it. */
  fraction: number;
  /** The data ends within a record. */
  isAtEnd: boolean;
}

/** How often progress is told. */
const PROGRESS_SECONDS = 0.01;
/** Enough for perf's highest level on a short run, and for the others on any. */
const FREE_WINDOW_BYTES = 2 ** 33;
const WINDOW_BYTES_PER_BYTE = 2 ** 13;

/** Visits every record. If damage ends the stream early, returns what the damage was. */
export async function scanRecords(
  file: InputFile,
  data: DataSection,
  visitors: Visitors,
  onProgress: (fractionDone: number) => void,
): Promise<Break | undefined> {
  const unpacked = new RecordSplitter(visitors, data.check);
  const splitter = new RecordSplitter(visitors, data.check, decompressInto(unpacked));
  const breakBy = (cause: string, isAtEnd = false): Break => ({
    cause,
    isAtEnd,
    fraction: splitter.passed / data.size,
  });
  let [done, nextReport] = [0, 0];
  const take = (chunk: Buffer): number => {
    splitter.push(chunk);
    const skipped = splitter.skipUnwanted(data.size - done - chunk.length);
    done += chunk.length + skipped;
    if (process.uptime() < nextReport) return skipped;
    onProgress(done / data.size);
    nextReport = process.uptime() + PROGRESS_SECONDS;
    return skipped;
  };
  try {
    await readChunks(
      file,
      data,
      visitors.buffer ?? Buffer.allocUnsafe(Math.min(CHUNK_SPACE, 2 * data.size)),
      take,
    );
  } catch (error) {
    if (error instanceof DamageError) return breakBy(error.message);
    throw error;
  }
  return splitter.isMidRecord || unpacked.isMidRecord
    ? breakBy("the last record is cut short", true)
    : undefined;
}

/** A cursor on what follows a record's header. For the rare records; samples are read in place. */
export function recordBody(view: DataView, offset: number, size: number): Cursor {
  return new Cursor(Buffer.from(view.buffer, view.byteOffset + offset, size), RECORD_HEADER_SIZE);
}

/** perf writes one endless zstd stream across its compressed records, and records may straddle them. */
function decompressInto(splitter: RecordSplitter): (compressed: Buffer) => void {
  let allowance = FREE_WINDOW_BYTES;
  const stream = new Decompress((block) => {
    // The decompressor moves its whole window for each block, and a frame may ask for one of 2 GiB.
    allowance +=
      block.length * WINDOW_BYTES_PER_BYTE - ((stream as unknown as { s?: { e: number } }).s?.e ?? 0);
    if (allowance < 0)
      throw new DamageError("its zstd window is too large to read; it takes a lower level of perf record -z");
    splitter.push(block);
  });
  return (compressed) => {
    try {
      // The decompressor keeps its input, and our buffers are reused.
      stream.push(Uint8Array.from(compressed));
    } catch (error) {
      throw error instanceof DamageError || error instanceof UserError
        ? error
        : new DamageError(`zstd: ${causeOf(error)}`);
    }
  };
}

/** Cuts a stream of bytes, which arrives in pieces of any size, into records. */
class RecordSplitter {
  /** The bytes up to the last record that was reached. */
  passed = 0;
  private partial: Buffer = Buffer.alloc(0);
  /** Bytes still to pass over: trace data follows its record without being counted in the record's size. */
  private toSkip = 0;
  private isInTrace = false;

  constructor(
    private readonly visitors: Visitors,
    private readonly check: RecordCheck,
    private readonly decompress?: (compressed: Buffer) => void,
  ) {}

  get isMidRecord(): boolean {
    return this.partial.length > 0 || this.toSkip > 0;
  }

  /** Passes over what is left of a payload that nobody wants, or `most` bytes of it. Returns how many that is. */
  skipUnwanted(most: number): number {
    const size = this.isInTrace && this.visitors.visitTrace ? 0 : Math.min(this.toSkip, most);
    this.toSkip -= size;
    this.passed += size;
    return size;
  }

  push(bytes: Uint8Array): void {
    const rest = bytes.subarray(this.completePartial(bytes));
    if (this.partial.length === 0) this.partial = Buffer.from(rest.subarray(this.split(rest)));
  }

  /** Finishes the record that the last piece ended in, and returns how many bytes that took. */
  private completePartial(bytes: Uint8Array): number {
    let taken = 0;
    while (this.partial.length > 0 && taken < bytes.length) {
      const hasHeader = this.partial.length >= RECORD_HEADER_SIZE;
      const wanted = hasHeader ? this.partial.readUInt16LE(RECORD_SIZE) : RECORD_HEADER_SIZE;
      const more = bytes.subarray(taken, taken + wanted - this.partial.length);
      taken += more.length;
      const joined = Buffer.concat([this.partial, more]);
      this.partial = joined.subarray(this.split(joined));
    }
    return taken;
  }

  /** Visits the whole records in `bytes`, and returns where they end. */
  private split(bytes: Uint8Array): number {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const { visit, visitSamples = skipSamples, visitFlawed } = this.visitors;
    const [before, end] = [this.passed, bytes.length];
    let offset = this.passPayload(bytes, 0, this.toSkip);
    for (;;) {
      offset = visitSamples(view, offset, end);
      this.passed = before + Math.min(offset, end);
      if (offset + RECORD_HEADER_SIZE > end) break;
      const size = view.getUint16(offset + RECORD_SIZE, true);
      if (size < RECORD_HEADER_SIZE) throw new DamageError(`a record claims to be ${size} bytes long`);
      if (offset + size > end) break;
      const type: RecordType = view.getUint32(offset, true);
      const flaw = this.check.flawOf(view, offset, type, size);
      if (flaw) {
        visitFlawed?.(flaw, size);
        offset += size;
        continue;
      }
      visit(view, offset, type, size);
      this.isInTrace = type === RecordType.AuxTrace;
      offset = this.passPayload(bytes, offset + size, this.readPayload(view, offset, type, size));
    }
    this.toSkip = Math.max(0, offset - end);
    return Math.min(offset, end);
  }

  /** Hands on what `bytes` hold of a payload, and returns where it ends, which may be past them. */
  private passPayload(bytes: Uint8Array, start: number, size: number): number {
    if (this.isInTrace && size > 0) this.visitors.visitTrace?.(bytes.subarray(start, start + size));
    return start + size;
  }

  /** Handles records that carry other data, and returns how many bytes follow the record itself. */
  private readPayload(view: DataView, offset: number, type: RecordType, size: number): number {
    switch (type) {
      case RecordType.TracingData:
        return recordBody(view, offset, size).u32();
      case RecordType.AuxTrace: {
        const traceSize = recordBody(view, offset, size).i64();
        if (traceSize < 0) throw new DamageError("a trace has a negative size");
        return traceSize;
      }
      case RecordType.Compressed:
      case RecordType.Compressed2: {
        if (!this.decompress) throw new DamageError("compressed records are nested");
        const body = recordBody(view, offset, size);
        this.decompress(body.take(type === RecordType.Compressed2 ? body.i64() : body.remaining));
        return 0;
      }
      default:
        return 0;
    }
  }
}

/** It stands alone, so that the engine compiles it once and for good. */
function skipSamples(view: DataView, start: number, end: number): number {
  let offset = start;
  for (let size; (size = sampleSizeAt(view, offset, end)) > 0;) offset += size;
  return offset;
}

/** 0 unless a whole sample is there. */
export function sampleSizeAt(view: DataView, offset: number, end: number): number {
  if (offset + RECORD_HEADER_SIZE > end || view.getInt32(offset, true) !== (RecordType.Sample as number))
    return 0;
  const size = view.getUint16(offset + RECORD_SIZE, true);
  return size >= RECORD_HEADER_SIZE && offset + size <= end ? size : 0;
}
