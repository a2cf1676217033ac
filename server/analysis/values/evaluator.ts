// The one pass that turns instructions into values. `FunctionValues` runs it backwards over def-use chains, for what
// holds on every path. `Path` runs it forwards along one path, for strides, induction variables and exit tests.

import { getOrCreate } from "../../base/collections";
import type { Access, Effects, Register, Sum } from "../../isa/effects";
import type { Op } from "../code";
import { add, constantValue, type Value } from "./value";

/** A sum of more terms than this is no address. Letting it grow would make a long sum quadratic. */
const MAX_TERMS = 8;

export abstract class Evaluator {
  private readonly ids = new Map<string, number>();

  /** The value of a register when `op` starts. */
  abstract before(op: Op, register: Register): Value;

  addressOf(op: Op, access: Access): Value {
    return this.sumOf(op, addressSum(access));
  }

  /** What `op` leaves in a register, if that is a constant or a sum. */
  protected affineResult(
    op: Op,
    { constant, sum, accesses, writes }: Effects,
    register: Register,
  ): Value | undefined {
    const step = accesses.find(({ base, step }) => base === register && step !== undefined)?.step;
    if (step !== undefined)
      return add(
        this.before(op, register),
        typeof step === "number" ? constantValue(step) : this.before(op, step),
      );
    if (register !== writes[0]) return undefined;
    if (constant !== undefined) return constantValue(Number(BigInt.asIntN(64, constant)));
    const total = sum && this.sumOf(op, sum);
    return total && total.terms.length <= MAX_TERMS && Number.isSafeInteger(total.offset) ? total : undefined;
  }

  /** Atoms with the same description get the same id, and so are equal. */
  protected idOf(description: string): number {
    return getOrCreate(this.ids, description, () => this.ids.size);
  }

  private sumOf(op: Op, { terms, offset }: Sum): Value {
    return terms.reduce(
      (total, { register, factor }) => add(total, this.before(op, register), factor),
      constantValue(offset),
    );
  }
}

export function addressSum({ base, index, scale, offset }: Access): Sum {
  const terms = [
    ...(base ? [{ register: base, factor: 1 }] : []),
    ...(index ? [{ register: index, factor: scale }] : []),
  ];
  return { terms, offset };
}
