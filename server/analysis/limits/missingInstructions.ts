// Work that a compiler spells out for x86-64 in a dozen instructions, unless the build allows the one that does it.

import type { MissingInstruction } from "../../api/explain";
import { isRegister, type Operation } from "../../isa/effects";
import type { Op } from "../code";
import { constantIn } from "../values/constants";
import { onlyProducer, producerInBlock } from "../values/defUse";
import { type Region, sampledOps, type Verdict } from "./region";
import { TELLING_PART } from "./stalls";

const EVEN_BITS: (bigint | undefined)[] = [0x5555_5555n, 0x5555_5555_5555_5555n];
/** About this many instructions stand in for one, with the copies between them. */
const STAND_IN_LENGTH = 14;
const STAND_INS: [MissingInstruction, (op: Op) => boolean][] = [
  ["bitCount", startsCount],
  ["rounding", mendsTruncation],
];

export function missingInstruction(region: Region): Verdict | undefined {
  const { code } = region.ops[0];
  if (code.architecture !== "x86-64" || !["c", "rust"].includes(code.language)) return undefined;
  const ops = sampledOps(region);
  for (const [instruction, isTelltale] of STAND_INS) {
    const found = ops.filter(isTelltale);
    const part = Math.min(1, (STAND_IN_LENGTH * found.length) / ops.length);
    if (part < TELLING_PART) continue;
    return {
      limit: { cause: "build", kind: "missingInstruction", instruction },
      certainty: "likely",
      at: found[0],
      saving: { low: 0.5 * part, high: 0.9 * part },
    };
  }
  return undefined;
}

/** The branch around gcc's rounding is taken only for huge numbers, and so is never guessed wrong. */
export function guardsRounding({ next }: Op): boolean {
  return next.some(({ block }) => block.predecessors.length === 1 && block.ops.some(mendsTruncation));
}

/** gcc rounds by converting to an integer and back. It then adds or subtracts a one, under a mask that a compare made. */
function mendsTruncation(op: Op): boolean {
  if (op.effects?.operation !== "floatAdd") return false;
  const inputsOf = (users: Op[], operation: Operation): Op[] =>
    users
      .flatMap((user) =>
        (user.effects?.reads ?? []).flatMap((register) => producerInBlock(user, register) ?? []),
      )
      .filter(({ effects }) => effects?.operation === operation);
  const compares = inputsOf(inputsOf([op], "vectorInteger"), "floatOther");
  return compares.length > 0 && inputsOf(inputsOf([op], "convert"), "convert").length > 0;
}

/** A count begins with `x - (x >> 1 & 0x55…)`. Reversing or interleaving bits takes the same mask, but subtracts nothing. */
function startsCount(op: Op): boolean {
  const subtracted = op.opcode === "subtract" ? op.effects?.sources.at(-1) : undefined;
  const mask = isRegister(subtracted) ? onlyProducer(op, subtracted.register) : undefined;
  if (mask?.opcode !== "and") return false;
  return (mask.effects?.sources ?? []).some((source) =>
    EVEN_BITS.includes(
      isRegister(source)
        ? constantIn(mask, source.register)?.value
        : source.kind === "immediate"
          ? source.value
          : undefined,
    ),
  );
}
