// What reads a value after it is written, and so whether it is live. A search that cannot be sure answers "live".

import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import { mayRead, SEARCH_LIMIT } from "./defUse";

/** "maybeResult": nothing here reads it, but it reaches a return in a register that a wide result would use. */
type Liveness = "dead" | "maybeResult" | "live";

/**
 * What may read the value that a register holds once `op` is done, and whether code that we do not see may too. With
 * `expected`, the first other reader ends the search as "live".
 */
export function consumersOf(op: Op, register: Register, expected?: Op[]): { ops: Op[]; beyond: Liveness } {
  const ops = new Set<Op>();
  const reached = new Set([op]);
  let beyond: Liveness = "dead";
  for (const current of reached) {
    beyond = reached.size > SEARCH_LIMIT ? "live" : worse(beyond, livenessOnLeaving(current, register));
    if (expected ? beyond === "live" : reached.size > SEARCH_LIMIT) break;
    for (const next of current.next) {
      if (mayRead(next, register)) ops.add(next);
      if (expected && ops.has(next) && !expected.includes(next)) beyond = "live";
      if (!overwrites(next, register)) reached.add(next);
    }
  }
  return { ops: [...ops], beyond };
}

/** Whether the value that a register holds once `op` is done matters to anything but `except`. */
export function livenessAfter(op: Op, register: Register, except: Op[] = []): Liveness {
  return consumersOf(op, register, except).beyond;
}

/** A compiler that can see the callee may keep a value across a call in any register. Only the flags surely go. */
function overwrites(op: Op, register: Register): boolean {
  const { effects, code } = op;
  if (op.transfer === "call" && code.set.flags.includes(register)) return true;
  return effects?.writes.includes(register) === true;
}

function livenessOnLeaving(op: Op, register: Register): Liveness {
  const { convention, set } = op.code;
  if (op.transfer === "return") {
    if (convention.results.includes(register) || convention.preserved.includes(register)) return "live";
    return convention.wideResults.includes(register) ? "maybeResult" : "dead";
  }
  // A call may throw, and the handler may read any register that calls preserve.
  if (op.transfer === "call" && convention.preserved.includes(register)) return "live";
  if (op !== op.block.last || !op.block.leaves) return "dead";
  // A conditional branch out goes to another part of this function, which may even test the same flags.
  return op.transfer === "jump" && set.flags.includes(register) ? "dead" : "live";
}

function worse(a: Liveness, b: Liveness): Liveness {
  return a === "live" || b === "dead" ? a : b;
}
