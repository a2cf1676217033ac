// The way back from a sample to its caller. Running a function's epilogue restores the registers that the caller counts with.

import { getOrCreate } from "../../base/collections";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import type { Machine } from "./machine";
import type { ElfAddress } from "../../base/address";

/** An instruction that a thread is at, or a call that it is in, with the state just before that. */
export interface Activation {
  op: Op;
  machine: Machine;
}

export class Returns {
  private readonly ways = new Map<Block, Op[] | undefined>();

  /** Whether it can only end in a panic or an abort, as a failed bounds check does. */
  isDeadEnd(block: Block): boolean {
    return this.wayFrom(block) === undefined;
  }

  /** The ELF address that the function returns to, and the state there. */
  leave({ op, machine: before }: Activation): { address: ElfAddress; machine: Machine } | undefined {
    const way = this.wayFrom(op.block)?.slice(op.index - op.block.first.index);
    const last = way?.at(-1);
    if (!way || last?.transfer !== "return" || !last.effects) return undefined;
    const machine = before.copy();
    way.slice(0, -1).forEach((each) => machine.run(each));
    const { accesses, reads } = last.effects;
    const address = machine.at(accesses.length > 0 ? machine.addressOf(accesses[0]) : reads[0]);
    machine.run(last);
    return Number.isNaN(address) ? undefined : { address: (address - machine.slide) as ElfAddress, machine };
  }

  private wayFrom(start: Block): Op[] | undefined {
    return getOrCreate(this.ways, start, shortestWayOut);
  }
}

function shortestWayOut(start: Block): Op[] | undefined {
  const reachedFrom = new Map<Block, Block | undefined>([[start, undefined]]);
  for (const block of reachedFrom.keys()) {
    if (block.last.transfer === "return" || (block.leaves && block.last.transfer === "jump")) {
      const way: Op[] = [];
      for (let at: Block | undefined = block; at; at = reachedFrom.get(at)) way.unshift(...at.ops);
      return way;
    }
    for (const next of block.successors) if (!reachedFrom.has(next)) reachedFrom.set(next, block);
  }
  return undefined;
}
