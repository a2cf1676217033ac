// The part of a loop that decides when it ends: its exits, what they are worked out from, and the branches that choose among those.

import type { Op } from "../code";
import { isInLoop, type Loop } from "../flow/loops";
import { producersIn } from "../values/feeders";

export class ExitSlice {
  readonly ops = new Set<Op>();

  constructor(
    private readonly loop: Loop,
    exits: Op[],
  ) {
    const forks = loop.ops().filter(({ next }) => next.length > 1);
    for (let added = exits; added.length > 0;) {
      this.include(added);
      added = forks.filter((fork) => !this.ops.has(fork) && this.firstFrom(fork.next).length > 1);
    }
  }

  /** Where the slice is next met on the ways from `starts`. The start of an iteration counts as meeting it. */
  firstFrom(starts: Op[]): Op[] {
    const isMet = (op: Op): boolean => this.ops.has(op) || op === this.loop.header.first;
    const reached = new Set(starts);
    for (const op of reached)
      if (!isMet(op) && isInLoop(op, this.loop)) op.next.forEach((next) => reached.add(next));
    return [...reached].filter(isMet);
  }

  private include(roots: Op[]): void {
    const stores = this.loop.ops().filter((op) => op.stores);
    const open = [...roots];
    for (const op of open) {
      if (this.ops.has(op)) continue;
      this.ops.add(op);
      open.push(...producersIn(this.loop, op, op.effects?.reads ?? []));
      if (op.loads) open.push(...stores.filter((store) => placeOf(store) === placeOf(op)));
    }
  }
}

/** It is the same for two accesses that name their address alike. */
export function placeOf({ effects }: Op): string | undefined {
  const access = effects?.accesses.at(0);
  return access && `${access.base} ${access.index} ${access.offset}`;
}
