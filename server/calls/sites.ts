// Where a function's probes go.
//
// A uretprobe swaps the return address. That crashes Go, stops C++ exceptions and Rust panics from unwinding,
// and nests only 64 deep. So we probe the return instructions, unless the function can leave in another way.

import type { Code, Op } from "../analysis/code";
import { isIndirectJump } from "../analysis/flow/blocks";
import { Binary } from "../binary/binary";
import type { Routine } from "../binary/symbols";
import type { Architecture, Instruction } from "../isa/instruction";
import { analyze } from "../profile/analyzed";
import { annotate } from "../profile/annotation";
import type { ProfiledFunction } from "../profile/module";
import type { Profile } from "../profile/profile";
import type { CallsResult } from "../protocol/calls";
import { contains, type FileOffset } from "../support/address";
import { UserError } from "../support/errors";

export interface ProbeSites {
  architecture: Architecture;
  entries: FileOffset[];
  /** For a uretprobe, these are the entries. */
  exits: FileOffset[];
  returns: CallsResult["returns"];
  /** Calls belong to goroutines, which move between threads and whose stacks move too. */
  isGo: boolean;
  /** A loop starts at the entry, so its probe fires on each iteration. */
  loopsAtEntry: boolean;
  /** The instruction under the entry probe. The kernel emulates some, and single-steps the rest at a higher cost. */
  first: Pick<Instruction, "mnemonic" | "operands" | "transfer" | "reference">;
}

/** Far above the copies and returns of real functions. Each probe takes the kernel some time to set. */
const MAX_PROBES = 1000;
/** The kernel cannot probe the returns that check a pointer's signature. */
const PLAIN_RETURN = /\bret$/;

interface Shape {
  entry: Op;
  returns: Op[];
  /** It has a way out that is not one of `returns`, or code that we cannot read. */
  leaves: boolean;
}

export async function probeSites(profile: Profile, copies: ProfiledFunction[]): Promise<ProbeSites> {
  const [{ label, module }] = copies;
  const { binary } = module;
  const shapes = await Promise.all(copies.map((copy) => shapeOf(profile, copy)));
  if (!(binary instanceof Binary)) throw new UserError(`${label} is in no file, so it cannot be probed.`);
  const returns = shapes.flatMap((shape) => shape.returns);
  const needsUretprobe = shapes.some(({ entry, returns, leaves }) => leaves || returns.includes(entry));
  if (needsUretprobe && binary.isGo) {
    throw new UserError(
      `${label} is empty or ends in a jump, so only a uretprobe could see it return, ` +
        "and that would crash a Go program. Measure the function that it jumps to, or its caller.",
    );
  }
  if (!needsUretprobe && returns.length === 0)
    throw new UserError(
      `${label} never returns, so its calls have no cost to measure. Choose a function that it calls.`,
    );
  if (shapes.length + returns.length > MAX_PROBES)
    throw new UserError(
      `${label} would need over ${MAX_PROBES} probes. Give the address of one copy, or measure its caller.`,
    );
  const entries = shapes.map(({ entry }) => offsetOf(binary, entry));
  const [{ entry }] = shapes;
  return {
    architecture: entry.code.architecture,
    entries,
    exits: needsUretprobe ? entries : returns.map((op) => offsetOf(binary, op)),
    returns: needsUretprobe ? "uretprobe" : "instructions",
    // C and assembly in a Go program do not keep the goroutine in a register.
    isGo: binary.isGo && label.includes(".") && !label.endsWith(".abi0"),
    loopsAtEntry: shapes.some(({ entry }) => entry.code.ops.some((op) => jumpsTo(op, entry))),
    first: entry.instruction,
  };
}

async function shapeOf(profile: Profile, subject: ProfiledFunction): Promise<Shape> {
  const { module, routine } = subject;
  const isGo = module.binary?.isGo === true;
  const code = await codeOf(profile, subject);
  const routinesLeftFor = ({ ops }: Code): (Routine | undefined)[] =>
    ops.flatMap(({ transfer, instruction: { target } }) =>
      target === undefined || transfer === "call" || (routine && contains(routine, target))
        ? []
        : [module.binary?.routineAt(target)],
    );
  const coldParts = [...new Set(routinesLeftFor(code))].filter(
    (part): part is Routine => part?.symbols.at(0)?.name.includes(".cold") === true,
  );
  const parts = [
    code,
    ...(await Promise.all(coldParts.map((part) => codeOf(profile, module.functionOf(part))))),
  ];
  const ops = parts.flatMap((part) => part.ops);
  const returns = ops.filter(({ transfer }) => transfer === "return");
  const jumpsAway = parts.flatMap(routinesLeftFor).some((other) => !other || !coldParts.includes(other));
  const isWayOut = (op: Op): boolean =>
    // Go has no indirect tail calls, so there such a jump is a switch.
    (op === op.block.last &&
      op.block.leaves &&
      (isIndirectJump(op) ? !isGo : op.transfer === undefined && !followsCall(op))) ||
    // The length of an unknown x86 instruction is a guess, and a probe inside an instruction would corrupt it.
    (op.mnemonic === ".inst" && code.architecture === "x86-64");
  const leaves =
    jumpsAway || ops.some(isWayOut) || returns.some(({ mnemonic }) => !PLAIN_RETURN.test(mnemonic));
  return { entry: isGo ? afterStackCheck(code) : code.ops[0], returns, leaves };
}

async function codeOf(profile: Profile, subject: ProfiledFunction): Promise<Code> {
  const annotation = await annotate(profile, subject);
  if (annotation.architecture === "arm")
    throw new UserError("Calls can be measured in x86-64 and AArch64 code, not in 32-bit Arm.");
  return (await analyze(annotation)).code;
}

/** Compilers pad a last call that never returns. */
function followsCall({ block }: Op): boolean {
  return block.ops.findLast(({ mnemonic }) => !/^(nop|int3|udf|\.word)/.test(mnemonic))?.transfer === "call";
}

function jumpsTo({ transfer, instruction }: Op, { address }: Op): boolean {
  return transfer !== "call" && instruction.target === address;
}

/** A Go function that must grow its stack starts again from the top, which is not a second call. */
function afterStackCheck(code: Code): Op {
  const growsStack = ({ instruction }: Op): boolean =>
    instruction.destination?.name.startsWith("runtime.morestack") === true;
  const check = code.ops.findLast(
    ({ transfer, instruction }) =>
      transfer === "branch" && code.opAt(instruction.target)?.block.ops.some(growsStack),
  );
  return code.ops[check ? check.index + 1 : 0];
}

function offsetOf({ code, name }: Binary, { address }: Op): FileOffset {
  const offset = code.offsetOf(address);
  if (offset === undefined) throw new UserError(`${name} is damaged: no segment holds its code. Rebuild it.`);
  return offset;
}
