// What compilers know of some callees beyond the calling convention, and so rely on after a call.

import type { Register } from "../../isa/effects";
import { numbered } from "../../base/collections";
import type { Op } from "../code";
import { POINTER_BYTES } from "./values";

const WRITE_BARRIER = /^runtime\.gcWriteBarrier\d$/;
const WRITE_BARRIER_RESULT = { "x86-64": "r11", aarch64: "x25" };
const RETURNS_ARGUMENT = /^(mem(set|cpy|move)|str(n?cpy|n?cat))(@|$)/;
const SCRATCH = {
  "x86-64": ["rcx", "rsi", "rdi", ...numbered("r", 8, 11)],
  aarch64: numbered("x", 2, 15),
};

/** Go's write barrier changes no other register that compiled code uses. Undefined for any other callee. */
export function writeBarrierResultOf({ instruction, code }: Op): Register | undefined {
  return WRITE_BARRIER.test(instruction.destination?.name ?? "")
    ? WRITE_BARRIER_RESULT[code.architecture]
    : undefined;
}

export function returnsItsArgument({ instruction }: Op): boolean {
  return RETURNS_ARGUMENT.test(instruction.destination?.name ?? "");
}

/**
 * gcc keeps values across a call in the scratch registers that it sees the callee leave alone. Code never reads one that
 * the callee did change, so all of them can be taken to survive. gcc cannot see into a shared library.
 */
export function keptAcross({ instruction, code }: Op, resultBytes = Infinity): Register[] {
  const { convention, architecture, language } = code;
  const isLocalCallee =
    language === "c" && instruction.target !== undefined && !instruction.destination?.name.endsWith("@plt");
  if (!isLocalCallee) return convention.preserved;
  const unused = resultBytes <= POINTER_BYTES ? convention.wideResults : [];
  return [...convention.preserved, ...SCRATCH[architecture], ...unused];
}
