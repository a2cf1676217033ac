import { int64Of } from "./bits";
import { DamageError } from "./errors";
import { decodeName } from "./rawNames";

const LEB_PAYLOAD = 0x7f;
const LEB_CONTINUES = 0x80;
const LEB_SIGN = 0x40;
/** Seven groups of seven bits are the most that a double adds up exactly. */
const LEB_EXACT_BYTES = 7;
/** Assemblers may pad a number, but not this far. */
const LEB_MAX_BITS = 256;

/**
 * Reads little-endian fields in order. Reading past the end throws a `DamageError`. The usual widths are put together
 * here, since `Buffer`'s methods would check each offset again, and slowly.
 */
export class Cursor {
  constructor(
    readonly bytes: Buffer,
    public position = 0,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  /** Moves past `length` bytes and returns where they start. */
  skip(length: number): number {
    const start = this.position;
    if (!(start >= 0 && length >= 0 && start + length <= this.bytes.length)) {
      throw new DamageError("a field lies outside its section");
    }
    this.position = start + length;
    return start;
  }

  take(length: number): Buffer {
    const start = this.skip(length);
    return this.bytes.subarray(start, start + length);
  }

  /** A new cursor, `distance` bytes before the end. */
  fromEnd(distance: number): Cursor {
    return new Cursor(this.bytes, this.bytes.length - distance);
  }

  u8(): number {
    return this.bytes[this.skip(1)];
  }

  u16(): number {
    const at = this.skip(2);
    return this.bytes[at] | (this.bytes[at + 1] << 8);
  }

  u32(): number {
    return this.i32() >>> 0;
  }

  i32(): number {
    const { bytes } = this;
    const at = this.skip(4);
    return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  }

  /** Signed, for the reason given in `address.ts`. */
  i64(): number {
    return int64Of(this.u32(), this.i32());
  }

  /** A field whose width the file chooses: unsigned up to 6 bytes, or `i64`. */
  word(size: number): number {
    if (size === 1) return this.u8();
    if (size === 2) return this.u16();
    if (size === 4) return this.u32();
    if (size === 8) return this.i64();
    if (size < 1 || size > 6) throw new DamageError(`a field claims to be ${size} bytes wide`);
    return this.bytes.readUIntLE(this.skip(size), size);
  }

  signedWord(size: 1 | 2 | 4): number {
    return this.bytes.readIntLE(this.skip(size), size);
  }

  uleb(): number {
    // Most are one byte. Outside the buffer this test fails, and the long way throws.
    const byte = this.bytes[this.position];
    if (!(byte < LEB_CONTINUES)) return this.leb(false);
    this.position++;
    return byte;
  }

  sleb(): number {
    const byte = this.bytes[this.position];
    if (!(byte < LEB_CONTINUES)) return this.leb(true);
    this.position++;
    return byte < LEB_SIGN ? byte : byte - LEB_CONTINUES;
  }

  /** A string that ends at a NUL. */
  string(): string {
    const start = this.skip(0);
    const end = this.bytes.indexOf(0, start);
    if (end < 0) throw new DamageError("a string has no end");
    this.position = end + 1;
    return decodeName(this.bytes, start, end);
  }

  /** A string padded with NULs to `length` bytes. */
  paddedString(length: number): string {
    const field = this.take(length);
    const end = field.indexOf(0);
    return decodeName(field, 0, end < 0 ? length : end);
  }

  private leb(signed: boolean): number {
    let value = 0;
    let scale = 1;
    for (let length = 1; length <= LEB_EXACT_BYTES; length++) {
      const byte = this.u8();
      value += (byte & LEB_PAYLOAD) * scale;
      scale *= LEB_CONTINUES;
      if (byte < LEB_CONTINUES) return signed && byte & LEB_SIGN ? value - scale : value;
    }
    return this.longLeb(BigInt(value), signed);
  }

  /** The rare rest of a long number, wrapped to a signed 64 bits like every other wide field. */
  private longLeb(value: bigint, signed: boolean): number {
    for (let shift = LEB_EXACT_BYTES * 7; ; shift += 7) {
      const byte = this.u8();
      if (shift > LEB_MAX_BITS) throw new DamageError("a number has no end");
      if (shift < 64) value |= BigInt(byte & LEB_PAYLOAD) << BigInt(shift);
      if (byte < LEB_CONTINUES) return Number(BigInt.asIntN(signed ? Math.min(shift + 7, 64) : 64, value));
    }
  }
}

export function stringAt(table: Buffer, offset: number): string {
  return new Cursor(table, offset).string();
}

/** A name from a string table, cut to `maxBytes`: any number of entries can point into one endless string. */
export function nameAt(table: Buffer, offset: number, maxBytes: number): string {
  const limit = Math.min(table.length, offset + maxBytes);
  let end = offset;
  while (end < limit && table[end] !== 0) end++;
  return table.toString("utf8", offset, end);
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}
