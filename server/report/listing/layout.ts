// The text of a listing that no event changes. An editor keeps it for each function, so that switching events is quick.

import type { FunctionAnalysis } from "../../api/analysis";
import type { Disassembly, ListedFrame } from "../../api/listing";
import { hexDigits } from "../../base/address";
import { getOrCreate, groupBy, lazy } from "../../base/collections";
import { baseName, printable, truncate, wrap } from "../../base/text";
import { type Gutter, guttersOf, plainGutter } from "./arrows";
import { codeText, sourceText } from "./codeText";
import { loopLines } from "./loops";
import type { InstructionRow, ListingRow } from "./rows";
import { PROSE_WIDTH } from "./title";

/** The rows of one instruction, as they are where it has no samples. */
interface BlankRows {
  /** Its loops, label and sources. */
  above: ListingRow[];
  own: InstructionRow;
  gutter: Gutter;
}

/** What stands left of the code. */
interface Framing {
  /** As wide as the columns. */
  margin: string;
  hasArrows: boolean;
}

/** One line at one depth of inlining. All the instructions that state it share it. */
interface SourceRow {
  frame: ListedFrame;
  depth: number;
  text: string;
}

const MAX_SOURCE_LENGTH = 160;
/** Standard libraries inline dozens deep; indenting further would push the text out of view. */
const MAX_INDENT = 8;
const NO_SOURCES: SourceRow[] = [];
const NO_ROWS: ListingRow[] = [];

export class Layout {
  /** By instruction. */
  private readonly sources: SourceRow[][];
  /** By the instruction that they start at, outermost first. */
  private readonly loops: Map<number, ListingRow[]>;
  private readonly gutters = lazy(() => guttersOf(this.code.instructions.length, this.code.jumps));
  /** By the width of the columns, of which a recording has few. */
  private readonly kept = new Map<string, BlankRows[]>();

  /** One that is used only once should not `keepsRows`, so that its rows die young. */
  constructor(
    private readonly code: Disassembly,
    analysis: FunctionAnalysis | undefined,
    private readonly keepsRows = false,
  ) {
    this.sources = sourceRows(code);
    // These rows start at the left edge, since the columns can take half of a pane.
    const rows = analysis?.loops.flatMap((diagnosis, loop) =>
      loopBox(loopLines(diagnosis, analysis.core)).map((text) => ({
        kind: "loop" as const,
        loop,
        text,
        at: diagnosis.first.index,
      })),
    );
    this.loops = groupBy(rows ?? [], ({ at }) => at);
  }

  /** By instruction. */
  blankRows(framing: Framing): (index: number) => BlankRows {
    const rowsOf = this.rowMaker(framing);
    if (!this.keepsRows) return rowsOf;
    const kept = getOrCreate(this.kept, `${framing.margin.length} ${framing.hasArrows}`, () =>
      this.code.instructions.map((_, index) => rowsOf(index)),
    );
    return (index) => kept[index];
  }

  private rowMaker({ margin, hasArrows }: Framing): (index: number) => BlankRows {
    const { instructions } = this.code;
    const join = this.keepsRows ? flat : joined;
    const addressWidth = hexDigits(instructions.at(-1)?.address ?? 0).length;
    const noGutter = plainGutter(margin && " ");
    const rowsAbove = (index: number, label: string | undefined, gutter: Gutter): ListingRow[] => {
      const sources = this.sources[index].map(({ frame, text }): ListingRow => ({
        kind: "source",
        frame,
        text: join(margin + gutter.between, text),
      }));
      const loops = this.loops.get(index);
      if (!label && !loops) return sources;
      const labels: ListingRow[] = label
        ? [{ kind: "label", index, text: `${margin}${gutter.label}${printable(label)}:` }]
        : [];
      return NO_ROWS.concat(loops ?? [], labels, sources);
    };
    return (index) => {
      const instruction = instructions[index];
      const { label, address } = instruction;
      const gutter = hasArrows ? this.gutters()[index] : noGutter;
      const hasAbove = label !== undefined || this.sources[index].length > 0 || this.loops.has(index);
      const lead = `${margin}${gutter.own}${hexDigits(address).padStart(addressWidth)}  `;
      const text = join(lead, codeText(instruction));
      return {
        above: hasAbove ? rowsAbove(index, label, gutter) : NO_ROWS,
        own: { kind: "instruction", index, period: 0, heat: 0, codeColumn: lead.length, text },
        gutter,
      };
    };
  }
}

/** `+` makes a tree of pieces, which every later listing would have to walk again. */
const flat = (lead: string, text: string): string => [lead, text].join("");
const joined = (lead: string, text: string): string => lead + text;

function loopBox([headline, ...details]: string[]): string[] {
  return [
    `; ┌ ${headline}`,
    ...details.flatMap((line) => wrap(line, PROSE_WIDTH - 2).map((part) => `; │ ${part}`)),
  ];
}

function sourceRows({ instructions }: Disassembly): SourceRow[][] {
  const known = new Map<ListedFrame, SourceRow[]>();
  const rowOf = (frame: ListedFrame, depth: number): SourceRow =>
    (getOrCreate(known, frame, () => [])[depth] ??= { frame, depth, text: sourceRowText(frame, depth) });
  let before: ListedFrame[] = [];
  return instructions.map(({ label, frames: all }, index) => {
    if (!label && index > 0 && all === instructions[index - 1].frames) return NO_SOURCES;
    const frames = withoutLibraryDepths(all);
    // A branch target can be reached from anywhere, so its source is stated afresh.
    const stated = label ? 0 : commonDepth(before, frames);
    before = frames;
    const news = frames.slice(0, frames.length - stated).reverse();
    return news.map((frame, position) => rowOf(frame, stated + position));
  });
}

/** For a library call that the user's code inlined, only the function called. Its insides would bury the code, and hovers have them. */
function withoutLibraryDepths(frames: ListedFrame[]): ListedFrame[] {
  if (frames.length <= 2 || !frames.some(({ isOwn }) => isOwn)) return frames;
  const isKept = (frame: ListedFrame | undefined): boolean => !frame || frame.line === 0 || frame.isOwn;
  return frames.filter((frame, index) => isKept(frame) || isKept(frames.at(index + 1)));
}

/** How many frames, from the outermost on, need not be stated again. */
function commonDepth(before: ListedFrame[], after: ListedFrame[]): number {
  for (let depth = 0; depth < after.length; depth++) {
    const was = depth < before.length ? before[before.length - 1 - depth] : undefined;
    const { file, line, symbol } = after[after.length - 1 - depth];
    if (was?.line !== line || was.file !== file || was.symbol !== symbol) return depth;
  }
  // Coming back out of an inlined call is a change too.
  return after.length < before.length ? Math.max(0, after.length - 1) : after.length;
}

function sourceRowText(frame: ListedFrame, depth: number): string {
  const place =
    frame.line > 0 ? `${baseName(frame.file)}:${frame.line}` : `${baseName(frame.file)} (no line)`;
  const inlined = depth > 0 ? `${" ".repeat(Math.min(depth, MAX_INDENT) - 1)}↳ ${frame.shortName} ` : "";
  return printable(`; ${inlined}${place}  ${truncate(sourceText(frame), MAX_SOURCE_LENGTH)}`).trimEnd();
}
