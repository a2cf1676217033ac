// A listing's rows, and where each instruction stands in them.

import { Range } from "vscode-languageserver/node";
import type { Examination } from "../../engine/examination";
import type { InstructionRow, Row } from "../../report/listing";

export class ListingRows {
  private readonly lines: number[] = [];

  constructor(
    readonly examination: Examination,
    readonly rows: Row[],
  ) {
    rows.forEach(({ kind }, line) => kind === "instruction" && this.lines.push(line));
  }

  lineOf(index: number): number {
    return this.lines[index];
  }

  rowOf(index: number): InstructionRow {
    return this.rows[this.lines[index]] as InstructionRow;
  }

  /** With the marks below it. */
  lastLineOf(index: number): number {
    let line = this.lines[index];
    while (this.rows.at(line + 1)?.kind === "mark") line++;
    return line;
  }

  /** Part of an instruction's code, in columns from the start of its mnemonic. */
  rangeIn(index: number, start: number, end: number): Range {
    const line = this.lines[index];
    const { codeColumn } = this.rowOf(index);
    return Range.create(line, codeColumn + start, line, codeColumn + end);
  }
}
