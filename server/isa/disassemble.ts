// Turns the bytes of a function into instructions. Every byte ends up in exactly one of them.

import { type AddressRange, advance, type ElfAddress } from "../base/address";
import { WORD_SIZE } from "./aarch64/set";
import { type Decode, withDecoder } from "./capstone";
import type { Architecture, Encoding, Instruction, Spelling } from "./instruction";
import { INSTRUCTION_SETS } from "./sets";

/** Capstone copies what it is given, so restarting after each unknown word must not hand it everything. */
const WINDOW_SIZE = 4096;
const LONGEST_INSTRUCTION = 15;
/** Capstone leaves out the operands of this x86 trap, which clang's sanitizers and control-flow checks use. */
const CUT_SHORT = "ud1";

/** `data` lists, in order, the parts that are not code. */
export function disassemble(
  architecture: Architecture,
  bytes: Buffer,
  start: ElfAddress,
  data: AddressRange[] = [],
): Promise<Instruction[]> {
  const set = INSTRUCTION_SETS[architecture];
  const slice = (from: number, to: number): Buffer => bytes.subarray(from - start, to - start);
  return withDecoder(architecture, (decode) => {
    const parts: Instruction[][] = [];
    let address = start;
    for (const range of data) {
      parts.push(decodeCode(set, decode, slice(address, range.start), address));
      parts.push(spellData(set, slice(range.start, range.end), range.start));
      address = range.end;
    }
    const rest = decodeCode(set, decode, slice(address, Infinity), address);
    return parts.flat().concat(rest);
  });
}

/** How x86 instructions read in AT&T syntax. `bytes` starts with the first of them. Directives stay as they are. */
export function attSpellings(instructions: Instruction[], bytes: Buffer): Promise<Spelling[]> {
  return withDecoder("x86-64 in AT&T syntax", (decode) =>
    instructions.map((instruction) => {
      const { address, size } = instruction;
      const offset = address - instructions[0].address;
      const isDirective = instruction.mnemonic.startsWith(".");
      const [{ mnemonic, operands } = instruction] = isDirective
        ? []
        : decode(bytes.subarray(offset, offset + size), address);
      return { mnemonic, operands };
    }),
  );
}

export function decodeCode(set: Encoding, decode: Decode, code: Buffer, start: ElfAddress): Instruction[] {
  const instructions: Instruction[] = [];
  for (let offset = 0; offset < code.length;) {
    const decoded = decode(code.subarray(offset, offset + WINDOW_SIZE), start + offset);
    // Nothing after an instruction that was cut short is in step.
    decoded.every((spelling) => {
      const address = advance(start, offset);
      const { mnemonic, operands } = spelling;
      const isCut = mnemonic === CUT_SHORT;
      const size = isCut
        ? set.unknownLength(code.subarray(offset, offset + LONGEST_INSTRUCTION))
        : spelling.size;
      const { transfer, target, reference } = set.flowOf(spelling, advance(address, size), address);
      instructions.push({ address, size, mnemonic, operands, transfer, target, reference });
      offset += size;
      return !isCut;
    });
    if (decoded.length === 0) {
      const rest = code.subarray(offset, offset + LONGEST_INSTRUCTION);
      const unknown = rest.subarray(0, set.unknownLength(rest));
      instructions.push(directive(".inst", set, unknown, advance(start, offset)));
      offset += unknown.length;
    }
  }
  return instructions;
}

function spellData(set: Encoding, data: Buffer, start: ElfAddress): Instruction[] {
  return Array.from({ length: Math.ceil(data.length / WORD_SIZE) }, (_, index) => {
    const offset = index * WORD_SIZE;
    return directive(".word", set, data.subarray(offset, offset + WORD_SIZE), advance(start, offset));
  });
}

function directive(mnemonic: string, set: Encoding, bytes: Buffer, address: ElfAddress): Instruction {
  return { mnemonic, operands: set.spellBytes(bytes), address, size: bytes.length };
}
