// What can be told from a mnemonic alone. It is cheaper than `Effects`, and holds where those are not known.

import type { Spelling } from "./instruction";

const DATA = new Set([".word", ".short", ".byte"]);
const PADDING = new Set(["nop", "int3", "udf", "nop.w", ...DATA]);
const SYSTEM_CALLS = new Set(["svc", "hvc", "smc", "syscall", "int"]);
const WEAKLY_ORDERED = /^(v?movnt|v?maskmovdqu|movdir|clflush|clwb)/;

export function isData({ mnemonic }: Spelling): boolean {
  return DATA.has(mnemonic);
}

/** Whether compilers put it between pieces of code, where it never runs. */
export function isPadding({ mnemonic }: Spelling): boolean {
  return PADDING.has(mnemonic);
}

export function isSystemCall({ mnemonic }: Spelling): boolean {
  return SYSTEM_CALLS.has(mnemonic);
}

/** Whether it is an x86 store or flush that is not ordered as ordinary stores are. */
export function isWeaklyOrdered({ mnemonic }: Spelling): boolean {
  return WEAKLY_ORDERED.test(mnemonic);
}

/** Whether an x86 instruction has a VEX or EVEX prefix. */
export function isAvx({ mnemonic }: Spelling): boolean {
  return mnemonic.startsWith("v");
}
