// Follows lines from the text that was profiled to the text now in the editor.

import { diffArrays } from "diff";

/** Comparing costs the square of the number of changed lines. Past this many, the texts count as unrelated. */
const MAX_CHANGED_LINES = 2000;

export interface MappedLine {
  /** From 1. An edited or deleted line maps to where its replacement starts. */
  line: number;
  isEdited: boolean;
}

export type LineMap = (line: number) => MappedLine | undefined;

export function mapLines(before: string[], after: string[]): LineMap {
  const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());
  const changes = diffArrays(trimmed(before), trimmed(after), { maxEditLength: MAX_CHANGED_LINES }) ?? [];
  const mapped: MappedLine[] = [];
  let line = 1;
  for (const { added, removed, count } of changes) {
    for (let index = 0; !added && index < count; index++) {
      mapped.push({ line: removed ? Math.min(line, after.length) : line + index, isEdited: removed });
    }
    if (!removed) line += count;
  }
  return (line) => (line > 0 ? mapped.at(line - 1) : undefined);
}
