// A page's text and cells: how renderers read them, and how features make the common ones.

import type { FunctionRef } from "../../api/profile";
import type { SourceLine } from "../../api/source";
import { type ElfAddress, hexDigits } from "../../base/address";
import { baseName, printable, truncate } from "../../base/text";
import type { Cell, Paragraph, Span, Table, Text } from "./model";

/** Above any sentence of ours. Only the names of heavily templated functions are longer. */
const MAX_TEXT_LENGTH = 2000;
const MAX_INDENT = 40;

export interface FullCell {
  content: Text;
  bar: number | undefined;
  depth: number;
}

/** One printable line of bounded length. */
export function clean(text: string): string {
  return printable(truncate(text, MAX_TEXT_LENGTH)).toWellFormed();
}

export function spansOf(text: Text): Span[] {
  return [text]
    .flat()
    .map((part) => (typeof part === "string" ? { text: clean(part) } : { ...part, text: clean(part.text) }));
}

export function plainText(text: Text): string {
  return spansOf(text)
    .map((span) => span.text)
    .join("");
}

export function fullCell(cell: Cell = ""): FullCell {
  if (typeof cell === "string" || !("content" in cell)) return { content: cell, bar: undefined, depth: 0 };
  return {
    content: cell.content,
    bar: cell.bar === undefined ? undefined : clamp(cell.bar, 1),
    depth: Math.round(clamp(cell.depth ?? 0, MAX_INDENT)),
  };
}

/** Between 0 and `most`. What is not a number is 0. */
export function clamp(value: number, most: number): number {
  return value > 0 ? Math.min(value, most) : 0;
}

/** Prose in which `backticks` mark code, as findings are written. */
export function prose(text: string): Span[] {
  return text
    .split(/(?<!`)`([^`]+)`(?!`)/)
    .map((part, index) => (index % 2 === 0 ? { text: part } : { text: part, style: "code" }));
}

export function note(text: Text): Paragraph {
  return { kind: "paragraph", tone: "note", text };
}

export function warning(text: Text): Paragraph {
  return { kind: "paragraph", tone: "warning", text };
}

export function muted(text: string): Span {
  return { text, style: "muted" };
}

export function numeric(title: string): Table["columns"][number] {
  return { title, isNumeric: true };
}

export function sourceSpan({ file, line, source }: SourceLine): Span {
  return { text: `${baseName(file)}:${line}`, link: source && { file: source.path, line } };
}

export function functionSpan(ref: FunctionRef): Span {
  return { text: ref.title, style: "code", link: { function: ref } };
}

export function addressSpan(ref: FunctionRef, address: ElfAddress): Span {
  return { text: hexDigits(address), style: "code", link: { function: ref, address } };
}

/** From each button's text to the command that it runs. */
export function buttons(commands: Record<string, string>): Paragraph {
  return {
    kind: "paragraph",
    text: Object.entries(commands).flatMap(([text, command]) => [{ text, link: { command } }, " "]),
  };
}
