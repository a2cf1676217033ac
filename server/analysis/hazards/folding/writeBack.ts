// The part of `address-mode` that finds a pointer stepped beside its access, where AArch64 has a pre- or post-index.

import { type Access, isRegister } from "../../../isa/effects";
import { operandsOf } from "../../../isa/rewrite/spell";
import { writeBackForm } from "../../../isa/rewrite/writeBack";
import { cite } from "../../cite";
import type { Op } from "../../code";
import { livenessAfter, mayWrite } from "../../values/defUse";
import { opsAfter, opsBefore, opsWithin, touches } from "../neighbours";
import type { Hazard } from "../rule";

export function writeBackHazard(op: Op, access: Access): Hazard | undefined {
  const { base, index } = access;
  if (op.code.architecture !== "aarch64" || !op.block.loop || !base || base === "sp" || index)
    return undefined;
  // Writing back to a register that is also the data is unpredictable.
  if (operandsOf(op).some((operand) => isRegister(operand) && operand.register === base)) return undefined;
  for (const neighbours of [opsAfter(op), opsBefore(op)]) {
    const step = neighbours.find((other) => touches(other, base));
    const code = step && isSettled(op, step) ? writeBackForm(op, step, step.index > op.index) : undefined;
    if (step && code && livenessAfter(step, base, [op]) === "live") return describe(op, step, code);
  }
  return undefined;
}

/** Whether the access would find the amount as a later step does. */
function isSettled(op: Op, step: Op): boolean {
  const amount = step.effects?.sources.at(1);
  return !isRegister(amount) || opsWithin(op, step).every((other) => !mayWrite(other, amount.register));
}

function describe(op: Op, step: Op, code: string): Hazard {
  return {
    at: op,
    related: [step],
    summary: "This access could step its own pointer, which saves one instruction.",
    evidence:
      `${cite(step)} steps it, and nothing between the two uses it. ` +
      "The core still does the add, so the gain is in fetch and decode.",
    fix: {
      assembly: `Use a ${code.endsWith("!") ? "pre" : "post"}-index:`,
      source: "Step the pointer where it is used, as in `*p++`, or use one index for all the loop's arrays.",
    },
    rewrite: { replaces: [step, op], code: [code] },
  };
}
