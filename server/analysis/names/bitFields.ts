// Tells which of the bit-fields that share a word an instruction means, by the mask that it is used with.

import { type Effects, isRegister } from "../../isa/effects";
import type { Op } from "../code";
import { consumersOf } from "../values/liveness";
import { levelsOf, type Part } from "./parts";
import type { Place } from "./values";

const BITS_PER_BYTE = 8;
const WORD_BITS = 64;
const TESTS_ONE_BIT = /^(tbn?z|bt)$/;

export function narrowedToMask(parts: Part[], op: Op, place: Place): Part[] {
  const hasBits = parts.some(({ steps }) => steps.some((step) => step.kind === "member" && step.member.bits));
  const mask = hasBits ? maskOf(op) : undefined;
  if (mask === undefined) return parts;
  const touched = parts.filter((part) => {
    const step = part.steps.at(-1);
    if (step?.kind !== "member") return true;
    const { bits, offset, size } = step.member;
    const start = levelsOf(part, place)[part.steps.length - 1].offset;
    const first = (bits?.first ?? offset * BITS_PER_BYTE) - start * BITS_PER_BYTE;
    const count = bits?.count ?? size * BITS_PER_BYTE;
    const isInWord = [first, count].every(
      (number) => Number.isInteger(number) && Math.abs(number) <= WORD_BITS,
    );
    return !isInWord || ((((1n << BigInt(count)) - 1n) << BigInt(first)) & mask) !== 0n;
  });
  return touched.length > 0 ? touched : parts;
}

/** The bits of its memory operand that matter. Undefined if all may. */
function maskOf(op: Op): bigint | undefined {
  const { effects } = op;
  if (!effects) return undefined;
  if (effects.operation !== "load") return bitsUsedBy(op, effects, op.stores);
  const rest = op.block.ops.slice(op.index - op.block.first.index + 1);
  const isWrittenBack = rest.some(
    (each) => each.stores && each.instruction.operands.includes(memoryTextOf(effects)),
  );
  return isWrittenBack ? undefined : bitsPickedFrom(op, true);
}

/** The value must go no further than a shift and one instruction that picks bits from it. */
function bitsPickedFrom(producer: Op, mayShift: boolean): bigint | undefined {
  const register = producer.effects?.writes.at(0);
  const [user, another] =
    register === undefined
      ? []
      : consumersOf(producer, register).ops.filter(({ transfer }) => transfer !== "return");
  if (!user?.effects || another) return undefined;
  const shift = user.effects.operands.at(-1);
  if (user.opcode !== "shiftRight" || shift?.kind !== "immediate")
    return bitsUsedBy(user, user.effects, false);
  const mask = mayShift ? bitsPickedFrom(user, false) : undefined;
  return mask && mask << shift.value;
}

function bitsUsedBy({ mnemonic }: Op, { opcode, operands }: Effects, isUpdate: boolean): bigint | undefined {
  const [first, second] = operands.flatMap((operand) => (operand.kind === "immediate" ? operand.value : []));
  if (first === undefined || operands.some((operand) => isRegister(operand) && operand.isHighByte))
    return undefined;
  if (TESTS_ONE_BIT.test(mnemonic)) return 1n << (first & 63n);
  if (opcode === "extractField") return ((1n << second) - 1n) << first;
  if (opcode === "and") return isUpdate ? ~first : first;
  return opcode === "test" || (isUpdate && (opcode === "or" || opcode === "xor")) ? first : undefined;
}

function memoryTextOf({ operands }: Effects): string {
  return operands.find(({ kind }) => kind === "memory")?.text ?? "";
}
