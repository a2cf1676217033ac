// Finds registers that a rewrite may use for its own ends.

import type { Register } from "../../isa/effects";
import { SCRATCH_REGISTERS } from "../../isa/rewrite/registers";
import type { Code, Op } from "../code";
import { livenessAfter } from "../values/liveness";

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
  for (const register of SCRATCH_REGISTERS[op.code.architecture][file]) {
    if (free.length === count) break;
    if (!taken.has(register) && (isNeverUsed(op.code, register) || livenessAfter(op, register) === "dead"))
      free.push(register);
  }
  return free;
}

/** This settles it where a search gives up: in a long function, or at a tail call. */
function isNeverUsed(code: Code, register: Register): boolean {
  const { arguments: passed, preserved } = code.convention;
  return (
    code.usedRegisters()?.has(register) === false &&
    !passed.includes(register) &&
    !preserved.includes(register)
  );
}
