// Spells the stores that do the work of a barrier too.

import type { Register } from "../effects";
import type { Decoded } from "../instruction";
import { generalName } from "../x86/operands";
import { addOffset } from "./armConstants";
import { operandsOf, spell } from "./spell";

/** `stlr` has no address mode but a bare register, so there is no code if one is needed and `scratch` finds none. */
export function storeReleaseForm(
  store: Decoded,
  scratch: () => Register | undefined,
): { name: string; code?: string[] } {
  const name = store.mnemonic.replace(/^stu?r/, "stlr");
  const [value, memory] = operandsOf(store);
  const [{ base = "", index, offset, step }] = store.effects?.accesses ?? [];
  const through = (register: Register): string => spell(name, value, `[${register}]`);
  if (typeof step === "number") {
    const move = addOffset(base, base, step);
    return { name, code: offset === 0 ? [through(base), ...move] : [...move, through(base)] };
  }
  if (!index && offset === 0) return { name, code: [through(base)] };
  const pointer = scratch();
  if (!pointer) return { name };
  const address = index
    ? [spell("add", pointer, memory.text.slice(1, -1))]
    : addOffset(pointer, base, offset);
  return { name, code: [...address, through(pointer)] };
}

/** An x86 store as `xchg`, which overwrites the stored register unless the value goes through `scratch`. */
export function exchangeForm(store: Decoded, scratch?: Register): string[] {
  const [memory, value] = operandsOf(store);
  if (!scratch) return [spell("xchg", memory, value)];
  const name = generalName(scratch, store.effects?.bits ?? 0);
  return [spell("mov", name, value), spell("xchg", memory, name)];
}
