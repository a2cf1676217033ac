// Looks at the instructions near one in its block, for the rules that fold one instruction into another.

import type { Register } from "../../isa/effects";
import { Op } from "../code";
import { mayRead, mayWrite } from "../values/defUse";
import { livenessAfter } from "../values/liveness";

/** How far apart two instructions may be. It keeps the rules linear in a long block. */
const WINDOW = 32;

/** The instructions just before `op` in its block, nearest first. They run exactly as often as it does. */
export function opsBefore({ code, block, index }: Op): Op[] {
  return code.ops.slice(Math.max(block.first.index, index - WINDOW), index).reverse();
}

export function opsAfter({ code, block, index }: Op): Op[] {
  return code.ops.slice(index + 1, Math.min(block.last.index, index + WINDOW) + 1);
}

/** The instruction of the same block whose main result `op` finds in a register. */
export function nearbyProducer(op: Op, register: Register): Op | undefined {
  const producer = opsBefore(op).find((before) => mayWrite(before, register));
  return producer?.effects?.writes[0] === register ? producer : undefined;
}

/** The instructions between two that are in one block. */
export function opsWithin(from: Op, to: Op): Op[] {
  return from.code.ops.slice(from.index + 1, to.index);
}

export function touches(op: Op, register: Register): boolean {
  return mayRead(op, register) || mayWrite(op, register);
}

/**
 * Whether `consumer` alone needs the result of `producer`, and nothing needs its flags. If so, the registers to warn
 * of, as `Hazard.unlessReturned`.
 */
export function soleUse(producer: Op, consumer: Op): Register[] | undefined {
  const result = producer.effects?.writes[0];
  if (result === undefined || result === producer.code.set.stackPointer) return undefined;
  if (setsLiveFlags(producer)) return undefined;
  const liveness = livenessAfter(producer, result, [consumer]);
  if (liveness === "live") return undefined;
  return liveness === "maybeResult" ? [result] : [];
}

export function setsLiveFlags(op: Op): boolean {
  return op.code.set.flags.some(
    (flag) => op.effects?.writes.includes(flag) && livenessAfter(op, flag) !== "dead",
  );
}

/** Another instruction in the place of `op`, so that we can ask what it would read or cost. */
export function respelled(op: Op, text: string): Op {
  const [mnemonic, ...operands] = text.split(" ");
  const other = new Op(op.code, op.index, { ...op.instruction, mnemonic, operands: operands.join(" ") });
  other.block = op.block;
  return other;
}

/** Whether `op` would read a register if it were spelled as `text`. It is true too if we cannot tell. */
export function wouldRead(op: Op, text: string, register: Register): boolean {
  return respelled(op, text).effects?.reads.includes(register) ?? true;
}

/** Whether it does nothing that a barrier could be there to order. */
export function isInert(op: Op): boolean {
  const { effects } = op;
  if (!effects || op.loads || op.stores || op.callsOut) return false;
  return effects.operation !== "system" && effects.operation !== "barrier";
}
