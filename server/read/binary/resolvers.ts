// The symbol of an indirect function (ifunc), such as `memcpy`, names a resolver: code that runs once, and
// picks the implementation that suits the CPU.

import type { ElfAddress } from "../../base/address";
import { unlessDamaged } from "../../base/errors";
import { Machine } from "./elf";
import type { CodeImage } from "./image";
import { adrpTarget } from "./linkage";
import type { Routine } from "./symbols";
import { SymbolType } from "./symbolTable";

/** Resolvers are a few tests long. */
const MAX_RESOLVER_BYTES = 4096;
const X86_MOVE_IMMEDIATE = { mask: 0xf8, value: 0xb8 };
const X86_RIP_RELATIVE = { mask: 0xc7, value: 0x05 };
const [X86_LEA, X86_LOAD] = [0x8d, 0x8b];
/** The top ten bits of a 64-bit `add` of an unshifted constant. */
const A64_ADD = 0b1001000100;
const A64_WORD = 4;

/** The functions whose address a resolver takes. None for any other routine, nor on 32-bit Arm. */
export function implementationsOf(image: CodeImage, routine: Routine): Routine[] {
  if (!routine.symbols.some(({ type }) => type === SymbolType.indirectFunction)) return [];
  if (image.machine !== Machine.aarch64 && image.machine !== Machine.x86_64) return [];
  const end = Math.min(routine.end, routine.start + MAX_RESOLVER_BYTES) as ElfAddress;
  const code = unlessDamaged(
    () => image.bytesAt(routine.start, end),
    () => Buffer.alloc(0),
  );
  const addresses =
    image.machine === Machine.aarch64
      ? aarch64Addresses(code, routine.start)
      : x86Addresses(code, routine.start, image);
  return [...new Set(addresses)].flatMap((address) => {
    const target = image.routineAt(address as ElfAddress);
    return target?.start === address && target !== routine ? [target] : [];
  });
}

/** Any byte could be the opcode, but a false one is most unlikely to aim at the start of a function. */
function* x86Addresses(code: Buffer, start: ElfAddress, image: CodeImage): Generator<number> {
  for (let operand = 1; operand + 4 <= code.length; operand++) {
    const [opcode, last, value] = [code[operand - 2], code[operand - 1], code.readInt32LE(operand)];
    const target = (start + operand + 4 + value) as ElfAddress;
    if ((last & X86_MOVE_IMMEDIATE.mask) === X86_MOVE_IMMEDIATE.value) yield value;
    if ((last & X86_RIP_RELATIVE.mask) !== X86_RIP_RELATIVE.value) continue;
    if (opcode === X86_LEA) yield target;
    if (opcode === X86_LOAD) yield image.slotTarget(target)?.address ?? NaN;
  }
}

/** An address is a page from `adrp`, to which a later `add` puts the rest. */
function* aarch64Addresses(code: Buffer, start: ElfAddress): Generator<number> {
  const pages = new Map<number, number>();
  for (let offset = 0; offset + A64_WORD <= code.length; offset += A64_WORD) {
    const word = code.readUInt32LE(offset);
    const page = adrpTarget(word, start + offset);
    if (page !== undefined) pages.set(word & 31, page);
    if (word >>> 22 === A64_ADD) yield (pages.get((word >>> 5) & 31) ?? NaN) + ((word >>> 10) & 0xfff);
  }
}
