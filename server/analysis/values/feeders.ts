// What a value in a loop is made from.

import { type Access, type Register, writesBack } from "../../isa/effects";
import type { Op } from "../code";
import { isInLoop, type Loop } from "../flow/loops";
import { producerInBlock, producersOf } from "./defUse";

/** An address or a condition takes a few dozen instructions at most. */
const MAX_FEEDERS = 64;

/** The instructions of a loop whose results reach some registers of `op`, however indirectly. */
export function feedersOf(op: Op, registers: Register[], loop: Loop): Op[] {
  // Round a loop as large as an interpreter's, everything feeds everything, so only the nearest count.
  if (!loop.isInnermost) return registers.flatMap((register) => producerInBlock(op, register) ?? []);
  const feeders = new Set<Op>();
  const stepped = new Set<Op>();
  const wanted = registers.map((register) => ({ user: op, register }));
  for (const { user, register } of wanted) {
    if (feeders.size > MAX_FEEDERS) break;
    for (const producer of producersIn(loop, user, [register])) {
      // A pre- or post-index only passes its base on. That owes nothing to what is loaded or stored.
      const isStep = producer.effects && writesBack(producer.effects, register);
      const seen = isStep ? stepped : feeders;
      if (seen.has(producer)) continue;
      seen.add(producer);
      const inputs = isStep
        ? [register]
        : producer.transfer === "call"
          ? []
          : (producer.effects?.reads ?? []);
      wanted.push(...inputs.map((input) => ({ user: producer, register: input })));
    }
  }
  return [...feeders];
}

/** The instructions of a loop that may have last written some registers of `op`. */
export function producersIn(loop: Loop | undefined, op: Op, registers: Register[]): Op[] {
  if (!loop) return [];
  const { stackPointer } = op.code.set;
  return registers
    .filter((register) => register !== stackPointer)
    .flatMap((register) => producersOf(op, register).ops)
    .filter((producer) => isInLoop(producer, loop));
}

export function addressRegisters({ base, index }: Access): Register[] {
  return [base, index].filter((register) => register !== undefined);
}
