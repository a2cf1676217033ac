// A function's two listings side by side, with matching instructions level and each one's absolute cost.

import { hexDigits } from "../../base/address";
import { groupBy, sumBy } from "../../base/collections";
import { baseName, countOf, truncate } from "../../base/text";
import { type AlignedRow, alignCode } from "../../engine/compare/code";
import type { Comparison } from "../../engine/compare/comparison";
import type { FunctionChange } from "../../engine/compare/functions";
import { measureTitle, unitOf } from "../../engine/compare/measure";
import { both, mapPair, type Pair } from "../../engine/compare/sides";
import type { AnnotatedInstruction, Annotation } from "../../profile/annotation";
import { ownFrames } from "../../profile/sourceCost";
import { rowsAroundHeaviest } from "../excerpt";
import { heatScale } from "../heat";
import { codeText, shortName } from "../listing";
import { note } from "../page/content";
import type { Block, Code } from "../page/model";
import { amountText } from "./figures";

type Line = Code["panes"][number]["lines"][number];
type Side = keyof Pair<unknown>;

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
const BLANK: Line = { text: " " };

export async function listingBlocks(comparison: Comparison, row: FunctionChange): Promise<Block[]> {
  const [before, after] = await Promise.all(
    (["before", "after"] as const).map(async (side) => {
      const subject = row.parts[side].at(0) ?? comparison.hostOf(row, side);
      return subject && comparison.examine(comparison.measure.gauges[side][0], subject);
    }),
  );
  if (!before && !after) return [];
  const { measure, sides } = comparison;
  const annotations = { before, after };
  const amountOf = (side: Side, instruction: AnnotatedInstruction | undefined): number =>
    instruction ? measure.gauges[side][0].amountOf(instruction.cost) : 0;
  const rows = alignCode(before, after);
  const weights = rows.map((each) =>
    Math.max(amountOf("before", each.before), amountOf("after", each.after)),
  );
  // One scale for both, so that a gain shows as a cooler listing.
  const heatOf = heatScale(weights);
  const folded = fold(rows, weights);
  const hasMarks = before?.architecture === after?.architecture;
  const textsOf = mapPair(annotations, (annotation) => annotation && instructionTexts(annotation));
  const panes = mapPair(annotations, (annotation, side) => ({
    title: `${side === "before" ? "Before" : "After"}: ${paneTitle(annotation)}, ${sides[side][0].label}`,
    lines: folded.map((each): Line => {
      if (typeof each === "number")
        return { text: `${" ".repeat(COST_WIDTH)}   ⋯ ${countOf(each, "colder row")}` };
      const instruction = each[side];
      if (!annotation || !instruction) return BLANK;
      const amount = amountOf(side, instruction);
      const cost = (amount > 0 ? amountText(amount, unitOf(measure)) : "").padStart(COST_WIDTH);
      const mark = hasMarks && !each.isSame ? CHANGE_MARKS[side] : " ";
      const { address } = instruction;
      return {
        text: `${cost} ${mark} ${textsOf[side]?.(instruction)}`,
        heat: heatOf(amount),
        link: side === "after" ? { subject: annotation.subject, address } : undefined,
      };
    }),
  }));
  const marks = hasMarks ? " Those that only one side has are marked - and +." : "";
  const text =
    `Each row has an instruction's ${measureTitle(measure)} as sampled, ` +
    `its address, and the innermost of your source lines.${marks}`;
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

/** A caller's name says little where nearly all its time is in code that was inlined into it. */
function paneTitle(annotation: Annotation | undefined): string {
  if (!annotation) return "no samples";
  const { instructions, subject } = annotation;
  const byInlined = groupBy(instructions, ({ frames }) => ownFrames(frames).at(-2)?.symbol);
  const holdsMost = (group: AnnotatedInstruction[]): boolean =>
    sumBy(group, ({ cost }) => cost.sampleCount) > subject.cost.sampleCount / 2;
  const inlined = [...byInlined].find(([, group]) => holdsMost(group))?.[0];
  const name = shortName(subject.label);
  return truncate(inlined ? `${shortName(inlined)}, inlined into ${name}` : name, MAX_CODE_LENGTH);
}

/** Tight, since two of these may share half a window. Only a file other than the function's own is named. */
function instructionTexts({ instructions }: Annotation): (instruction: AnnotatedInstruction) => string {
  const placeOf = ({ frames }: AnnotatedInstruction): string => {
    const own = ownFrames(frames).at(0);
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
