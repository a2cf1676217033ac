// Tells code from data, and A32 from Thumb, in a function whose mapping symbols have been stripped.

import { type AddressRange, advance, type ElfAddress } from "../../base/address";
import { WORD_SIZE } from "../aarch64/set";
import type { Instruction, Stretch } from "../instruction";
import type { Mode } from "./set";
import { type Body, SETUP_LENGTH, tableAfter } from "./tables";

/** Decodes a range afresh. */
export type DecodeRange = (range: AddressRange, mode: Mode) => Promise<Instruction[]>;

/** Decoding starts again after each piece of data, so it does not run far ahead. */
const WINDOW_SIZE = 512;
/** Zeros, or what lld fills gaps with. */
const PADDING = [0, 0xd4d4d4d4];
const DOUBLEWORD_SIZE = 8;
/** The condition field of nearly every A32 instruction: "always". Few Thumb halfwords start so. */
const ALWAYS = 0xe;
const LEAST_A32_SHARE = 0.35;
const BYTES_TO_JUDGE = 256;
/** The register in `[r3]`, `[r3:0x80]` or `r3, {r0, r1}`. */
const PLAIN_BASE = /\[(\w+)(?::\w+)?\]|^(\w+)!?, \{/;

export function guessMode({ bytes, start }: Body): Mode {
  const words = Math.floor(Math.min(bytes.length, BYTES_TO_JUDGE) / WORD_SIZE);
  let unconditional = 0;
  for (let word = 1; word <= words; word++) if (bytes[word * WORD_SIZE - 1] >> 4 === ALWAYS) unconditional++;
  return start % WORD_SIZE === 0 && unconditional > words * LEAST_A32_SHARE ? "a32" : "thumb";
}

/** Data is what the code loads relative to the pc, and the tables that it jumps through. */
export async function findStretches(body: Body, mode: Mode, decode: DecodeRange): Promise<Stretch[]> {
  const isData = new Uint8Array(body.bytes.length);
  const mark = (start: number, end: number): void => {
    if (start > body.start) isData.fill(1, start - body.start, end - body.start);
  };
  const recent: Instruction[] = [];
  for (let address = body.start; address < body.end;) {
    const end = Math.min(address + WINDOW_SIZE, body.end) as ElfAddress;
    for (const instruction of await decode({ start: address, end }, mode)) {
      const offset = address - body.start;
      if (isData.subarray(offset, offset + instruction.size).includes(1)) {
        // What lies before a pool, and is too short for an instruction, is padding.
        mark(address, body.start + isData.indexOf(1, offset));
        const pool = address;
        address = endOfPool(body, isData, address);
        mark(pool, address);
        break;
      }
      // The window may have cut it.
      if (end < body.end && address + WORD_SIZE > end) break;
      if (recent.push(instruction) > SETUP_LENGTH) recent.shift();
      const data = tableAfter(recent, body) ?? literalOf(recent);
      if (data) mark(data.start, data.end);
      address = advance(address, instruction.size);
    }
  }
  return runsOf(isData, body.start, mode);
}

/** Passes over data, and over the words that align it or the next function. */
function endOfPool({ bytes, start }: Body, isData: Uint8Array, from: ElfAddress): ElfAddress {
  const isPadding = (at: number): boolean =>
    (start + at) % WORD_SIZE === 0 &&
    at + WORD_SIZE <= bytes.length &&
    PADDING.includes(bytes.readUInt32LE(at));
  let offset = from - start;
  while (isData[offset] || isPadding(offset)) offset += isData[offset] ? 1 : WORD_SIZE;
  return advance(start, offset);
}

/** What the last instruction loads: through the pc, or through a register that was just set from it. */
function literalOf(recent: Instruction[]): AddressRange | undefined {
  const load = recent[recent.length - 1];
  if (!/^v?ld[rm1]/.test(load.mnemonic)) return undefined;
  const base = PLAIN_BASE.exec(load.operands)?.slice(1).find(Boolean);
  const setter = recent.slice(0, -1).findLast(({ operands }) => operands.startsWith(`${base}, `));
  const start = load.reference ?? (setter?.operands.includes("[") ? undefined : setter?.reference);
  return start === undefined ? undefined : { start, end: advance(start, bytesLoadedBy(load)) };
}

function bytesLoadedBy({ mnemonic, operands }: Instruction): number {
  const doubles = operands.match(/\bd\d+/g)?.length ?? Number(mnemonic.startsWith("ldrd"));
  if (doubles > 0) return doubles * DOUBLEWORD_SIZE;
  return (mnemonic.startsWith("ldm") ? operands.split(",").length - 1 : 1) * WORD_SIZE;
}

function runsOf(isData: Uint8Array, start: ElfAddress, mode: Mode): Stretch[] {
  const stretches: Stretch[] = [];
  for (let offset = 0; offset < isData.length;) {
    const change = isData.indexOf(1 - isData[offset], offset);
    const end = change < 0 ? isData.length : change;
    stretches.push({
      start: advance(start, offset),
      end: advance(start, end),
      kind: isData[offset] ? "data" : mode,
    });
    offset = end;
  }
  return stretches;
}
