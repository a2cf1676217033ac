// Turns the bytes of a 32-bit Arm function into instructions, each stretch in its own mode.

import { advance, type ElfAddress } from "../../base/address";
import { WORD_SIZE } from "../aarch64/set";
import { withDecoder } from "../capstone";
import { decodeCode } from "../disassemble";
import type { Instruction, Stretch } from "../instruction";
import { ENCODINGS, HALFWORD_SIZE, type Mode, PC_LEAD } from "./set";
import { type Body, isComputed, SETUP_LENGTH, tableAfter } from "./tables";
import { type DecodeRange, findStretches, guessMode } from "./unmarked";

const DIRECTIVES: Record<number, string> = { 1: ".byte", 2: ".short", 4: ".word" };

/** `marked` comes from mapping symbols, and `entryMode` from the Thumb bit of the function's address. */
export async function disassembleArm(
  bytes: Buffer,
  start: ElfAddress,
  marked: Stretch[],
  entryMode: Mode | undefined,
): Promise<Instruction[]> {
  const body = { bytes, start, end: advance(start, bytes.length) };
  const decode: DecodeRange = (range, mode) =>
    withDecoder(mode, (decoder) =>
      decodeCode(
        ENCODINGS[mode],
        decoder,
        bytes.subarray(range.start - start, range.end - start),
        range.start,
      ),
    );
  // A mark that contradicts the symbol belongs to an earlier object file, and this one has none.
  const isMarked = marked.at(0)?.start === start && (entryMode === undefined || marked[0].kind === entryMode);
  const stretches = isMarked ? marked : await findStretches(body, entryMode ?? guessMode(body), decode);
  const parts: Instruction[][] = [];
  for (const stretch of stretches)
    parts.push(stretch.kind === "data" ? spellData(body, stretch) : await decode(stretch, stretch.kind));
  const instructions = parts.flat();
  addCases(instructions, body);
  return instructions;
}

/** Data is shown in the widest aligned pieces, as objdump shows it. */
function spellData({ bytes, start, end: bodyEnd }: Body, stretch: Stretch): Instruction[] {
  const pieces: Instruction[] = [];
  const end = Math.min(stretch.end, bodyEnd);
  for (let address = stretch.start; address < end;) {
    const fits = (size: number): boolean => address % size === 0 && address + size <= end;
    const size = [WORD_SIZE, HALFWORD_SIZE].find(fits) ?? 1;
    const operands = ENCODINGS.a32.spellBytes(bytes.subarray(address - start, address - start + size));
    pieces.push({ mnemonic: DIRECTIVES[size], operands, address, size });
    address = advance(address, size);
  }
  return pieces;
}

function addCases(instructions: Instruction[], body: Body): void {
  instructions.forEach((jump, index) => {
    if (!isComputed(jump)) return;
    const recent = instructions.slice(Math.max(0, index + 1 - SETUP_LENGTH), index + 1);
    jump.cases =
      branchesAfter(instructions, index) ?? tableAfter(recent, body, dataEnd(instructions, index))?.cases;
    if (jump.cases && jump.transfer === "return") jump.transfer = "jump";
  });
}

/** `add pc, pc, r0, lsl #2` lands on one of a row of branches. */
function branchesAfter(instructions: Instruction[], index: number): ElfAddress[] | undefined {
  if (!/^pc, pc, \w+, lsl #2$/.test(instructions[index].operands)) return undefined;
  const cases: ElfAddress[] = [];
  for (let next = index + PC_LEAD.a32 / WORD_SIZE; next < instructions.length; next++) {
    // The last case's code may stand in the place of its branch.
    cases.push(instructions[next].address);
    if (instructions[next].mnemonic !== "b") break;
  }
  return cases;
}

/** Where the data after a jump ends. One instruction may come between: padding, or the branch to the default. */
function dataEnd(instructions: Instruction[], jump: number): number {
  const isData = (index: number): boolean =>
    Object.values(DIRECTIVES).includes(instructions.at(index)?.mnemonic ?? "");
  let last = isData(jump + 2) ? jump + 2 : jump;
  while (isData(last + 1)) last++;
  return instructions[last].address + instructions[last].size;
}
