// The part of `address-mode` that finds a pointer stepped beside its access, where AArch64 has a pre- or post-index.

import { type Access, isRegister } from "../../../isa/effects";
import { operandsOf } from "../../../isa/rewrite/spell";
import { isPreIndexed, writeBackForm } from "../../../isa/rewrite/writeBack";
import type { Op } from "../../code";
import { refOf } from "../../ref";
import { mayWrite } from "../../values/defUse";
import { livenessAfter } from "../../values/liveness";
import { opsAfter, opsBefore, opsWithin, touches } from "../neighbours";
import type { Hazard } from "../rule";

export function writeBackHazard(op: Op, access: Access): Hazard<"address-mode"> | undefined {
  const { base, index } = access;
  if (op.code.architecture !== "aarch64" || !op.block.loop || !base || base === "sp" || index)
    return undefined;
  // Writing back to a register that is also the data is unpredictable.
  if (operandsOf(op).some((operand) => isRegister(operand) && operand.register === base)) return undefined;
  for (const neighbours of [opsAfter(op), opsBefore(op)]) {
    const step = neighbours.find((other) => touches(other, base));
    const code = step && isSettled(op, step) ? writeBackForm(op, step, step.index > op.index) : undefined;
    if (step && code && livenessAfter(step, base, [op]) === "live") return hazardOf(op, step, code);
  }
  return undefined;
}

/** Whether the access would find the amount as a later step does. */
function isSettled(op: Op, step: Op): boolean {
  const amount = step.effects?.sources.at(1);
  return !isRegister(amount) || opsWithin(op, step).every((other) => !mayWrite(other, amount.register));
}

function hazardOf(op: Op, step: Op, code: string): Hazard<"address-mode"> {
  return {
    at: op,
    related: [step],
    facts: { kind: isPreIndexed(code) ? "pre-index" : "post-index", step: refOf(step) },
    rewrite: { replaces: [step, op], code: [code] },
  };
}
