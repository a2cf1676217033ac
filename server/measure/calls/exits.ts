// The ways out of a function: its return instructions, and those of the functions that it jumps to.

import { Code, type Op } from "../../analysis/code";
import { isIndirectJump } from "../../analysis/flow/blocks";
import { contains } from "../../base/address";
import { UserError } from "../../base/errors";
import { isPadding } from "../../isa/kinds";
import { annotate } from "../../profile/annotation";
import { functionCodeOf } from "../../profile/functionCode";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { Binary } from "../../read/binary/binary";
import type { Routine } from "../../read/binary/symbols";
import { certainInstructions } from "./probeable";

export interface Exits {
  /** The code of each copy, in order, and then of all that they jump to. */
  codes: Code[];
  returns: Op[];
  /** Some of `returns` are in other functions, which others may call too. */
  areShared: boolean;
  /** There is no way out but `returns`. */
  areAll: boolean;
  /** Nothing that runs during a call can throw, or look at its return address. */
  isSelfContained: boolean;
}

/** A chain of jumps is rarely longer than three. An interpreter's handlers all jump to one another. */
const MAX_FOLLOWED = 32;
/** The kernel cannot probe the returns that check a pointer's signature. */
const PLAIN_RETURN = /\bret$/;
/** Functions of the C library that only compute: they call nothing back, and are no cancellation points. */
const PURE_FUNCTIONS = [
  /mem(cpy|move|set|cmp|r?chr)|bcmp|str(n?len|n?(case)?cmp|r?chr|n?cpy|str|c?spn)/,
  /(a?(sin|cos|tan)h?|atan2|exp2?|log(2|10|1p)?|pow|sqrt|cbrt|hypot|fmod|floor|ceil|round|fma|fmin|fmax)f?/,
];
const PURE_FUNCTION = new RegExp(`^(${PURE_FUNCTIONS.map(({ source }) => source).join("|")})(@plt)?$`);

export async function findExits(
  profile: Profile,
  binary: Binary,
  copies: ProfiledFunction[],
): Promise<Exits> {
  const subjects = new Set(copies);
  const exits: Exits = {
    codes: [],
    returns: [],
    areShared: false,
    areAll: true,
    isSelfContained: !binary.isGo,
  };
  for (const subject of subjects) {
    const code = await codeOf(profile, subject);
    const certain = certainInstructions(
      binary,
      code.ops.map(({ instruction }) => instruction),
    ).length;
    const returns = code.ops.filter(({ transfer }) => transfer === "return");
    const probeable = returns.filter(({ mnemonic, index }) => PLAIN_RETURN.test(mnemonic) && index < certain);
    exits.codes.push(code);
    exits.returns.push(...probeable);
    exits.areAll &&= probeable.length === returns.length && certain === code.ops.length;
    exits.isSelfContained &&= !code.ops.some(mayCallOut);
    for (const op of code.ops.filter((op) => leaves(op, subject, binary))) {
      const next = subjects.size < copies.length + MAX_FOLLOWED ? destinationOf(op, binary) : undefined;
      if (next) subjects.add(subject.module.functionOf(next));
      else exits.areAll = false;
      exits.isSelfContained &&= next !== undefined || goesToPureFunction(op);
    }
  }
  exits.areShared = [...subjects].slice(copies.length).some(({ label }) => !label.includes(".cold"));
  return exits;
}

async function codeOf(profile: Profile, subject: ProfiledFunction): Promise<Code> {
  const annotation = await annotate(profile, subject);
  if (annotation.architecture === "arm")
    throw new UserError("Calls can be measured in x86-64 and AArch64 code, not in 32-bit Arm.");
  return new Code(await functionCodeOf(annotation));
}

/** Whether control can go from it to other code, for good. */
function leaves(op: Op, { routine }: ProfiledFunction, { isGo }: Binary): boolean {
  const { target } = op.instruction;
  if (op.transfer === "call") return false;
  if (target !== undefined) return !(routine && contains(routine, target));
  if (op !== op.block.last || !op.block.leaves) return false;
  // Go has no indirect tail calls, so there such a jump is a switch.
  return isIndirectJump(op) ? !isGo : op.transfer === undefined && !followsCall(op);
}

/** Undefined where the dynamic linker or a pointer decides. */
function destinationOf({ instruction: { target } }: Op, binary: Binary): Routine | undefined {
  const routine = target === undefined ? undefined : binary.routineAt(target);
  return routine?.symbols.at(0)?.name.endsWith("@plt") ? undefined : routine;
}

/** Compilers pad a last call that never returns. */
function followsCall({ block }: Op): boolean {
  return block.ops.findLast(({ instruction }) => !isPadding(instruction))?.transfer === "call";
}

/** An unknown x86 instruction with a REX2 prefix may be a call. A system call may block until the thread is cancelled. */
function mayCallOut(op: Op): boolean {
  if (op.mnemonic === ".inst") return op.instruction.operands.includes("0xd5,");
  return /^(syscall|svc)$/.test(op.mnemonic) || (op.transfer === "call" && !goesToPureFunction(op));
}

function goesToPureFunction({ instruction }: Op): boolean {
  return PURE_FUNCTION.test(instruction.destination?.name ?? "");
}
