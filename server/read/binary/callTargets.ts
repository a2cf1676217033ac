// Tells a helper function from a loop's label in assembly that marks neither: only a function is called.

import type { ElfAddress } from "../../base/address";
import { sumBy } from "../../base/collections";
import { DamageError } from "../../base/errors";
import { armCalls } from "./armLayout";
import { type ElfFile, Machine } from "./elf";

const X86_CALL = 0xe8;
const X86_CALL_SIZE = 5;
const A64_WORD = 4;
/** The top six bits of `bl`. The rest is a signed distance in words. */
const A64_BL = 0b100101;

const SCANNERS: Partial<Record<number, typeof x86Calls>> = {
  [Machine.aarch64]: aarch64Calls,
  [Machine.arm]: function* (code, start) {
    for (const target of armCalls(code, start)) yield target - (target % 2);
  },
};

/** The members of `candidates` that a direct call in their section goes to. */
export function findCallTargets(elf: ElfFile, candidates: Set<number>): Set<number> {
  const targets = new Set<number>();
  const sections = new Set([...candidates].flatMap((address) => elf.codeSectionAt(address) ?? []));
  if (sumBy(sections, ({ size }) => size) > elf.file.size) throw new DamageError("its sections overlap");
  for (const section of sections) {
    const scan = SCANNERS[elf.machine] ?? x86Calls;
    for (const target of scan(elf.contentsOf(section), section.start))
      if (candidates.has(target)) targets.add(target);
  }
  return targets;
}

/** Any byte could be the opcode, but a false one is most unlikely to aim at a symbol. */
function* x86Calls(code: Buffer, start: ElfAddress): Generator<number> {
  for (
    let at = code.indexOf(X86_CALL);
    at >= 0 && at + X86_CALL_SIZE <= code.length;
    at = code.indexOf(X86_CALL, at + 1)
  ) {
    yield start + at + X86_CALL_SIZE + code.readInt32LE(at + 1);
  }
}

function* aarch64Calls(code: Buffer, start: ElfAddress): Generator<number> {
  for (let at = 0; at + A64_WORD <= code.length; at += A64_WORD) {
    const word = code.readInt32LE(at);
    if (word >>> 26 === A64_BL) yield start + at + ((word << 6) >> 6) * A64_WORD;
  }
}
