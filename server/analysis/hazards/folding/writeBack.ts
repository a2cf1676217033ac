// The part of `address-mode` that finds a pointer stepped beside its access, where AArch64 has a pre- or post-index.

import { isPairOffset, isUnscaledOffset } from "../../../isa/aarch64/immediates";
import { isRegister } from "../../../isa/aarch64/operands";
import type { Access, Register } from "../../../isa/effects";
import { cite } from "../../cite";
import type { Op } from "../../code";
import { fateAfter, mayWrite } from "../../registers";
import type { Hazard } from "../rule";
import { PAIR_ACCESS, scaledMnemonic, SINGLE_ACCESS, withAddress } from "./addressForms";
import { operandsOf, opsAfter, opsBefore, opsWithin, plainRegisters, spellNumber, touches } from "./fold";

const STRUCTURE_ACCESS = /^(ld|st)[1-4]r?$/;

export function writeBackHazard(op: Op, access: Access): Hazard | undefined {
  const { base, index } = access;
  if (op.code.architecture !== "aarch64" || !op.block.loop || !base || base === "sp" || index)
    return undefined;
  // Writing back to a register that is also the data is unpredictable.
  if (operandsOf(op).some((operand) => isRegister(operand) && operand.register === base)) return undefined;
  for (const neighbours of [opsAfter(op), opsBefore(op)]) {
    const step = neighbours.find((other) => touches(other, base));
    const address = step && addressWith(op, access, base, step);
    if (address && fateAfter(step, base, [op]) === "live") return describe(op, step, address);
  }
  return undefined;
}

function addressWith(op: Op, { offset, bytes }: Access, base: Register, step: Op): string | undefined {
  const [result, source, addend] = operandsOf(step);
  if (!/^(add|sub)$/.test(step.mnemonic) || result.text !== base || source.text !== base || !bytes)
    return undefined;
  const isAfter = step.index > op.index;
  const amount = addend.kind === "immediate" ? step.effects?.sum?.offset : undefined;
  if (STRUCTURE_ACCESS.test(op.mnemonic)) {
    const byRegister = step.mnemonic === "add" && plainRegisters(step) && addend.text !== "xzr";
    if (isAfter && amount === bytes) return `[${base}], #${spellNumber(amount)}`;
    return isAfter && byRegister && isSettled(op, step, addend.text)
      ? `[${base}], ${addend.text}`
      : undefined;
  }
  if (!amount || !canStep(op, amount, bytes)) return undefined;
  if (isAfter && offset === 0) return `[${base}], #${spellNumber(amount)}`;
  return offset === (isAfter ? amount : 0) ? `[${base}, #${spellNumber(amount)}]!` : undefined;
}

/** Whether the access would find a register as the later step does. */
function isSettled(op: Op, step: Op, register: Register): boolean {
  return opsWithin(op, step).every((other) => !mayWrite(other, register));
}

function canStep({ mnemonic, effects }: Op, amount: number, bytes: number): boolean {
  if (PAIR_ACCESS.test(mnemonic)) return isPairOffset(amount, bytes / 2);
  return SINGLE_ACCESS.test(mnemonic) && effects?.operation !== "prefetch" && isUnscaledOffset(amount);
}

function describe(op: Op, step: Op, address: string): Hazard {
  return {
    at: op,
    related: [step],
    summary: "This access could step its own pointer, which saves one instruction.",
    evidence:
      `${cite(step)} steps it, and nothing between the two uses it. ` +
      "The core still does the add, so the gain is in fetch and decode.",
    fix: {
      assembly: `Use a ${address.endsWith("!") ? "pre" : "post"}-index:`,
      source: "Step the pointer where it is used, as in `*p++`, or use one index for all the loop's arrays.",
    },
    rewrite: { replaces: [step, op], code: [withAddress(op, address, scaledMnemonic(op))] },
  };
}
