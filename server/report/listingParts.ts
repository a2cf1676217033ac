// The text of a listing that no event changes. It is made once for a function, so that switching events is quick.

import type { Loop } from "../analysis/flow/loops";
import { hexDigits } from "../base/address";
import { getOrCreate, groupBy, lazy } from "../base/collections";
import { baseName, printable, truncate, wrap } from "../base/text";
import type { Draft } from "../engine/examination";
import type { Frame } from "../model/frame";
import type { AnnotatedInstruction, Annotation } from "../profile/annotation";
import { ownFrames } from "../profile/sourceCost";
import { compactName } from "../read/binary/compactName";
import { demangle } from "../read/binary/demangle";
import { nameParts } from "../read/binary/names";
import { type Gutter, guttersOf, plainGutter } from "./arrows";
import type { InstructionRow, Row } from "./listing";
import { loopLines } from "./loops";
import { PROSE_WIDTH } from "./title";

/** The rows of one instruction, as they are where it has no samples. */
export interface BlankRows {
  /** Its loops, label and sources. */
  above: Row[];
  own: InstructionRow;
  gutter: Gutter;
}

/** What stands left of the code. */
interface Framing {
  /** As wide as the columns. */
  margin: string;
  hasArrows: boolean;
}

type Join = (lead: string, text: string) => string;

/** One line at one depth of inlining. All the instructions that state it share it. */
interface SourceLine {
  frame: Frame;
  depth: number;
  text: string;
}

/** What does not even depend on the columns. */
interface Parts {
  /** By instruction. */
  sources: SourceLine[][];
  /** By the instruction that they start at, outermost first. */
  loops: Map<number, (Row & { loop: Loop })[]>;
  gutters: () => Gutter[];
  /** By the width of the columns, of which a recording has few. */
  blank: Map<string, BlankRows[]>;
}

const MNEMONIC_WIDTH = 7;
const MAX_SOURCE_LENGTH = 160;
/** Standard libraries inline dozens deep; indenting further would push the text out of view. */
const MAX_INDENT = 8;

/** As most are, such as labels. It needs no shortening or cleaning. */
const PLAIN_NAME = /^[\w.@+]{1,40}$/;

const NO_SOURCES: SourceLine[] = [];
const NO_ROWS: Row[] = [];

const known = new WeakMap<Draft, Parts>();

/** By instruction. A listing that is laid out only once keeps none, so that its rows die young. */
export function blankRows(draft: Draft, framing: Framing, isKept: boolean): (index: number) => BlankRows {
  const parts = getOrCreate(known, draft, () => partsOf(draft));
  const rowsOf = rowMaker(draft, parts, framing, isKept ? flat : joined);
  if (!isKept) return rowsOf;
  const kept = getOrCreate(parts.blank, `${framing.margin.length} ${framing.hasArrows}`, () =>
    draft.instructions.map((_, index) => rowsOf(index)),
  );
  return (index) => kept[index];
}

function partsOf(draft: Draft): Parts {
  const { instructions, analysis } = draft;
  // These rows start at the left edge, since the columns can take half of a pane.
  const loops = analysis?.code.loops.flatMap((loop) =>
    loopBox(loopLines(analysis, loop)).map((text) => ({ kind: "loop" as const, loop, text })),
  );
  return {
    sources: sourceRows(draft),
    loops: groupBy(loops ?? [], ({ loop }) => loop.first.index),
    gutters: lazy(() => guttersOf(instructions, analysis?.code)),
    blank: new Map(),
  };
}

function rowMaker(
  { instructions }: Draft,
  parts: Parts,
  { margin, hasArrows }: Framing,
  join: Join,
): (index: number) => BlankRows {
  const addressWidth = hexDigits(instructions.at(-1)?.address ?? 0).length;
  const noGutter = plainGutter(margin && " ");

  const rowsAbove = (index: number, label: string | undefined, gutter: Gutter): Row[] => {
    const sources = parts.sources[index].map(({ frame, text }): Row => ({
      kind: "source",
      frame,
      text: join(margin + gutter.between, text),
    }));
    const loops = parts.loops.get(index);
    if (!label && !loops) return sources;
    const labels: Row[] = label
      ? [{ kind: "label", index, text: `${margin}${gutter.label}${printable(label)}:` }]
      : [];
    return NO_ROWS.concat(loops ?? [], labels, sources);
  };

  return (index) => {
    const instruction = instructions[index];
    const { label, address, cost } = instruction;
    const gutter = hasArrows ? parts.gutters()[index] : noGutter;
    const hasAbove = label !== undefined || parts.sources[index].length > 0 || parts.loops.has(index);
    const above = hasAbove ? rowsAbove(index, label, gutter) : NO_ROWS;
    const lead = `${margin}${gutter.own}${hexDigits(address).padStart(addressWidth)}  `;
    const own = {
      kind: "instruction",
      instruction,
      index,
      shown: cost,
      heat: 0,
      codeColumn: lead.length,
      text: join(lead, codeText(instruction)),
    } as const;
    return { above, own, gutter };
  };
}

