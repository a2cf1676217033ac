// Spells an AArch64 access that steps its own base, with a pre- or post-index.

import { isPairOffset, isUnscaledOffset } from "../aarch64/immediates";
import { ZERO_REGISTER } from "../aarch64/operands";
import type { Decoded } from "../instruction";
import { PAIR_ACCESS, scaledMnemonic, SINGLE_ACCESS, withAddress } from "./addresses";
import { operandsOf, plainRegisters, spellNumber } from "./spell";

const STRUCTURE_ACCESS = /^(ld|st)[1-4]r?$/;

/** One instruction for an access and the `step` of its base just before or after it, if there is one. */
export function writeBackForm(op: Decoded, step: Decoded, isAfter: boolean): string | undefined {
  const address = addressWith(op, step, isAfter);
  return address && withAddress(op, address, scaledMnemonic(op));
}

export function isPreIndexed(code: string): boolean {
  return code.endsWith("!");
}

function addressWith(op: Decoded, step: Decoded, isAfter: boolean): string | undefined {
  const [{ base, offset, bytes }] = op.effects?.accesses ?? [];
  const [result, source, addend] = operandsOf(step);
  if (!/^(add|sub)$/.test(step.mnemonic) || result.text !== base || source.text !== base || !bytes)
    return undefined;
  const amount = addend.kind === "immediate" ? step.effects?.sum?.offset : undefined;
  if (STRUCTURE_ACCESS.test(op.mnemonic)) {
    const byRegister = step.mnemonic === "add" && plainRegisters(step) && addend.text !== ZERO_REGISTER;
    if (isAfter && amount === bytes) return `[${base}], #${spellNumber(amount)}`;
    return isAfter && byRegister ? `[${base}], ${addend.text}` : undefined;
  }
  if (!amount || !canStep(op, amount, bytes)) return undefined;
  if (isAfter && offset === 0) return `[${base}], #${spellNumber(amount)}`;
  return offset === (isAfter ? amount : 0) ? `[${base}, #${spellNumber(amount)}]!` : undefined;
}

function canStep({ mnemonic, effects }: Decoded, amount: number, bytes: number): boolean {
  if (PAIR_ACCESS.test(mnemonic)) return isPairOffset(amount, bytes / 2);
  return SINGLE_ACCESS.test(mnemonic) && effects?.operation !== "prefetch" && isUnscaledOffset(amount);
}
