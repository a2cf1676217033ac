// Def-use chains through registers and flags. Each question is a short search from the instruction that asks, so only
// hot code pays. Where a search cannot be sure, it gives the answer that forbids a rewrite.

import { getOrCreate } from "../../base/collections";
import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import type { Block, Producers } from "../flow/blocks";

/** How many instructions one search looks at before it gives up. */
export const SEARCH_LIMIT = 600;

/** It allows for what a call or an unknown instruction may do. */
export function mayWrite(op: Op, register: Register): boolean {
  const { effects, code } = op;
  if (!effects || effects.writes.includes(register)) return true;
  return op.callsOut && !code.convention.preserved.includes(register);
}

export function mayRead(op: Op, register: Register): boolean {
  const { effects, code } = op;
  if (!effects || effects.reads.includes(register)) return true;
  return op.callsOut && code.convention.arguments.includes(register);
}

/** What may have last written a register when `op` starts. */
export function producersOf(op: Op, register: Register): Producers {
  const local = producerInBlock(op, register);
  if (local) return { ops: [local], isComplete: true };
  return getOrCreate((op.block.reaching ??= new Map<Register, Producers>()), register, () =>
    producersAtStart(op.block, register),
  );
}

export function producerInBlock(op: Op, register: Register): Op | undefined {
  return lastWriter(op.block, register, op.index);
}

/** With `most`, the search gives up on finding more than that many. */
function producersAtStart(start: Block, register: Register, most = Infinity): Producers {
  const ops: Op[] = [];
  const seen = new Set<Block>();
  const open = [start];
  let isComplete = true;
  let steps = 0;
  for (const { isEntry, predecessors } of open) {
    steps += predecessors.length;
    if (steps > SEARCH_LIMIT) return { ops, isComplete: false };
    if (isEntry || predecessors.length === 0) isComplete = false;
    for (const block of predecessors.filter((before) => !seen.has(before))) {
      seen.add(block);
      const writer = lastWriter(block, register, block.last.index + 1);
      steps += block.last.index - (writer ?? block.first).index;
      if (writer && ops.push(writer) > most) return { ops, isComplete: false };
      if (!writer && block !== start) open.push(block);
    }
  }
  return { ops, isComplete };
}

function lastWriter({ first }: Block, register: Register, end: number): Op | undefined {
  const { ops } = first.code;
  for (let index = end - 1; index >= first.index; index--)
    if (mayWrite(ops[index], register)) return ops[index];
  return undefined;
}

/** The one instruction that, on every path, gives a register the value that `op` sees. */
export function onlyProducer(op: Op, register: Register): Op | undefined {
  const producer = producerInBlock(op, register) ?? onlyProducerAtStart(op.block, register);
  return producer?.effects?.writes.includes(register) ? producer : undefined;
}

function onlyProducerAtStart(block: Block, register: Register): Op | undefined {
  return getOrCreate((block.onlyReaching ??= new Map<Register, Op | undefined>()), register, () => {
    const { ops, isComplete } = producersAtStart(block, register, 1);
    return isComplete ? ops.at(0) : undefined;
  });
}

/** The instructions that can run after `from` and before `to`. Undefined unless every path to `to` passes `from`. */
function opsBetween(from: Op, to: Op): Op[] | undefined {
  const between = new Set<Op>();
  const reached = new Set([to]);
  for (const current of reached) {
    const { previous, block } = current;
    const isOpen = previous.length === 0 || (block.isEntry && current === block.first);
    if (isOpen || reached.size > SEARCH_LIMIT) return undefined;
    for (const before of previous.filter((candidate) => candidate !== from)) {
      between.add(before);
      reached.add(before);
    }
  }
  return [...between];
}

/** Whether `to` always finds a register as `from` left it. */
export function isUnchangedBetween(from: Op, to: Op, register: Register): boolean {
  return opsBetween(from, to)?.every((op) => !mayWrite(op, register)) ?? false;
}
