// Where a loop is left, other than for a panic or an abort.

import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { isInLoop, type Loop } from "../flow/loops";
import type { Returns } from "./returns";

export interface Exits {
  branches: Op[];
  /** A loop that tests first runs its test once more than its body. */
  testsFirst: boolean;
}

export function exitsOf(loop: Loop, returns: Returns): Exits {
  // A program's outermost loop may be followed by `exit`.
  const isExit = (to: Block): boolean =>
    !isInLoop(to.first, loop) && (returns.isDeadEnd(loop.header) || !returns.isDeadEnd(to));
  const branches = loop.blocks.filter(({ successors }) => successors.some(isExit)).map(({ last }) => last);
  const ops = loop.ops();
  return { branches, testsFirst: branches.every((exit) => ops.indexOf(exit) < ops.length / 2) };
}
