// The structure of a listing: its loops as an outline, and its loops and cold blocks as ranges to fold.

import {
  type DocumentSymbol,
  type FoldingRange,
  FoldingRangeKind,
  Range,
  SymbolKind,
} from "vscode-languageserver/node";
import type { Loop } from "../../analysis/flow/loops";
import type { ProfileEvent } from "../../api/event";
import { groupBy, sumBy } from "../../base/collections";
import { baseName, countOf, printable } from "../../base/text";
import { Cost } from "../../model/cost";
import { formatFigure } from "../../report/figures";
import { cyclesText, loopName } from "../../report/loops";
import type { ListingRows } from "./listingRows";

/** A loop with less of the code between its ends is scattered, and folding it would hide mostly other code. */
const MIN_DENSITY = 0.5;

export function loopSymbols(listing: ListingRows, event: ProfileEvent): DocumentSymbol[] {
  const heads = headLines(listing);
  const byParent = groupBy(heads, ([{ parent }]) => parent);
  const inside = (parent?: Loop): DocumentSymbol[] =>
    (byParent.get(parent) ?? []).map(([loop, line]) => {
      const end = listing.lastLineOf(loop.last.index);
      return {
        name: loopName(loop),
        detail: loopDetail(listing, loop, event),
        kind: SymbolKind.Event,
        range: Range.create(line, 0, end, listing.rows[end].text.length),
        selectionRange: Range.create(line, 0, line, listing.rows[line].text.length),
        children: inside(loop),
      };
    });
  return inside();
}

/** Its measured share of the function, with the loops inside it, then its source line and its estimate. */
export function loopDetail({ examination }: ListingRows, loop: Loop, event: ProfileEvent): string {
  const { profile, subject, instructions, analysis } = examination;
  const own = loop.ops().map(({ index }) => instructions[index]);
  const frame = instructions[loop.last.index].frames.find(({ line }) => line > 0);
  const cycles = analysis.iterations().get(loop)?.estimate.cycles;
  const parts = [
    profile.isRecorded && formatFigure(event, Cost.sum(profile.eventCount, own), subject.cost),
    frame && printable(`${baseName(frame.file)}:${frame.line}`),
    countOf(own.length, "instruction"),
    cycles && `~${cyclesText(cycles)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The ranges from the column heads down are there for the editor's sticky scroll to keep those in view. */
export function foldingRanges(listing: ListingRows): FoldingRange[] {
  const { rows } = listing;
  const ranges: FoldingRange[] = [];
  rows.forEach((row, startLine) => {
    if (row.kind === "columns") ranges.push({ startLine, endLine: rows.length - 1 });
    if (row.kind === "cold")
      ranges.push({ startLine, endLine: listing.lastLineOf(row.run.last), kind: FoldingRangeKind.Region });
  });
  for (const [{ first, last, blocks }, startLine] of headLines(listing)) {
    if (sumBy(blocks, ({ ops }) => ops.length) >= MIN_DENSITY * (last.index - first.index + 1))
      ranges.push({ startLine, endLine: listing.lastLineOf(last.index) });
  }
  return nested(ranges);
}

/** The first row that is about each loop. */
function headLines({ rows }: ListingRows): Map<Loop, number> {
  const heads = new Map<Loop, number>();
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
