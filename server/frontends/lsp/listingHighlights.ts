// What lights up with the cursor in a listing. On a register: where its value is made, and where it is used.
// On a mnemonic: the same for the flags. On a label or a jump's target: the label, and all jumps to it.

import {
  type DocumentHighlight,
  DocumentHighlightKind,
  type Position,
  Range,
} from "vscode-languageserver/node";
import type { Op } from "../../analysis/code";
import { flowFrom, flowInto, type ValueFlow } from "../../analysis/valueFlow";
import type { Examination } from "../../engine/examination";
import type { Register } from "../../isa/effects";
import { type Mention, registersIn } from "../../isa/registerNames";
import { isAtt } from "../../profile/syntax";
import { jumpsIn } from "../../report/arrows";
import { codeText, operandsColumn } from "../../report/listingParts";
import type { ListingRows } from "./listingRows";

/** A mention, with what the instruction does to the register there. */
interface Use extends Mention {
  reads: boolean;
  writes: boolean;
}

const { Read, Write, Text } = DocumentHighlightKind;

export function highlightsAt(listing: ListingRows, { line, character }: Position): DocumentHighlight[] {
  const row = listing.rows.at(line);
  if (row?.kind === "label") return labelHighlights(listing, row.index);
  if (row?.kind !== "instruction") return [];
  const { examination } = listing;
  const op = examination.analysis.code.ops[row.index];
  const column = character - row.codeColumn;
  if (column < 0) return [];
  if (column <= row.instruction.mnemonic.length) return flagHighlights(listing, op);
  const use = usesIn(examination, op).find(({ start, end }) => start <= column && column <= end);
  if (use) return merged(flowHighlights(listing, op, use));
  const target = op.transfer === "call" ? undefined : op.code.opAt(op.instruction.target);
  return target ? labelHighlights(listing, target.index) : [];
}

function flagHighlights(listing: ListingRows, op: Op): DocumentHighlight[] {
  const { reads = [], writes = [] } = op.effects ?? {};
  const all = op.code.set.flags.flatMap((register) =>
    flowHighlights(listing, op, {
      register,
      reads: reads.includes(register),
      writes: writes.includes(register),
    }),
  );
  return merged(all);
}

function flowHighlights(
  listing: ListingRows,
  op: Op,
  { register, reads, writes }: Pick<Use, "register" | "reads" | "writes">,
): DocumentHighlight[] {
  const flows: ValueFlow[] = [
    ...(reads ? [flowInto(op, register)] : []),
    ...(writes ? [flowFrom(op, register)] : []),
  ];
  const ends = (role: keyof ValueFlow): Op[] => [...new Set(flows.flatMap((flow) => flow[role]))];
  return [
    ...ends("consumers").flatMap((consumer) => endOfFlow(listing, consumer, register, "reads")),
    ...ends("producers").flatMap((producer) => endOfFlow(listing, producer, register, "writes")),
  ];
}

/** The mnemonic stands for a register that the text does not name. What a call only may do is plain text. */
function endOfFlow(
  listing: ListingRows,
  op: Op,
  register: Register,
  role: "reads" | "writes",
): DocumentHighlight[] {
  const { examination } = listing;
  const uses = usesIn(examination, op).filter((use) => use.register === register && use[role]);
  const spans =
    uses.length > 0 ? uses : [{ start: 0, end: examination.instructions[op.index].mnemonic.length }];
  const kind = !op.effects?.[role].includes(register) ? Text : role === "reads" ? Read : Write;
  return spans.map(({ start, end }) => ({ range: listing.rangeIn(op.index, start, end), kind }));
}

/** Columns count from the start of the mnemonic. */
function usesIn(examination: Examination, op: Op): Use[] {
  const { effects } = op;
  if (!effects) return [];
  const shown = examination.instructions[op.index];
  const offset = operandsColumn(shown);
  const mentions = registersIn(op.code.architecture, shown);
  // Of several mentions of a register that is written, one is the result and the others are sources.
  const isResultLast =
    isAtt(examination) || (effects.operation === "atomic" && /^(ld|swp)/.test(op.mnemonic));
  return mentions.map((mention) => {
    const { register, start, end } = mention;
    const namesakes = mentions.filter((other) => other.register === register);
    const writes = effects.writes.includes(register) && mention === namesakes.at(isResultLast ? -1 : 0);
    const reads = effects.reads.includes(register) && (!writes || namesakes.length === 1);
    return { ...mention, start: start + offset, end: end + offset, reads, writes };
  });
}

function labelHighlights(listing: ListingRows, index: number): DocumentHighlight[] {
  const { instructions } = listing.examination;
  const { length } = instructions[index].label ?? "";
  const line = listing.rows.findIndex((row) => row.kind === "label" && row.index === index);
  if (line < 0) return [];
  const colon = listing.rows[line].text.length - 1;
  const jumps = jumpsIn(instructions).filter(({ to }) => to === index);
  return [
    { range: Range.create(line, colon - length, line, colon), kind: Write },
    ...jumps.map(({ from }) => {
      const text = codeText(instructions[from]);
      return { range: listing.rangeIn(from, text.lastIndexOf(" ") + 1, text.length), kind: Read };
    }),
  ];
}

/** One for each place. Where a value is both used and made, the making shows. */
function merged(highlights: DocumentHighlight[]): DocumentHighlight[] {
  const byKind = highlights.toSorted((a, b) => (a.kind ?? Text) - (b.kind ?? Text));
  const keyOf = ({ range: { start } }: DocumentHighlight): string => `${start.line}:${start.character}`;
  return [...new Map(byKind.map((highlight) => [keyOf(highlight), highlight])).values()];
}
