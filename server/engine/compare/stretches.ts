// Lines up two versions of a source file.

import type { Pair } from "../../api/comparison";
import { findFunctions } from "../../read/locate/source/functions";
import { mapLines } from "../../read/locate/source/lineMap";

/** Lines that are compared as one. All count from 1. */
export interface Stretch {
  /** Where it is in the new text. */
  line: number;
  /** One line of each side; or for an edit, those taken out and those put in. */
  lines: Pair<number[]>;
  isEdited: boolean;
}

/** Each side's lines, by number. Neighbouring edits share a stretch, since cost moves freely among rewritten lines. */
export function stretchesOf({ before, after }: Pair<string[]>, path: string): Pair<Map<number, Stretch>> {
  const follow = mapLines(before, after, (lines) => findFunctions(path, lines.join("\n")));
  const mapped = before.map((_, index) => follow(index + 1));
  const stretches = { before: new Map<number, Stretch>(), after: new Map<number, Stretch>() };
  const add = (stretch: Stretch, side: keyof Pair<unknown>, line: number): void => {
    stretch.lines[side].push(line);
    stretches[side].set(line, stretch);
  };
  const editAt = (line: number): Stretch | undefined => {
    const stretch = stretches.after.get(line);
    return stretch?.isEdited ? stretch : undefined;
  };

  const kept = new Set(mapped.flatMap((now) => (now && !now.isEdited ? now.line : [])));
  for (let line = 1; line <= after.length; line++)
    add(kept.has(line) ? create(line, false) : (editAt(line - 1) ?? create(line, true)), "after", line);

  let place = 1;
  for (const [index, now] of mapped.entries()) {
    place = now?.line ?? place;
    const above = stretches.before.get(index);
    const removal = above?.lines.after.length === 0 ? above : create(place, true);
    const stretch =
      now && (now.isDeleted ? (editAt(place) ?? editAt(place - 1)) : stretches.after.get(place));
    add(stretch ?? removal, "before", index + 1);
  }
  return stretches;
}

function create(line: number, isEdited: boolean): Stretch {
  return { line, isEdited, lines: { before: [], after: [] } };
}
