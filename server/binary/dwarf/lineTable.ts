// Runs a line program, to learn the file and line of each address.

import type { AddressRange, ElfAddress } from "../../support/address";
import { lastIndexAtMost } from "../../support/collections";
import { Cursor } from "../../support/cursor";
import { IntervalIndex } from "../../support/intervals";
import { ExtendedLineOpcode, LineOpcode } from "./constants";
import type { LineHeader } from "./lineHeader";

/** A run of rows over consecutive addresses, as columns. */
interface Sequence extends AddressRange {
  addresses: number[];
  files: number[];
  lines: number[];
}

const LAST_OPCODE = 255;

export class LineTable {
  private readonly sequences: IntervalIndex<Sequence>;

  constructor(header: LineHeader, isLive: (range: AddressRange) => boolean) {
    const sequences: Sequence[] = [];
    for (const cursor = new Cursor(header.program); cursor.remaining > 0;) {
      const sequence = readSequence(cursor, header);
      if (sequence && sequence.start < sequence.end && isLive(sequence)) sequences.push(sequence);
    }
    // Folded copies of a function share their addresses; the first copy speaks for all.
    this.sequences = new IntervalIndex(sequences.reverse());
  }

  /** Of several rows at one address, the last describes the instruction. */
  at(address: ElfAddress): { file: number; line: number } | undefined {
    const sequence = this.sequences.at(address);
    if (!sequence) return undefined;
    const row = lastIndexAtMost(sequence.addresses, address);
    return { file: sequence.files[row], line: sequence.lines[row] };
  }
}

function readSequence(cursor: Cursor, header: LineHeader): Sequence | undefined {
  const { instructionLength, lineBase, lineRange, opcodeBase, operandCounts } = header;
  const rows = { addresses: [] as number[], files: [] as number[], lines: [] as number[] };
  let [address, file, line] = [0, 1, 1];
  const addRow = (): void => {
    rows.addresses.push(address);
    rows.files.push(file);
    rows.lines.push(line);
  };
  const addressStep = (opcode: number): number =>
    Math.floor((opcode - opcodeBase) / lineRange) * instructionLength;

  while (cursor.remaining > 0) {
    const opcode = cursor.u8();
    if (opcode >= opcodeBase) {
      address += addressStep(opcode);
      line += lineBase + ((opcode - opcodeBase) % lineRange);
      addRow();
    } else if (opcode === LineOpcode.extended) {
      const operation = new Cursor(cursor.take(cursor.uleb()));
      const kind = operation.remaining > 0 ? operation.u8() : undefined;
      if (kind === ExtendedLineOpcode.setAddress) address = operation.word(operation.remaining);
      if (kind === ExtendedLineOpcode.endSequence) {
        return {
          ...rows,
          start: (rows.addresses.at(0) ?? address) as ElfAddress,
          end: address as ElfAddress,
        };
      }
    } else if (opcode === LineOpcode.copy) addRow();
    else if (opcode === LineOpcode.advancePc) address += cursor.uleb() * instructionLength;
    else if (opcode === LineOpcode.advanceLine) line += cursor.sleb();
    else if (opcode === LineOpcode.setFile) file = cursor.uleb();
    else if (opcode === LineOpcode.constAddPc) address += addressStep(LAST_OPCODE);
    else if (opcode === LineOpcode.fixedAdvancePc) address += cursor.u16();
    else for (let operand = 0; operand < operandCounts[opcode - 1]; operand++) cursor.uleb();
  }
  return undefined;
}
