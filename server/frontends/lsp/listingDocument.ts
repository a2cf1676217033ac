// A listing as a text document: its rows, where each instruction stands in them, and what the extension paints.

import { Range } from "vscode-languageserver";
import type { ListedFrame, ListingPreview } from "../../api/listing";
import type { ListedInstruction, Listing, SourcePosition } from "../../api/requests/protocol";
import { formatAddress } from "../../base/address";
import { getOrCreate, lazy, maxBy } from "../../base/collections";
import { placedAnswers } from "../../report/listing/answers";
import type { Layout } from "../../report/listing/layout";
import { type InstructionRow, type ListingRow, rowsOf } from "../../report/listing/rows";
import type { ProfileView } from "./profileView";

export class ListingDocument {
  readonly rows: ListingRow[];
  readonly text = lazy(() => `${this.rows.map(({ text }) => text).join("\n")}\n`);
  /** By instruction. */
  private readonly lines: number[] = [];

  constructor(
    private readonly listing: ListingPreview,
    layout: Layout,
  ) {
    this.rows = rowsOf(listing, { isReport: false, hasArrows: true, cold: "head" }, layout);
    this.rows.forEach(({ kind }, line) => kind === "instruction" && this.lines.push(line));
  }

  lineOf(index: number): number {
    return this.lines[index];
  }

  /** With the marks and answers below it. */
  lastLineOf(index: number): number {
    let line = this.lines[index];
    while (["mark", "answer"].includes(this.rows.at(line + 1)?.kind ?? "")) line++;
    return line;
  }

  /** Part of an instruction's code, in columns from the start of its mnemonic. */
  rangeIn(index: number, start: number, end: number): Range {
    const { codeColumn } = this.rowOf(index);
    return Range.create(this.lines[index], codeColumn + start, this.lines[index], codeColumn + end);
  }

  /** Source positions follow the user's edits, so this is made afresh each time. */
  contents({ session, editor }: ProfileView): Listing {
    const { code, profile } = this.listing;
    const whole = code.counts.periods[profile.event.index];
    const positions = new Map<ListedFrame, SourcePosition[]>();
    const positionOf = (frame: ListedFrame): SourcePosition[] =>
      getOrCreate(positions, frame, () => [editor.positionOf(session.currentLine(frame)) ?? []].flat());
    const chains: SourcePosition[][] = [];
    const chainIndexes = new Map<ListedFrame[], number>();
    const addChain = (frames: ListedFrame[]): number => chains.push(frames.flatMap(positionOf)) - 1;
    const instructions = code.instructions.map(({ address, frames }, index): ListedInstruction => {
      const { period, heat } = this.rowOf(index);
      return {
        line: this.lines[index],
        lastLine: this.lastLineOf(index),
        address: formatAddress(address),
        share: period > 0 ? period / whole : 0,
        heat,
        chain: getOrCreate(chainIndexes, frames, addChain),
      };
    });
    const ownFrame = maxBy(code.instructions, ({ counts }) => counts.periods[profile.event.index])?.frames.at(
      -1,
    );
    return {
      text: this.text(),
      instructions,
      answers: placedAnswers(this.listing).map(({ index }) => index),
      chains,
      source: ownFrame && positionOf(ownFrame).at(0),
      problems: code.problems,
    };
  }

  private rowOf(index: number): InstructionRow {
    return this.rows[this.lines[index]] as InstructionRow;
  }
}
