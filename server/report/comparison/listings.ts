// A function's two listings side by side, with matching instructions level and each one's absolute cost.

import {
  both,
  type ComparedListings,
  type ComparisonVerdict,
  mapPair,
  type Pair,
} from "../../api/comparison";
import type { DisassembledInstruction, Disassembly } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { baseName, countOf, truncate } from "../../base/text";
import { rowsAroundHeaviest } from "../excerpt";
import { heatScale } from "../heat";
import { codeText } from "../listing/codeText";
import { measure } from "../page/amounts";
import { note } from "../page/content";
import type { Block, CodeLine } from "../page/model";
import { amountText } from "./figures";

type AlignedRow = ComparedListings["rows"][number];

/** Rows this near to one with samples are kept. */
const CONTEXT = 4;
const MAX_ROWS = 400;
/** Shorter stretches are not worth folding. */
const MIN_FOLD = 4;
const COST_WIDTH = "1.23 ms".length;
const MAX_CODE_LENGTH = 64;
const MAX_FILE_LENGTH = 12;
const CHANGE_MARKS: Pair<string> = { before: "-", after: "+" };
/** A renderer may give an empty line no height. */
const BLANK: CodeLine = { text: " " };

export function listingBlocks(
  { panes: sides, rows }: ComparedListings,
  { labels, sampled }: ComparisonVerdict,
): Block[] {
  const weights = rows.map(({ amounts }) => Math.max(amounts.before, amounts.after));
  // One scale for both, so that a gain shows as a cooler listing.
  const heatOf = heatScale(weights);
  const folded = fold(rows, weights);
  const hasMarks = sides.before?.code.architecture === sides.after?.code.architecture;
  const panes = mapPair(labels, ([label], side) => {
    const pane = sides[side];
    const textOf = pane && instructionTexts(pane.code);
    const lines = folded.map((row): CodeLine => {
      if (typeof row === "number")
        return { text: `${" ".repeat(COST_WIDTH)}   ⋯ ${countOf(row, "colder row")}` };
      const [index, amount] = [row.indexes[side], row.amounts[side]];
      if (!pane || index === undefined) return BLANK;
      const instruction = pane.code.instructions[index];
      const cost = (amount > 0 ? amountText(amount, sampled.unit) : "").padStart(COST_WIDTH);
      const code = `${hasMarks && !row.isSame ? CHANGE_MARKS[side] : " "} ${textOf?.(instruction)}`;
      return {
        text: `${cost} ${code}`,
        split: { amounts: [amount > 0 ? measure(amount, sampled.unit) : undefined], code },
        heat: heatOf(amount),
        link: side === "after" ? { function: pane.code.function, address: instruction.address } : undefined,
      };
    });
    return {
      title: `${side === "before" ? "Before" : "After"}: ${paneTitle(pane)}, ${label}`,
      figures: [sampled.title],
      lines,
    };
  });
  const marks = hasMarks ? " Those that only one side has are marked - and +." : "";
  const text = `Each row has an instruction's ${sampled.title} as sampled, its address, and the innermost of your source lines.${marks}`;
  return [note(text), { kind: "code", panes: both(panes) }];
}

/** For the terminal, which would put one pane below the other. */
export function withJoinedPanes(block: Block): Block {
  if (block.kind !== "code" || block.panes.length !== 2) return block;
  const [left, right] = block.panes;
  const width = Math.max(left.title?.length ?? 0, ...left.lines.map(({ text }) => text.length));
  const join = (a = "", b = ""): string => `${a.padEnd(width)} │ ${b}`.trimEnd();
  const lines = left.lines.map(({ text, heat = 0 }, index) => ({
    text: join(text, right.lines[index].text),
    heat: Math.max(heat, right.lines[index].heat ?? 0),
  }));
  return { kind: "code", panes: [{ title: join(left.title, right.title), lines }] };
}

function paneTitle(pane: ComparedListings["panes"]["after"]): string {
  if (!pane) return "no samples";
  const { shortName } = pane.code.function;
  return truncate(pane.inlined ? `${pane.inlined}, inlined into ${shortName}` : shortName, MAX_CODE_LENGTH);
}

/** Tight, since two of these may share half a window. Only a file other than the function's own is named. */
function instructionTexts({ instructions }: Disassembly): (instruction: DisassembledInstruction) => string {
  const placeOf = ({ frames }: DisassembledInstruction): string => {
    const own = frames.find(({ isOwn }) => isOwn);
    const file = own && own.file !== frames.at(-1)?.file ? truncate(baseName(own.file), MAX_FILE_LENGTH) : "";
    return own ? `${file}:${own.line}` : "";
  };
  const addressWidth = hexDigits(instructions[instructions.length - 1].address).length;
  const placeWidth = instructions.reduce((width, each) => Math.max(width, placeOf(each).length), 0);
  return (instruction) => {
    const code = truncate(codeText(instruction).replace(/ +/, " "), MAX_CODE_LENGTH);
    return `${hexDigits(instruction.address).padStart(addressWidth)} ${placeOf(instruction).padStart(placeWidth)} ${code}`;
  };
}

/** Keeps the rows around the costliest ones. A number stands for so many rows left out. */
function fold(rows: AlignedRow[], weights: number[]): (AlignedRow | number)[] {
  const kept = rowsAroundHeaviest(weights, CONTEXT, MAX_ROWS);
  const folded: (AlignedRow | number)[] = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (!kept.has(start) && end < rows.length && !kept.has(end)) end++;
    folded.push(...(end - start < MIN_FOLD ? rows.slice(start, end) : [end - start]));
  }
  return folded;
}
