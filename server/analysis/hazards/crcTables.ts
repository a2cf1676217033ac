// Tells a CRC's polynomial from its table.

import type { Polynomial } from "../../api/facts";
import type { Image } from "../../model/functionCode";

/** Their bits are reversed, as the instructions of both architectures have them. */
const POLYNOMIALS = { "CRC-32": 0xedb88320, "CRC-32C": 0x82f63b78 };
const ENTRIES = 256;

/** "unread" where the binary does not hold the table's contents, and "other" for any table of something else. */
export function identifyTable(
  image: Image,
  address: number,
  entryBytes: number,
): Polynomial | "unread" | "other" {
  const bytes = image.read(address, ENTRIES * entryBytes);
  if (bytes.length < ENTRIES * entryBytes || bytes.every((byte) => byte === 0)) return "unread";
  const table = Array.from({ length: ENTRIES }, (_, index) => bytes.readInt32LE(index * entryBytes));
  const names = Object.keys(POLYNOMIALS) as Polynomial[];
  return names.find((name) => isTableOf(table, POLYNOMIALS[name])) ?? "other";
}

/**
 * An entry is its index times a fixed power of x, modulo the polynomial. So the entry of each single bit is one step
 * of the CRC on from that of the bit above, and the rest are XORs of those. That holds for the further tables of
 * slicing too, which differ only in the power.
 */
function isTableOf(table: number[], polynomial: number): boolean {
  const step = (crc: number): number => (crc >>> 1) ^ (crc & 1 ? polynomial : 0);
  return table.every((entry, index) => {
    const lowest = index & -index;
    if (index !== lowest) return entry === (table[lowest] ^ table[index ^ lowest]);
    if (index === 0) return entry === 0;
    return index === ENTRIES / 2 ? entry !== 0 : entry === step(table[index * 2]);
  });
}
