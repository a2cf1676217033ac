// Spells a load that extends its value in another way, or into another register.

import { SIZE_BITS, WIDENING_LOAD } from "../aarch64/opcodes";
import type { Extension, Register } from "../effects";
import type { Architecture, Decoded } from "../instruction";
import { generalName } from "../x86/operands";
import { armName } from "./armConstants";
import { operandsOf, spell } from "./spell";

/** Undefined where the load has no such form. */
type LoadForm = (load: Decoded, extension: Extension, result: Register) => string | undefined;

function aarch64(load: Decoded, { fromBits, signedTo }: Extension, result: Register): string | undefined {
  const [, stem] = WIDENING_LOAD.exec(load.mnemonic) ?? [];
  const address = /\[.*/.exec(load.instruction.operands)?.[0];
  // `ldar` and `ldapr` have no signed forms.
  if (!address || (signedTo && !stem.endsWith("ur") && stem !== "ldr")) return undefined;
  const size =
    fromBits === 32 && !signedTo ? "" : Object.keys(SIZE_BITS).find((key) => SIZE_BITS[key] === fromBits);
  return spell(`${stem}${signedTo ? "s" : ""}${size}`, armName(result, signedTo ?? 32), address);
}

function x86(load: Decoded, { fromBits, signedTo }: Extension, result: Register): string {
  const [unsigned, signed] = fromBits === 32 ? ["mov", "movsxd"] : ["movzx", "movsx"];
  return spell(signedTo ? signed : unsigned, generalName(result, signedTo ?? 32), operandsOf(load)[1]);
}

export const EXTENDING_LOADS: Record<Architecture, LoadForm> = { aarch64, "x86-64": x86 };
