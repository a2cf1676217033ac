// How large a value can be, and how far it can move while a loop runs.

import type { Access, Register } from "../../isa/effects";
import type { Op } from "../code";
import { isInLoop, type Loop } from "../flow/loops";
import { onlyProducer, producersOf } from "./defUse";

const MAX_SPAN_DEPTH = 4;

/** The largest result of an instruction that keeps only some bits. Infinity for any other. */
export function largestResultOf({ effects }: Op): number {
  if (effects?.extension?.fromBits === 8 && !effects.extension.signedTo) return 0xff;
  const last = effects?.operands.at(-1);
  if (!effects || last?.kind !== "immediate" || last.value < 0n) return Infinity;
  const literal = Number(last.value);
  if (effects.opcode === "and") return literal;
  if (effects.opcode === "extractField") return 2 ** literal;
  return effects.opcode === "shiftRight" ? 2 ** (effects.bits - literal) : Infinity;
}

/** How far apart the addresses of an access can be while the loop runs. */
export function addressSpan(op: Op, { base, index, scale }: Access, loop: Loop): number {
  const spanOfPart = (register: Register | undefined): number =>
    register ? spanOf(op, register, loop, 0) : 0;
  return spanOfPart(base) + spanOfPart(index) * scale;
}

function spanOf(user: Op, register: Register, loop: Loop, depth: number): number {
  const { ops } = producersOf(user, register);
  const inside = ops.filter((op) => isInLoop(op, loop));
  if (inside.length === 0) return 0;
  const producer = inside[0];
  const effects = producer.effects;
  if (inside.length > 1 || depth > MAX_SPAN_DEPTH || effects?.writes[0] !== register) return Infinity;
  if (effects.constant !== undefined) return onlyProducer(user, register) ? 0 : Infinity;
  if ((effects.opcode === "xor" || effects.opcode === "or") && !producer.loads)
    return bitwiseSpan(producer, loop, depth + 1);
  const terms = effects.sum?.terms.map(
    (term) => spanOf(producer, term.register, loop, depth + 1) * Math.abs(term.factor),
  );
  return Math.min(largestResultOf(producer), terms?.reduce((total, span) => total + span, 0) ?? Infinity);
}

/** Mixing bits sets none above the highest of its inputs. */
function bitwiseSpan(op: Op, loop: Loop, depth: number): number {
  const inputs = op.effects?.sources ?? [];
  const spans = inputs.map((input) => {
    if (input.kind !== "register") return 0;
    if (input.modifier?.name === "lsr") return 2 ** (input.bits - input.modifier.amount);
    return input.modifier ? Infinity : spanOf(op, input.register, loop, depth);
  });
  return 2 * Math.max(...spans);
}
