// Runs a line program, to learn the file and line of each address.

import type { AddressRange, ElfAddress } from "../../support/address";
import { lastIndexAtMost } from "../../support/collections";
import { Cursor } from "../../support/cursor";
import { IntervalIndex } from "../../support/intervals";
import { ExtendedLineOpcode, LineOpcode } from "./constants";
import type { LineHeader } from "./lineHeader";

/** `file` is an index into the header's files. */
export interface LinePlace {
  file: number;
  line: number;
}

interface Rows {
  addresses: number[];
  files: number[];
  lines: number[];
  /** The one that was last asked for. */
  last: number;
}

/** A run of rows over consecutive addresses. They are only stored once one is asked for. */
interface Sequence extends AddressRange {
  position: number;
  rows?: Rows;
}

const LAST_OPCODE = 255;

export class LineTable {
  readonly ranges: AddressRange[];
  private readonly sequences: IntervalIndex<Sequence>;

  /** `guard` runs a parser, and notes its failure. What was found until then is kept. */
  constructor(
    private readonly header: LineHeader,
    isLive: (range: AddressRange) => boolean,
    guard: (read: () => void) => void,
  ) {
    const sequences: Sequence[] = [];
    guard(() => {
      for (const cursor = new Cursor(header.program); cursor.remaining > 0;) {
        const sequence = runSequence(cursor, header, undefined);
        if (sequence && sequence.start < sequence.end && isLive(sequence)) sequences.push(sequence);
      }
    });
    this.ranges = sequences;
    // Folded copies of a function share their addresses; the first copy speaks for all.
    this.sequences = new IntervalIndex(sequences.reverse());
  }

  at(address: ElfAddress): LinePlace | undefined {
    const sequence = this.sequences.at(address);
    if (!sequence) return undefined;
    if (!sequence.rows) {
      sequence.rows = { addresses: [], files: [], lines: [], last: 0 };
      runSequence(new Cursor(this.header.program, sequence.position), this.header, sequence.rows);
    }
    const { addresses, files, lines } = sequence.rows;
    // A listing asks for one instruction after the other.
    let row = sequence.rows.last;
    if (address >= addresses[row + 1]) row++;
    if (!(address >= addresses[row] && address < addresses[row + 1]))
      row = lastIndexAtMost(addresses, address);
    sequence.rows.last = Math.max(row, 0);
    return row < 0 ? undefined : { file: files[row], line: lines[row] };
  }
}

function runSequence(cursor: Cursor, header: LineHeader, rows: Rows | undefined): Sequence | undefined {
  const { instructionLength, lineBase, lineRange, opcodeBase, operandCounts } = header;
  const { position, bytes } = cursor;
  let [address, file, line] = [0, 1, 1];
  let start: number | undefined;
  while (cursor.position < bytes.length) {
    const opcode = bytes[cursor.position++];
    if (opcode >= opcodeBase) {
      address += Math.floor((opcode - opcodeBase) / lineRange) * instructionLength;
      line += lineBase + ((opcode - opcodeBase) % lineRange);
    } else if (opcode === LineOpcode.extended) {
      const length = cursor.uleb();
      const operation = cursor.skip(length);
      const kind = length > 0 ? bytes[operation] : undefined;
      if (kind === ExtendedLineOpcode.setAddress) address = new Cursor(bytes, operation + 1).word(length - 1);
      // Only on the first run, or the file would be added twice.
      if (kind === ExtendedLineOpcode.defineFile && !rows)
        header.defineFile?.(new Cursor(bytes, operation + 1));
      if (kind === ExtendedLineOpcode.endSequence)
        return { start: (start ?? address) as ElfAddress, end: address as ElfAddress, position, rows };
    } else if (opcode === LineOpcode.advancePc) address += cursor.uleb() * instructionLength;
    else if (opcode === LineOpcode.advanceLine) line += cursor.sleb();
    else if (opcode === LineOpcode.setFile) file = cursor.uleb();
    else if (opcode === LineOpcode.constAddPc)
      address += Math.floor((LAST_OPCODE - opcodeBase) / lineRange) * instructionLength;
    else if (opcode === LineOpcode.fixedAdvancePc) address += cursor.u16();
    else for (let operand = 0; operand < operandCounts[opcode - 1]; operand++) cursor.uleb();

    if (opcode >= opcodeBase || opcode === LineOpcode.copy) {
      start ??= address;
      if (rows) addRow(rows, address, file, line);
    }
  }
  return undefined;
}

/** Of several rows at one address, the last describes the instruction. */
function addRow({ addresses, files, lines }: Rows, address: number, file: number, line: number): void {
  const count = addresses.length;
  const row = count > 0 && addresses[count - 1] === address ? count - 1 : count;
  addresses[row] = address;
  files[row] = file;
  lines[row] = line;
}
