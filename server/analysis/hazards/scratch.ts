// Finds registers that a rewrite may use for its own ends.

import { numbered } from "../../base/collections";
import type { Register } from "../../isa/effects";
import type { Architecture } from "../../isa/instruction";
import type { Code, Op } from "../code";
import { fateAfter } from "../registers";

/** Those that a function need not preserve, with the ones that carry no arguments first. */
const CANDIDATES: Record<Architecture, Record<"general" | "vector", Register[]>> = {
  // A vector function has a convention of its own, which preserves up to `v23`.
  aarch64: {
    general: [...numbered("x", 9, 17), ...numbered("x", 2, 8)],
    vector: [...numbered("v", 24, 31), ...numbered("v", 16, 23), ...numbered("v", 4, 7)],
  },
  "x86-64": {
    general: ["r11", "r10", "r9", "r8", "rcx", "rsi", "rdi"],
    vector: [...numbered("v", 8, 15), ...numbered("v", 2, 7)],
  },
};

/** Up to `count` registers that `op` does not use, and whose values nothing needs after it. */
export function scratchAt(
  op: Op,
  file: "general" | "vector",
  count = 1,
  except: Register[] = [],
): Register[] {
  const { reads = [], writes = [] } = op.effects ?? {};
  const taken = new Set([...except, ...reads, ...writes]);
  const free: Register[] = [];
  for (const register of CANDIDATES[op.code.architecture][file]) {
    if (free.length === count) break;
    if (!taken.has(register) && (isNeverUsed(op.code, register) || fateAfter(op, register) === "dead"))
      free.push(register);
  }
  return free;
}

const usedIn = new WeakMap<Code, Set<Register> | undefined>();

/** This settles it where a search gives up: in a long function, or at a tail call. */
function isNeverUsed(code: Code, register: Register): boolean {
  if (!usedIn.has(code)) usedIn.set(code, registersUsed(code));
  const { arguments: passed, preserved } = code.convention;
  return (
    usedIn.get(code)?.has(register) === false && !passed.includes(register) && !preserved.includes(register)
  );
}

function registersUsed({ ops }: Code): Set<Register> | undefined {
  if (ops.some(({ effects, mnemonic }) => !effects && mnemonic !== ".word")) return undefined;
  return new Set(ops.flatMap(({ effects }) => (effects ? [...effects.reads, ...effects.writes] : [])));
}
