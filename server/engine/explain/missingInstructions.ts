// Routines that stand in for one instruction, which a default x86-64 build may not use.

import type { Op } from "../../analysis/code";
import { onlyProducer } from "../../analysis/values/defUse";
import type { MissingInstruction, Range } from "../../api/explain";
import { isRegister } from "../../isa/effects";
import { isAvx } from "../../isa/kinds";
import type { StackFrame } from "../../profile/stacks/frames";
import { Binary } from "../../read/binary/binary";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import type { Candidate } from "./candidate";
import { type HotFunction, opAt } from "./hotFunctions";

/** Without the call, a loop of arithmetic is often vectorised too. */
const ARITHMETIC_SAVING: Range = { low: 0.78, high: 0.94 };
const STAND_INS: { routine: RegExp; instruction: MissingInstruction; saving: Range }[] = [
  { routine: /^_*popcount[sd]i2$/, instruction: "bitCount", saving: { low: 0.55, high: 0.85 } },
  { routine: /^(floor|ceil|trunc|rint|nearbyint)f?$/, instruction: "rounding", saving: ARITHMETIC_SAVING },
  { routine: /^fmaf?$/, instruction: "fusedMultiplyAdd", saving: ARITHMETIC_SAVING },
];

/** Undefined unless a flag would put an instruction in the place of the call at `site`. */
export function missingInstructionAt(
  site: StackFrame,
  routine: string,
  hot: HotFunction[],
): Pick<Candidate, "limit" | "saving"> | undefined {
  const standIn = STAND_INS.find((each) => each.routine.test(routine));
  const caller = hot.find(({ subject }) => subject === site.host)?.analyzed;
  if (!standIn || caller?.architecture !== "x86-64") return undefined;
  const { code, measured } = caller.analysis;
  const call = opAt(code.ops, site);
  // No flag changes a call through a pointer, as from an interpreter's table of functions.
  const isByName = call && targetNameOf(call)?.includes(routine);
  // Every core with AVX2 has FMA, and those of the last fifteen years have the other two.
  const isOnCore = standIn.instruction !== "fusedMultiplyAdd" || measured?.core.hasAvx2 === true;
  const { instruction, saving } = standIn;
  return isByName && isOnCore && !isBeyondFlags(routine, caller) && ["c", "rust"].includes(code.language)
    ? { limit: { cause: "build", kind: "missingInstruction", instruction, routine }, saving }
    : undefined;
}

/**
 * A call that stays in code with AVX is there for another reason, such as `-fno-builtin`. gcc rounds inline with any
 * instruction set, so where it makes a call, as with `-Os`, it makes one with SSE4.1 too.
 */
function isBeyondFlags(routine: string, { binary, instructions }: AnalyzedFunction): boolean {
  const producer =
    binary instanceof Binary ? binary.debugInfo?.compilationAt(instructions[0].address)?.producer : undefined;
  const mayBeGcc = (producer ?? "GNU").startsWith("GNU");
  return instructions.some(isAvx) || (mayBeGcc && /^(floor|ceil|trunc|rint)/.test(routine));
}

/** Rust loads a routine's address into a register before a loop. */
function targetNameOf(call: Op): string | undefined {
  const target = call.effects?.operands.at(0);
  return (isRegister(target) ? onlyProducer(call, target.register) : call)?.instruction.destination?.name;
}
