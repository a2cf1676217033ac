// What lights up with the cursor in a listing. On a register: where its value is made, and where it is used.
// On a mnemonic: the same for the flags. On a label or a jump's target: the label, and all jumps to it.

import { type DocumentHighlight, DocumentHighlightKind, type Position, Range } from "vscode-languageserver";
import type { DisassembledInstruction, ValueUse } from "../../api/listing";
import { briefCodeText, briefColumnOf } from "../../report/listing/codeText";
import type { ListingView } from "./listingView";

const { Read, Write, Text } = DocumentHighlightKind;
const KINDS = { reads: Read, writes: Write, maybe: Text };

export async function highlightsAt(
  view: ListingView,
  { line, character }: Position,
): Promise<DocumentHighlight[]> {
  const row = view.document().rows.at(line);
  if (row?.kind === "label") return labelHighlights(view, row.index);
  if (row?.kind !== "instruction" || character < row.codeColumn) return [];
  const { instructions, jumps } = view.listing.code;
  const instruction = instructions[row.index];
  const column = character - row.codeColumn;
  const inOperands = column > instruction.mnemonic.length ? operandsColumnAt(instruction, column) : undefined;
  const uses = await view.shown.session.valueUses(view.id, row.index, inOperands, view.shown.view);
  if (uses) return merged(uses.map((use) => highlightOf(view, use)));
  const jump = jumps.find(({ from }) => from === row.index);
  return jump ? labelHighlights(view, jump.to) : [];
}

/** The reverse of `briefColumnOf`. It is negative before the operands, and past their end after them. */
function operandsColumnAt(instruction: DisassembledInstruction, column: number): number {
  let found = column - briefColumnOf(instruction, 0);
  while (briefColumnOf(instruction, found + 1) <= column) found++;
  return found;
}

/** The mnemonic stands for a register that the text does not name. */
function highlightOf(view: ListingView, { index, role, columns }: ValueUse): DocumentHighlight {
  const instruction = view.listing.code.instructions[index];
  const [start, end] = columns
    ? [briefColumnOf(instruction, columns.start), briefColumnOf(instruction, columns.end)]
    : [0, instruction.mnemonic.length];
  return { range: view.document().rangeIn(index, start, end), kind: KINDS[role] };
}

function labelHighlights(view: ListingView, index: number): DocumentHighlight[] {
  const { instructions, jumps } = view.listing.code;
  const document = view.document();
  const { length } = instructions[index].label ?? "";
  const line = document.rows.findIndex((row) => row.kind === "label" && row.index === index);
  if (line < 0) return [];
  const colon = document.rows[line].text.length - 1;
  return [
    { range: Range.create(line, colon - length, line, colon), kind: Write },
    ...jumps
      .filter(({ to }) => to === index)
      .map(({ from }) => {
        const text = briefCodeText(instructions[from]);
        return { range: document.rangeIn(from, text.lastIndexOf(" ") + 1, text.length), kind: Read };
      }),
  ];
}

/** Keeps one highlight for each place. Where a value is both used and made, the making shows. */
function merged(highlights: DocumentHighlight[]): DocumentHighlight[] {
  const byKind = highlights.toSorted((a, b) => (a.kind ?? Text) - (b.kind ?? Text));
  const keyOf = ({ range: { start } }: DocumentHighlight): string => `${start.line}:${start.character}`;
  return [...new Map(byKind.map((highlight) => [keyOf(highlight), highlight])).values()];
}
