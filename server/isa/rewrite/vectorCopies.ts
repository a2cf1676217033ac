// Writes vector loads and stores that cover a stretch of memory.

import { isPairOffset, isScaledOffset, isUnscaledOffset } from "../aarch64/immediates";
import type { Register } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { isAvx } from "../kinds";
import { addOffset } from "./armConstants";
import { spellNumber } from "./spell";

export const WORD_BYTES = 8;
export const VECTOR_BYTES = 16;
const PAIR_BYTES = 2 * VECTOR_BYTES;

/** Where one side of a copy starts, and what must be added to its base by the end. */
export interface Side {
  base: Register;
  index?: Register;
  scale: number;
  offset: number;
  step: number;
}

/** What one instruction moves. */
export interface Piece {
  /** Its offset from the start of the stretch. */
  at: number;
  bytes: number;
  registers: Register[];
}

interface Speller {
  /** The most that one instruction moves. */
  widest: number;
  clear(register: Register): string;
  /** A line for each piece, and what goes before and after them all. Undefined if they cannot be encoded. */
  side(direction: "load" | "store", side: Side, pieces: Piece[], scratch?: Register): Lines | undefined;
}

export interface Lines {
  before: string[];
  accesses: string[];
  after: string[];
}

/** `code` is the whole function, since mixing SSE with AVX is slow on some cores. */
export function spellerFor(architecture: Architecture, code: Decoded[]): Speller {
  return architecture === "aarch64" ? ARM : x86Speller(code.some(({ instruction }) => isAvx(instruction)));
}

const ARM: Speller = {
  widest: PAIR_BYTES,
  clear: (register) => `movi ${register}.2d, #0`,
  side(direction, { base, index, offset, step }, pieces, scratch) {
    if (index) return undefined;
    const stem = direction === "load" ? "ld" : "st";
    const last = pieces[pieces.length - 1];
    if (offset === 0 && step === last.at + last.bytes)
      return {
        before: [],
        accesses: pieces.map((piece) => `${armData(stem, piece)}, [${base}], #${spellNumber(piece.bytes)}`),
        after: [],
      };
    // The stack pointer must not be left above what is in use.
    const [before, after] = [Math.min(step, 0), Math.max(step, 0)].map((amount) =>
      addOffset(base, base, amount),
    );
    const start = offset - Math.min(step, 0);
    const direct = armAccesses(stem, pieces, base, start);
    if (direct) return { before, accesses: direct, after };
    const indirect = scratch && start !== 0 ? armAccesses(stem, pieces, scratch, 0) : undefined;
    return (
      indirect && {
        before: [...before, ...addOffset(scratch ?? base, base, start)],
        accesses: indirect,
        after,
      }
    );
  },
};

function armAccesses(stem: string, pieces: Piece[], base: Register, start: number): string[] | undefined {
  const lines = pieces.flatMap((piece) => {
    const offset = start + piece.at;
    const unit = Math.min(piece.bytes, VECTOR_BYTES);
    const address = offset === 0 ? `[${base}]` : `[${base}, #${spellNumber(offset)}]`;
    if (piece.bytes === PAIR_BYTES ? isPairOffset(offset, unit) : isScaledOffset(offset, unit))
      return `${armData(stem, piece)}, ${address}`;
    return piece.bytes !== PAIR_BYTES && isUnscaledOffset(offset)
      ? `${armData(`${stem}u`, piece)}, ${address}`
      : [];
  });
  return lines.length === pieces.length ? lines : undefined;
}

function armData(stem: string, { bytes, registers }: Piece): string {
  const names = registers.map((register) => register.replace("v", bytes === WORD_BYTES ? "d" : "q"));
  return `${stem}${bytes === PAIR_BYTES ? "p" : "r"} ${names.join(", ")}`;
}

function x86Speller(hasAvx: boolean): Speller {
  const nameOf = (register: Register): string => register.replace("v", "xmm");
  return {
    widest: VECTOR_BYTES,
    clear: (register) =>
      `${hasAvx ? "vpxor" : "pxor"} ${Array<string>(hasAvx ? 3 : 2)
        .fill(nameOf(register))
        .join(", ")}`,
    side(direction, { base, index, scale, offset }, pieces) {
      const accesses = pieces.map(({ at, bytes, registers }) => {
        const [mnemonic, size] = bytes === WORD_BYTES ? ["movq", "qword"] : ["movups", "xmmword"];
        const terms = [
          base,
          ...(index ? [scale === 1 ? index : `${index}*${scale}`] : []),
          ...(offset + at === 0 ? [] : [spellNumber(offset + at)]),
        ];
        const operands = [nameOf(registers[0]), `${size} ptr [${terms.join(" + ").replace("+ -", "- ")}]`];
        return `${hasAvx ? "v" : ""}${mnemonic} ${(direction === "load" ? operands : operands.reverse()).join(", ")}`;
      });
      return { before: [], accesses, after: [] };
    },
  };
}
