// The structure of a listing: its loops as an outline, and its loops and cold blocks as ranges to fold.

import {
  type DocumentSymbol,
  type FoldingRange,
  FoldingRangeKind,
  Range,
  SymbolKind,
} from "vscode-languageserver";
import type { FunctionListing } from "../../api/listing";
import { groupBy } from "../../base/collections";
import { baseName, countOf, printable } from "../../base/text";
import { formatFigure } from "../../report/figures";
import { cyclesText, loopName } from "../../report/listing/loops";
import type { ListingDocument } from "./listingDocument";
import type { ListingView } from "./listingView";

/** A loop with less of the code between its ends is scattered, and folding it would hide mostly other code. */
const MIN_DENSITY = 0.5;

export function loopSymbols(view: ListingView): DocumentSymbol[] {
  const [{ listing }, document] = [view, view.document()];
  const byParent = groupBy(headLines(document), ([loop]) => listing.code.loops[loop].parent);
  const inside = (parent?: number): DocumentSymbol[] =>
    (byParent.get(parent) ?? []).map(([loop, line]) => {
      const end = document.lastLineOf(listing.analysis.loops[loop].last.index);
      return {
        name: loopName(listing.analysis.loops[loop]),
        detail: loopDetail(listing, loop),
        kind: SymbolKind.Event,
        range: Range.create(line, 0, end, document.rows[end].text.length),
        selectionRange: Range.create(line, 0, line, document.rows[line].text.length),
        children: inside(loop),
      };
    });
  return inside();
}

/** Its measured share of the program, with the loops inside it, then its source line and its estimate. */
export function loopDetail({ profile, code, analysis }: FunctionListing, loop: number): string {
  const [{ last, estimate }, { counts, instructionCount }] = [analysis.loops[loop], code.loops[loop]];
  const frame = code.instructions[last.index].frames.find(({ line }) => line > 0);
  const parts = [
    profile.isRecorded && formatFigure(profile.event, counts, profile.total),
    frame && printable(`${baseName(frame.file)}:${frame.line}`),
    countOf(instructionCount, "instruction"),
    estimate?.cycles && `~${cyclesText(estimate.cycles)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The ranges from the column heads down are there for the editor's sticky scroll to keep those in view. */
export function foldingRanges(view: ListingView): FoldingRange[] {
  const [{ code, analysis }, document] = [view.listing, view.document()];
  const ranges: FoldingRange[] = [];
  document.rows.forEach((row, startLine) => {
    if (row.kind === "columns") ranges.push({ startLine, endLine: document.rows.length - 1 });
    if (row.kind === "cold")
      ranges.push({ startLine, endLine: document.lastLineOf(row.run.last), kind: FoldingRangeKind.Region });
  });
  for (const [loop, startLine] of headLines(document)) {
    const { first, last } = analysis.loops[loop];
    if (code.loops[loop].instructionCount >= MIN_DENSITY * (last.index - first.index + 1))
      ranges.push({ startLine, endLine: document.lastLineOf(last.index) });
  }
  return nested(ranges);
}

/** The first row that is about each loop, by the loop's index. */
function headLines({ rows }: ListingDocument): Map<number, number> {
  const heads = new Map<number, number>();
  rows.forEach((row, line) => row.kind === "loop" && !heads.has(row.loop) && heads.set(row.loop, line));
  return heads;
}

/** An editor takes no ranges that cross. Of two that do, the later is left out, unless it is a cold one. */
function nested(ranges: FoldingRange[]): FoldingRange[] {
  const kept = new Set<FoldingRange>();
  let open: FoldingRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.startLine - b.startLine)) {
    open = open.filter(({ endLine }) => endLine >= range.startLine);
    const crossed = open.filter(({ endLine }) => endLine < range.endLine);
    if (crossed.length > 0 && !range.kind) continue;
    for (const other of crossed) kept.delete(other);
    kept.add(range);
    open = [...open.filter((other) => kept.has(other)), range];
  }
  return [...kept];
}
