// The exact constant that a register holds, and the instructions that build it.

import { type Effects, isPlainMove, isRegister, type Register } from "../../isa/effects";
import type { Op } from "../code";
import { onlyProducer } from "./defUse";

export interface BuiltConstant {
  /** It is never negative. */
  value: bigint;
  ops: Op[];
}

const MAX_STEPS = 6;
const HALFWORD = 0xffffn;

/** The value of a general register when `op` starts. */
export function constantIn(op: Op, register: Register, depth = 0): BuiltConstant | undefined {
  const producer = depth < MAX_STEPS ? onlyProducer(op, register) : undefined;
  const effects = producer?.effects;
  if (!producer || effects?.writes[0] !== register) return undefined;
  if (effects.constant !== undefined) return { value: effects.constant, ops: [producer] };
  const step = stepOf(effects);
  const before = step && constantIn(producer, step.from, depth + 1);
  return (
    before && {
      value: BigInt.asUintN(effects.bits, step.apply(before.value)),
      ops: [...before.ops, producer],
    }
  );
}

/** Compilers build a constant with copies, the `add` after an `adrp`, and `movk`. */
function stepOf(effects: Effects): { from: Register; apply(value: bigint): bigint } | undefined {
  const [, source, addend] = effects.operands;
  if (effects.opcode === "insertImmediate" && source.kind === "immediate") {
    const kept = ~(HALFWORD << BigInt(source.shift ?? 0));
    return { from: effects.writes[0], apply: (value) => (value & kept) | source.value };
  }
  if (!isRegister(source)) return undefined;
  if (effects.opcode === "add" && addend?.kind === "immediate")
    return { from: source.register, apply: (value) => value + addend.value };
  return isPlainMove(effects) && effects.merges.length === 0
    ? { from: source.register, apply: (value) => value }
    : undefined;
}
