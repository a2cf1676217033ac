// Runs a line program, to learn the file and line of each address.

import type { AddressRange, ElfAddress } from "../../../base/address";
import { lastIndexAtMost } from "../../../base/collections";
import { Cursor } from "../../../base/cursor";
import { IntervalIndex } from "../../../base/intervals";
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

/** A run of rows over consecutive addresses. They are kept once one is asked for, or if they are most of the table. */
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
        const sequence = runSequence(cursor, header, true);
        if (!sequence || !(sequence.start < sequence.end) || !isLive(sequence)) continue;
        if (cursor.position - sequence.position < header.program.length / 2) sequence.rows = undefined;
        sequences.push(sequence);
      }
    });
    this.ranges = sequences;
    // Folded copies of a function share their addresses; the first copy speaks for all.
    this.sequences = new IntervalIndex(sequences.reverse());
  }

  at(address: ElfAddress): LinePlace | undefined {
    const sequence = this.sequences.at(address);
    if (!sequence) return undefined;
    const { header } = this;
    sequence.rows ??= runSequence(new Cursor(header.program, sequence.position), header, false)?.rows;
    if (!sequence.rows) return undefined;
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

function runSequence(cursor: Cursor, header: LineHeader, isFirstRun: boolean): Sequence | undefined {
  const rows: Rows = { addresses: [], files: [], lines: [], last: 0 };
  const { instructionLength, lineBase, lineRange, opcodeBase, operandCounts } = header;
  const { position, bytes } = cursor;
  let [address, file, line] = [0, 1, 1];
  let start: number | undefined;
  while (cursor.position < bytes.length) {
    const opcode: LineOpcode = bytes[cursor.position++];
    const special = opcode - opcodeBase;
    if (special >= 0) {
      const lineStep = special % lineRange;
      address += ((special - lineStep) / lineRange) * instructionLength;
      line += lineBase + lineStep;
    } else if (opcode === LineOpcode.Extended) {
      const length = cursor.uleb();
      const operation = cursor.skip(length);
      const kind = length > 0 ? bytes[operation] : undefined;
      if (kind === ExtendedLineOpcode.setAddress) address = new Cursor(bytes, operation + 1).word(length - 1);
      if (kind === ExtendedLineOpcode.defineFile && isFirstRun)
        header.defineFile?.(new Cursor(bytes, operation + 1));
      if (kind === ExtendedLineOpcode.endSequence)
        return { start: (start ?? address) as ElfAddress, end: address as ElfAddress, position, rows };
    } else if (opcode === LineOpcode.AdvancePc) address += cursor.uleb() * instructionLength;
    else if (opcode === LineOpcode.AdvanceLine) line += cursor.sleb();
    else if (opcode === LineOpcode.SetFile) file = cursor.uleb();
    else if (opcode === LineOpcode.ConstAddPc)
      address += Math.floor((LAST_OPCODE - opcodeBase) / lineRange) * instructionLength;
    else if (opcode === LineOpcode.FixedAdvancePc) address += cursor.u16();
    else for (let operand = 0; operand < operandCounts[opcode - 1]; operand++) cursor.uleb();

    if (special >= 0 || opcode === LineOpcode.Copy) {
      start ??= address;
      addRow(rows, address, file, line);
    }
  }
  return undefined;
}

/** Among several rows at one address, the last describes the instruction. */
function addRow({ addresses, files, lines }: Rows, address: number, file: number, line: number): void {
  const count = addresses.length;
  const row = count > 0 && addresses[count - 1] === address ? count - 1 : count;
  addresses[row] = address;
  files[row] = file;
  lines[row] = line;
}
