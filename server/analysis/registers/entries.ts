// Whether an inner loop is entered once in each iteration of a loop around it, which may be in a caller.

import { isRegister, type Operand, type Register } from "../../isa/effects";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { isInLoop, type Loop } from "../flow/loops";
import { onlyProducer, producersOf } from "../values/defUse";
import { placeOf } from "./exitSlice";
import type { Returns } from "./returns";
import { Setup } from "./setup";
import { LONG_TRIPS } from "./trips";

/** A loop or a call that a sample is inside. A route lists them from the inside out. */
export type Level = { loop: Loop; call?: undefined } | { call: Op; loop?: undefined };

/** A condition is worked out in far fewer steps than this. */
const MAX_DEPTH = 12;

/**
 * `route` runs from the inner loop to the outer. Any branch that could pass a level by must go the same way in every
 * iteration. `trips` are those of each level: a loop that is long on average is taken to be seldom empty.
 */
export function isEnteredEachTime(route: Level[], trips: number[], returns: Returns): boolean {
  return route.slice(0, -1).every((level, index) => {
    const around = route.slice(index + 1);
    if (level.call && level.call.instruction.target !== codeOf(route[index - 1]).ops[0].address) return false;
    const long = trips[index] >= LONG_TRIPS ? level.loop : undefined;
    return bypassesOf(level, around[0].loop, returns).every(
      (branch) => isInvariant(branch, around, 0) || (long && isEmptinessCheck(branch, long)),
    );
  });
}

function codeOf({ loop, call }: Level): Op["code"] {
  return (loop ? loop.first : call).code;
}

/** The branches of the loop `parent`, or else of the function, that choose between reaching a level and going on without it. */
function bypassesOf({ loop, call }: Level, parent: Loop | undefined, returns: Returns): Op[] {
  const target = loop ? loop.header : call.block;
  const isInside = (block: Block, outer: Loop | undefined): boolean =>
    outer !== undefined && isInLoop(block.first, outer);
  const before = new Set([target]);
  for (const block of before)
    if (block !== parent?.header)
      for (const earlier of block.predecessors) if (!isInside(earlier, loop)) before.add(earlier);
  const misses = (to: Block): boolean =>
    parent
      ? isInside(to, parent) && (to === parent.header || !before.has(to))
      : !before.has(to) && !returns.isDeadEnd(to);
  return [...before]
    .filter((block) => block !== target && block.successors.some(misses))
    .map(({ last }) => last);
}

/** Whether an instruction has the same inputs in each iteration of the last loop of `around`. */
function isInvariant(op: Op, around: Level[], depth: number): boolean {
  const { effects, code } = op;
  if (!effects || op.callsOut || depth > MAX_DEPTH || isOverwritten(op, scopeOf(around)?.ops() ?? code.ops))
    return false;
  return effects.reads.every(
    (register) => register === code.set.stackPointer || holdsSame(op, register, around, depth),
  );
}

function holdsSame(user: Op, register: Register, around: Level[], depth: number): boolean {
  const scope = scopeOf(around);
  const { ops, isComplete } = producersOf(user, register);
  const inside = ops.filter((producer) => !scope || isInLoop(producer, scope));
  const isCarried = scope && inside.length > 0 && (inside.length < ops.length || !isComplete);
  if (isCarried || !inside.every((producer) => isInvariant(producer, around, depth + 1))) return false;
  const outward = around.findIndex(({ call }) => call);
  const call = around[outward]?.call;
  return isComplete || !call || holdsSame(call, register, around.slice(outward + 1), depth);
}

/** The outer loop, if it is in this function. Otherwise all of the function runs in each of its iterations. */
function scopeOf(around: Level[]): Loop | undefined {
  return around.some(({ call }) => call) ? undefined : around[around.length - 1].loop;
}

/** Whether a branch only checks that a loop has something to do. It then tests what the loop's own exit is made from. */
function isEmptinessCheck(branch: Op, loop: Loop): boolean {
  const setup = new Setup(loop).ops;
  const exits = loop.ops().filter(({ next }) => next.some((to) => !isInLoop(to, loop)));
  const bounds = new Set(exits.flatMap((exit) => testOf(exit).effects?.reads ?? []));
  for (const { effects } of setup.toReversed())
    if (effects?.writes.some((register) => bounds.has(register)))
      effects.reads.forEach((register) => bounds.add(register));
  const { effects } = testOf(branch);
  const isBound = (operand: Operand): boolean =>
    isRegister(operand) ? bounds.has(operand.register) : operand.kind === "immediate" && operand.value === 0n;
  return setup.includes(branch) && effects !== undefined && effects.sources.every(isBound);
}

function testOf(branch: Op): Op {
  const flag = branch.effects?.reads.find((register) => branch.code.set.flags.includes(register));
  return (flag && onlyProducer(branch, flag)) || branch;
}

/** Whether it loads from a place that one of `ops` stores to by the same name. */
function isOverwritten(load: Op, ops: Op[]): boolean {
  return load.loads && ops.some((op) => op.stores && placeOf(op) === placeOf(load));
}
