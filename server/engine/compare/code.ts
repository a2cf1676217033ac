// Lines up the instructions of two builds of a function.

import { diffArrays } from "diff";
import type { Pair } from "../../api/comparison";
import type { Instruction } from "../../isa/instruction";
import type { AnnotatedInstruction, Annotation } from "../../profile/annotation";

/** Comparing costs the square of the number of changed instructions. Past this many, the two count as unrelated. */
const MAX_CHANGES = 2000;
const LAST_NUMBER = /(0x[0-9a-f]+|\b\d+)(?=[^\d]*$)/;
const FROM_PC = /(?<=\brip )[+-] \w+|-?\w+(?=\(%rip\))/;

type Shaped = Instruction & Pick<AnnotatedInstruction, "destination">;

/** A row of two listings, by the instructions' indexes. It `isSame` if both sides have the same one there. */
interface AlignedPair {
  indexes: Partial<Pair<number>>;
  isSame: boolean;
}

export function alignCode(before: Annotation | undefined, after: Annotation | undefined): AlignedPair[] {
  const [old, next] = [before?.instructions ?? [], after?.instructions ?? []];
  const changes =
    before?.architecture === after?.architecture
      ? diffArrays(old.map(shapeOf), next.map(shapeOf), { maxEditLength: MAX_CHANGES })
      : undefined;
  const rows: AlignedPair[] = [];
  const done = { before: 0, after: 0 };
  const flush = (end: Pair<number>, isSame: boolean): void => {
    while (done.before < end.before || done.after < end.after) {
      const before = done.before < end.before ? done.before++ : undefined;
      rows.push({ indexes: { before, after: done.after < end.after ? done.after++ : undefined }, isSame });
    }
  };
  const seen = { before: 0, after: 0 };
  for (const { added, removed, count } of changes ?? []) {
    if (!added && !removed) flush(seen, false);
    if (!added) seen.before += count;
    if (!removed) seen.after += count;
    if (!added && !removed) flush(seen, true);
  }
  flush({ before: old.length, after: next.length }, false);
  return rows;
}

/** Whether only addresses differ. */
export function isSameCode(old: Shaped[], next: Shaped[]): boolean {
  return old.length === next.length && old.every((each, index) => shapeOf(each) === shapeOf(next[index]));
}

/** An instruction without the addresses that any rebuild moves. */
function shapeOf({ mnemonic, operands, target, reference, transfer, destination }: Shaped): string {
  if (target === undefined && reference === undefined && mnemonic !== "adrp")
    return `${mnemonic} ${operands}`;
  const callee = transfer === "call" ? destination?.name : "";
  return `${mnemonic} ${operands.replace(FROM_PC.test(operands) ? FROM_PC : LAST_NUMBER, "")} ${callee}`;
}
