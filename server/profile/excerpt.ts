// Cuts a very long function down to the code around its samples, so that the work on it follows its hot part.

import type { ElfAddress } from "../base/address";
import { lastIndexAtMost } from "../base/collections";
import type { Instruction } from "../isa/instruction";

export interface Excerpt {
  /** Each stretch that is left out is one `.skip`, which no table knows, and so may read and write anything. */
  instructions: Instruction[];
  /** Where the code that is left out jumps into the rest. */
  entries: ElfAddress[];
  leftOut: number;
}

export const SKIP = ".skip";
/** Only generated code is longer. */
const LEAST_INSTRUCTIONS = 100_000;
/** This many instructions are kept on each side of a sample. */
const MARGIN = 256;
/** A sampled loop is kept whole up to this length. */
const LONGEST_LOOP = 20_000;

/** Undefined for a function of ordinary length, and where there is nothing to leave out. */
export function excerptOf(code: Instruction[], sampled: ElfAddress[]): Excerpt | undefined {
  if (code.length < LEAST_INSTRUCTIONS || sampled.length === 0) return undefined;
  const addresses = code.map(({ address }) => address);
  const indexOf = (address: ElfAddress): number => lastIndexAtMost(addresses, address);
  const isKept = keptOf(code, sampled.map(indexOf), indexOf);
  const excerpt: Excerpt = { instructions: [], entries: [], leftOut: 0 };
  let skip: Instruction | undefined;
  code.forEach((instruction, index) => {
    const { address, size, target, transfer } = instruction;
    if (isKept[index]) {
      excerpt.instructions.push(instruction);
      skip = undefined;
      return;
    }
    if (!skip) excerpt.instructions.push((skip = { address, size: 0, mnemonic: SKIP, operands: "" }));
    skip.size += size;
    excerpt.leftOut++;
    if (target !== undefined && transfer !== "call" && isKept[indexOf(target)]) excerpt.entries.push(target);
  });
  for (const each of excerpt.instructions) if (each.mnemonic === SKIP) each.operands = String(each.size);
  return excerpt.leftOut > 0 ? excerpt : undefined;
}

function keptOf(
  code: Instruction[],
  sampled: number[],
  indexOf: (address: ElfAddress) => number,
): Uint8Array {
  const sorted = sampled.toSorted((a, b) => a - b);
  const spans = sorted.map((index) => [index, index]);
  code.forEach(({ address, target = address, transfer }, last) => {
    if (target >= address || transfer === "call") return;
    const first = indexOf(target);
    const isSampled = sorted[lastIndexAtMost(sorted, last)] >= first;
    if (first >= 0 && isSampled && last - first < LONGEST_LOOP) spans.push([first, last]);
  });
  const isKept = new Uint8Array(code.length);
  for (const [first, last] of spans) isKept.fill(1, Math.max(0, first - MARGIN), last + MARGIN + 1);
  return isKept;
}
