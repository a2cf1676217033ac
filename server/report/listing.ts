// Lays out an annotated function as rows of text. The editor and the terminal show the same rows.

import { demangle } from "../binary/demangle";
import type { Frame } from "../binary/dwarf/debugInfo";
import { nameParts } from "../binary/names";
import type { AnnotatedInstruction, Annotation } from "../profile/annotation";
import type { Profile, ProfileEvent } from "../profile/profile";
import { sourceOf } from "../profile/sourceCost";
import { hexDigits } from "../support/address";
import { baseName, countOf, formatShare, printable, truncate } from "../support/text";
import { figureName, formatFigure, heatBy } from "./figures";
import { NOT_TIME } from "./speDetail";

export type Row = { text: string } & (
  | { kind: "title" | "columns" | "label" }
  | { kind: "source"; frame: Frame }
  | { kind: "instruction"; instruction: AnnotatedInstruction; heat: number }
);

const SHARE_WIDTH = "100.00%".length;
const MAX_UNBROKEN_HEAD = "page-faults".length;
const MNEMONIC_WIDTH = 7;
const MAX_SOURCE_LENGTH = 160;
const MAX_NAME_LENGTH = 200;
/** Standard libraries inline dozens deep; indenting further would push the text out of view. */
const MAX_INDENT = 8;

/** `event` is the one that colours the heat. */
export function layOut(annotation: Annotation, event: ProfileEvent): Row[] {
  const { profile, instructions } = annotation;
  const columns = columnsOf(profile, event);
  const heads = columns.map((column) => columnHead(printable(figureName(column))));
  const headRows = [0, 1].map((row) => heads.map((head) => head[row]).join("  "));
  const margin = " ".repeat(headRows[1].length + 2);
  const addressWidth = hexDigits(instructions.at(-1)?.address ?? 0).length;
  const heatOf = heatBy(event, instructions);

  const rows = titleRows(annotation, event);
  for (const text of headRows) if (text.trim()) rows.push({ kind: "columns", text: text.trimEnd() });
  let shown: Frame[] = [];
  for (const instruction of instructions) {
    if (instruction.label) rows.push({ kind: "label", text: `${margin}${printable(instruction.label)}:` });
    // A branch target can be reached from anywhere, so its source is stated afresh.
    const frames = instruction.frames.toReversed();
    for (let depth = instruction.label ? 0 : commonDepth(shown, frames); depth < frames.length; depth++) {
      rows.push({
        kind: "source",
        frame: frames[depth],
        text: margin + sourceText(annotation, frames[depth], depth),
      });
    }
    shown = frames;
    const shares = columns.map((column, index) =>
      shareCell(annotation, instruction, column).padStart(heads[index][1].length),
    );
    const text = [
      ...shares,
      hexDigits(instruction.address).padStart(addressWidth),
      codeText(instruction),
    ].join("  ");
    rows.push({
      kind: "instruction",
      instruction,
      heat: heatOf(instruction.cost),
      text,
    });
  }
  return rows;
}

/** SPE has too many figures for a half-width pane, so it adds two: L1 misses, and the chosen one or latency. */
function columnsOf(profile: Profile, event: ProfileEvent): ProfileEvent[] {
  if (!profile.recording.spe) return profile.events;
  const columns = [...profile.events, profile.eventNamed("l1-miss")];
  return [...columns, columns.includes(event) ? profile.eventNamed("mean-latency") : event];
}

/** Two rows of equal width. A long name is broken at a hyphen, to leave a half-width pane room for the code. */
function columnHead(label: string): string[] {
  const hyphen = label.length > MAX_UNBROKEN_HEAD ? label.lastIndexOf("-") + 1 : 0;
  const parts = [label.slice(0, hyphen), label.slice(hyphen)];
  return parts.map((part) => part.padStart(Math.max(SHARE_WIDTH, parts[0].length, parts[1].length)));
}

function titleRows({ profile, subject, architecture }: Annotation, event: ProfileEvent): Row[] {
  const share = formatShare(subject.cost.shareOf(profile.total, event.index), 2);
  const lines = [
    `; ${subject.label} in ${subject.module.name} (${architecture})`,
    `; ${share} of the program's ${event.label}, ${countOf(subject.cost.samples[event.index], "sample")}`,
    `; Percentages below are shares of this function${event.ratio?.unit === "rate" ? ", except the rate" : ""}.`,
    ...(profile.recording.spe ? [`; ${NOT_TIME}`] : []),
    "",
  ];
  return lines.map((text) => ({ kind: "title", text: printable(text) }));
}

/** How many frames, from the outermost on, need not be stated again. */
function commonDepth(before: Frame[], after: Frame[]): number {
  const isSame = (frame: Frame, depth: number): boolean =>
    depth < before.length &&
    frame.line === before[depth].line &&
    frame.file === before[depth].file &&
    frame.symbol === before[depth].symbol;
  const depth = after.findIndex((frame, depth) => !isSame(frame, depth));
  if (depth >= 0) return depth;
  // Coming back out of an inlined call is a change too.
  return after.length < before.length ? Math.max(0, after.length - 1) : after.length;
}

function sourceText({ profile, subject }: Annotation, frame: Frame, depth: number): string {
  const place =
    frame.line > 0 ? `${baseName(frame.file)}:${frame.line}` : `${baseName(frame.file)} (no line)`;
  const inlined =
    depth > 0 ? `${" ".repeat(Math.min(depth, MAX_INDENT) - 1)}↳ ${shortName(frame.symbol)} ` : "";
  const code = sourceOf(profile, subject, frame)?.lines()[frame.line - 1]?.trim() ?? "";
  return printable(`; ${inlined}${place}  ${truncate(code, MAX_SOURCE_LENGTH)}`).trimEnd();
}

/** Enough of a name to know it by: `vector::size`, without namespaces or template arguments. */
export function shortName(symbol: string): string {
  const name = demangle(symbol);
  return name.includes("::") || name.includes("(")
    ? nameParts(name)
        .slice(-2)
        .join(name.includes("::") ? "::" : ".")
    : name;
}

function shareCell({ subject }: Annotation, { cost }: AnnotatedInstruction, event: ProfileEvent): string {
  return cost.samples[event.index] > 0 ? formatFigure(event, cost, subject.cost, 2) : "";
}

export function codeText({ mnemonic, operands, target, destination }: AnnotatedInstruction): string {
  const name = destination && printable(truncate(destination.name, MAX_NAME_LENGTH));
  let rest = operands;
  if (name) rest = target === undefined ? `${operands}  ; ${name}` : operands.replace(/\S+$/, () => name);
  return `${mnemonic.padEnd(MNEMONIC_WIDTH)} ${rest}`.trimEnd();
}
