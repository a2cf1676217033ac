// Follows lines from the text that was profiled to the text now in the editor.

import { diffArrays } from "diff";
import type { SourceFunction } from "../../../api/source";
import { groupBy } from "../../../base/collections";

/** Comparing costs the square of the number of changed lines. Past this many, the texts count as unrelated. */
const MAX_CHANGED_LINES = 2000;
/** How far from its own place a changed line's new form is looked for. */
const MAX_DRIFT = 8;

export interface MappedLine {
  /** From 1. An edited line maps to its new form, and a deleted one to the line after the gap. */
  line: number;
  isEdited: boolean;
  isDeleted?: true;
}

/** Undefined for a line that has no place any more, as in a deleted function. */
export type LineMap = (line: number) => MappedLine | undefined;

type Mapping = (MappedLine | undefined)[];

/** Indents, and so line endings, do not count. */
export function isSameText(before: string[], after: string[]): boolean {
  return before.length === after.length && before.every((text, index) => text.trim() === after[index].trim());
}

/** With `functionsIn`, a function keeps its lines wherever it is moved, and never takes those of one like it. */
export function mapLines(
  before: string[],
  after: string[],
  functionsIn: (lines: string[]) => SourceFunction[] = () => [],
): LineMap {
  if (isSameText(before, after))
    return (line) => (line > 0 && line <= before.length ? { line, isEdited: false } : undefined);
  const [old, current] = [before, after].map((lines) => lines.map((line) => line.trim()));
  const mapping = compare(old, current, 0);
  const pairs = pairFunctions(functionsIn(before), functionsIn(after), old, current);
  const isTaken = new Uint8Array(after.length + 1);
  for (const [, to] of pairs) isTaken.fill(1, to.firstLine, to.lastLine + 1);
  for (const [index, mapped] of mapping.entries())
    if (mapped && isTaken[mapped.line]) mapping[index] = undefined;
  for (const [from, to] of pairs) {
    compare(linesOf(from, old), linesOf(to, current), to.firstLine - 1).forEach(
      (mapped, index) => (mapping[from.firstLine - 1 + index] = mapped),
    );
  }
  return (line) => (line > 0 ? mapping.at(line - 1) : undefined);
}

function linesOf({ firstLine, lastLine }: SourceFunction, lines: string[]): string[] {
  return lines.slice(firstLine - 1, lastLine);
}

/** Namesakes, such as overloads, are told apart by their whole text, then by their heading, and then by their order. */
function pairFunctions(
  before: SourceFunction[],
  after: SourceFunction[],
  old: string[],
  current: string[],
): [SourceFunction, SourceFunction][] {
  const pairs = new Map<SourceFunction, SourceFunction>();
  const keys = [
    (source: SourceFunction, lines: string[]) => linesOf(source, lines).join("\n"),
    (source: SourceFunction, lines: string[]) => `${source.name}\n${lines[source.nameLine - 1]}`,
    (source: SourceFunction) => source.name,
  ];
  for (const keyOf of keys) {
    const taken = new Set(pairs.values());
    const candidates = groupBy(
      after.filter((source) => !taken.has(source)),
      (source) => keyOf(source, current),
    );
    for (const [key, sources] of groupBy(
      before.filter((source) => !pairs.has(source)),
      (source) => keyOf(source, old),
    )) {
      const partners = candidates.get(key);
      if (partners?.length === sources.length)
        sources.forEach((source, index) => pairs.set(source, partners[index]));
    }
  }
  return [...pairs];
}

/** `offset` is the number of lines above `after`. */
function compare(before: string[], after: string[], offset: number): Mapping {
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!changes) return before.map(() => undefined);
  const mapping: MappedLine[] = [];
  const added: number[] = [];
  let next = 0;
  for (const change of changes) {
    for (let count = 0; count < change.count; count++) {
      if (change.added) added.push(next++);
      else if (change.removed)
        mapping.push({ line: offset + Math.min(next + 1, after.length), isEdited: true, isDeleted: true });
      else mapping.push({ line: offset + ++next, isEdited: false });
    }
  }
  findNewForms(mapping, before, after, new Set(added), offset);
  return mapping;
}

/** Gives each removed line the added line nearby that is most like it. One that only moved gets the first pick. */
function findNewForms(
  mapping: MappedLine[],
  before: string[],
  after: string[],
  added: Set<number>,
  offset: number,
): void {
  const removed = [...mapping.keys()].filter((index) => mapping[index].isDeleted);
  const gaps = groupBy(removed, (index) => mapping[index].line);
  const offers = [...gaps].flatMap(([gap, indexes]) =>
    indexes.flatMap((from, position) => {
      const place = gap - offset - 1 + position;
      const nearby = Array.from({ length: 2 * MAX_DRIFT + 1 }, (_, step) => place + step - MAX_DRIFT);
      return nearby
        .filter((to) => added.has(to))
        .map((to) => ({ from, to, score: likeness(before[from], after[to]), drift: Math.abs(to - place) }))
        .filter(({ score, drift }) => score >= 1 / 2 || drift === 0);
    }),
  );
  for (const { from, to } of offers.sort((a, b) => b.score - a.score || a.drift - b.drift)) {
    if (mapping[from].isDeleted && added.delete(to))
      mapping[from] = { line: offset + to + 1, isEdited: true };
  }
}

/** The share of their words that two lines have in common. */
function likeness(a: string, b: string): number {
  if (a === b) return 1;
  const [first, second] = [a, b].map((text) => new Set(text.match(/\w+/g)));
  const shared = [...first].filter((word) => second.has(word)).length;
  return (2 * shared) / (first.size + second.size + 1);
}