/** `+` makes a tree of pieces, which every later listing would have to walk again. */
const flat: Join = (lead, text) => [lead, text].join("");
const joined: Join = (lead, text) => lead + text;

function loopBox([headline, ...details]: string[]): string[] {
  return [
    `; ┌ ${headline}`,
    ...details.flatMap((line) => wrap(line, PROSE_WIDTH - 2).map((part) => `; │ ${part}`)),
  ];
}

function sourceRows(annotation: Annotation): SourceLine[][] {
  const lineOf = sourceLinesOf(annotation);
  let before: Frame[] = [];
  return annotation.instructions.map(({ label, frames: all }, index, instructions) => {
    if (!label && index > 0 && all === instructions[index - 1].frames) return NO_SOURCES;
    const frames = withoutLibraryDepths(all);
    // A branch target can be reached from anywhere, so its source is stated afresh.
    const stated = label ? 0 : commonDepth(before, frames);
    before = frames;
    const news = frames.slice(0, frames.length - stated).reverse();
    return news.map((frame, position) => lineOf(frame, stated + position));
  });
}

function sourceLinesOf(annotation: Annotation): (frame: Frame, depth: number) => SourceLine {
  const byNumber = new Map<number, SourceLine[]>();
  return (frame, depth) => {
    const others = getOrCreate(byNumber, frame.line, () => []);
    const known = others.find((other) => other.depth === depth && isSameFrame(other.frame, frame));
    if (known) return known;
    const line = { frame, depth, text: sourceRowText(annotation, frame, depth) };
    others.push(line);
    return line;
  };
}

function isSameFrame(a: Frame | undefined, b: Frame): boolean {
  return a?.line === b.line && a.file === b.file && a.symbol === b.symbol;
}

/** Of a library call that the user's code inlined, only the function called. Its insides would bury the code, and hovers have them. */
function withoutLibraryDepths(frames: Frame[]): Frame[] {
  const own = frames.length > 2 ? ownFrames(frames) : [];
  if (own.length === 0) return frames;
  const isOwn = (frame: Frame | undefined): boolean => !frame || frame.line === 0 || own.includes(frame);
  return frames.filter((frame, index) => isOwn(frame) || isOwn(frames.at(index + 1)));
}

/** How many frames, from the outermost on, need not be stated again. */
function commonDepth(before: Frame[], after: Frame[]): number {
  for (let depth = 0; depth < after.length; depth++) {
    const was = depth < before.length ? before[before.length - 1 - depth] : undefined;
    if (!isSameFrame(was, after[after.length - 1 - depth])) return depth;
  }
  // Coming back out of an inlined call is a change too.
  return after.length < before.length ? Math.max(0, after.length - 1) : after.length;
}

function sourceRowText({ sourceText }: Annotation, frame: Frame, depth: number): string {
  const place =
    frame.line > 0 ? `${baseName(frame.file)}:${frame.line}` : `${baseName(frame.file)} (no line)`;
  const inlined =
    depth > 0 ? `${" ".repeat(Math.min(depth, MAX_INDENT) - 1)}↳ ${shortName(frame.symbol)} ` : "";
  const code = sourceText.quote(frame);
  return printable(`; ${inlined}${place}  ${truncate(code, MAX_SOURCE_LENGTH)}`).trimEnd();
}

/** Enough of a name to know it by: `vector::size`, without namespaces or template arguments. */
export function shortName(symbol: string): string {
  const name = demangle(symbol);
  return name.includes("::") || name.includes("(")
    ? nameParts(name)
        .slice(-2)
        .join(name.includes("::") ? "::" : ".")
    : compactName(name);
}

/** Where the operands start in `codeText`. */
export function operandsColumn({ mnemonic }: AnnotatedInstruction): number {
  return Math.max(mnemonic.length, MNEMONIC_WIDTH) + 1;
}

function shownName(name: string): string {
  return PLAIN_NAME.test(name) ? name : printable(compactName(name));
}

export function codeText({ mnemonic, operands, target, destination }: AnnotatedInstruction): string {
  const name = destination && shownName(destination.name);
  let rest = operands;
  if (name)
    rest =
      target === undefined
        ? `${operands}  ; ${name}`
        : operands.slice(0, operands.lastIndexOf(" ") + 1) + name;
  return rest ? `${mnemonic.padEnd(MNEMONIC_WIDTH)} ${rest}` : mnemonic;
}
