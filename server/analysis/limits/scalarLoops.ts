// A loop that works on one element at a time where vectors would do, and what kept the compiler from using them.

import type { Range } from "../../api/explain";
import type { InstructionRef } from "../../api/instructionRef";
import { isGeneral } from "../../isa/registers";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { isInLoop } from "../flow/loops";
import { Recurrences } from "../hazards/loops/recurrences";
import { shapeOf } from "../hazards/unpredictableBranch";
import { refOf } from "../ref";
import { addressRegisters, feedersOf } from "../values/feeders";
import { strideIn } from "./memory";
import { costliest, isFixed, type Region, type Verdict } from "./region";
import { independentLoopOf, isVector, VECTOR_BYTES } from "./regularLoops";

const SAVINGS: Record<"vectors" | "byteVectors", Range> = {
  vectors: { low: 0.6, high: 0.9 },
  byteVectors: { low: 0.8, high: 0.95 },
};
/** A shorter array is over before vectors can pay. */
const LEAST_ARRAY_BYTES = 512;
const LEAST_TRIPS = 8;
/** C calls these only to set `errno` for a negative number. */
const SQUARE_ROOT = /^sqrtf?(@|$)/;

/** Go's compiler makes no vector code, so there this would be no answer. */
export function scalarLoop(region: Region): Verdict | undefined {
  const loop = independentLoopOf(region);
  if (!loop || isVector(loop) || loop.path[0].code.language === "go") return undefined;
  if ((region.diagnosis?.trips ?? Infinity) < LEAST_TRIPS) return undefined;
  if (loop.path.some(isWiderThanLanes)) return undefined;
  const walking = loop.path.filter((op) => (op.loads || op.stores) && !isFixed(op));
  if (walking.length === 0 || !walking.every((op) => walksAnArray(op, region, loop))) return undefined;
  const obstacles = obstaclesOf(loop, walking);
  if (!obstacles) return undefined;
  const { reloads, earlyExit, condition, wrap, errnoCall } = obstacles;
  const elementBytes = Math.max(...walking.map(({ effects }) => effects?.accesses[0].bytes ?? 0));
  // A loop that only reads may be a search, or a lookup in a table.
  const isSearch = (earlyExit ?? wrap) !== undefined && !walking.some(({ stores }) => stores);
  const isInCache = walking.some((op) => region.measured.fitsIn(op, "second"));
  const ref = (op: Op | undefined): InstructionRef | undefined => op && refOf(op);
  return {
    limit: {
      cause: "not-vectorised",
      kind: "loop",
      elementBytes,
      reloads: reloads.map(refOf),
      earlyExit: ref(earlyExit),
      condition: ref(condition),
      wrap: ref(wrap),
      errnoCall: ref(errnoCall),
    },
    certainty: isSearch ? "unsure" : "likely",
    at: errnoCall ?? condition ?? costliest(region, walking),
    saving: isInCache && !isSearch ? savingOf(elementBytes) : undefined,
  };
}

/** No vector has lanes of 128 bits, so none holds a whole product of two words. */
function isWiderThanLanes({ mnemonic, effects }: Op): boolean {
  const isWholeProduct = effects?.operation === "multiply" && effects.writes.filter(isGeneral).length > 1;
  return effects?.bits === 64 && (isWholeProduct || /^[su]mulh$/.test(mnemonic));
}

/** What may have kept the compiler from using vectors. */
interface Obstacles extends Partial<Record<"earlyExit" | "condition" | "wrap" | "errnoCall", Op>> {
  reloads: Op[];
}

/** Undefined if no change that we know of would make it a vector loop. */
function obstaclesOf(loop: EstimatedLoop, walking: Op[]): Obstacles | undefined {
  const branches = loop.path.filter(({ transfer }) => transfer === "branch");
  // gcc puts what throws or aborts in a function of its own.
  const exits = branches.filter(
    ({ next, block }) => block.leaves || next.some((to) => !isInLoop(to, loop.loop)),
  );
  const uncounted = exits.filter((exit) => !isCounting(exit, exit.effects?.reads ?? [], loop));
  const fixed = loop.path.filter((op) => (op.loads || op.stores) && isFixed(op));
  if (
    uncounted.length === exits.length ||
    fixed.some(({ stores }) => stores) ||
    !(carriesOnlySums(loop) || isFalseChain(loop))
  )
    return undefined;
  const errnoCall = loop.loop.ops().find(setsErrno);
  const choices = branches.filter(
    (branch) => !exits.includes(branch) && !branch.next.some(({ block }) => block.ops.some(setsErrno)),
  );
  if (!choices.every((branch) => guardsOnlyAStore(branch, loop))) return undefined;
  return {
    reloads: walking.some(({ stores }) => stores) && !errnoCall ? fixed : [],
    earlyExit: exits.length > 1 ? (uncounted.at(0) ?? exits[0]) : undefined,
    condition: choices.at(0),
    wrap: walking.flatMap((op) => wrapOf(op, loop)).at(0),
    errnoCall,
  };
}

/** A compiler may not store where the source does not, and so leaves such a loop scalar. Its address must move with a counter. */
function guardsOnlyAStore(branch: Op, loop: EstimatedLoop): boolean {
  const stores = branch.next
    .flatMap(({ block }) => (block.predecessors.length === 1 ? block.ops : []))
    .filter(({ stores }) => stores);
  const isInStep = (store: Op): boolean =>
    isCounting(store, store.effects?.accesses.flatMap(addressRegisters) ?? [], loop);
  const stepsCounter = (op: Op): boolean =>
    op.effects?.writes.some((register) => loop.values.stepsEvenly(op, register)) === true;
  return (
    shapeOf(branch).kind === "guardsStore" &&
    stores.every((store) => isInStep(store) && !store.block.ops.some(stepsCounter))
  );
}

function savingOf(elementBytes: number): Range | undefined {
  if (elementBytes >= VECTOR_BYTES / 2) return undefined;
  return elementBytes === 1 ? SAVINGS.byteVectors : SAVINGS.vectors;
}

function setsErrno({ transfer, instruction }: Op): boolean {
  return transfer === "call" && SQUARE_ROOT.test(instruction.destination?.name ?? "");
}

function walksAnArray(op: Op, region: Region, loop: EstimatedLoop): boolean {
  const access = op.effects?.accesses[0];
  const stride = strideIn(op, region);
  if (!access || (region.measured.footprintOf(op)?.bytes ?? Infinity) < LEAST_ARRAY_BYTES) return false;
  // An unrolled loop has one such access for each element that it moves on by.
  const isTwin = ({ effects, stores }: Op): boolean =>
    stores === op.stores && effects?.accesses.at(0)?.base === access.base;
  if (stride !== undefined)
    return [1, loop.path.filter(isTwin).length].includes(Math.abs(stride) / (access.bytes ?? NaN));
  return (
    op.code.patterns.of(op).kind !== "strided" &&
    isCounting(op, addressRegisters(access), loop, wrapOf(op, loop))
  );
}

/** The masks that make an index start again, as in a ring buffer. */
function wrapOf(access: Op, { loop }: EstimatedLoop): Op[] {
  const feeders = feedersOf(access, access.effects?.accesses.flatMap(addressRegisters) ?? [], loop);
  return feeders.some(({ loads }) => loads) || access.stores
    ? []
    : feeders.filter(({ opcode }) => opcode === "and");
}

/** Whether some registers are sums of counters, and of values that are loaded from fixed addresses. */
function isCounting(op: Op, registers: string[], { loop, values }: EstimatedLoop, masks: Op[] = []): boolean {
  const isCounter = (feeder: Op): boolean => values.isInduction(feeder, feeder.effects?.writes[0] ?? "");
  const isSum = ({ effects, opcode }: Op): boolean =>
    Boolean(effects?.sum ?? effects?.extension) || opcode === "compare" || opcode === "step";
  const feeders = feedersOf(op, registers, loop);
  return (
    feeders.some(isCounter) &&
    !feeders.some(({ effects }) => effects?.operation === "multiply") &&
    feeders.every((feeder) => (feeder.loads ? isFixed(feeder) : isSum(feeder) || masks.includes(feeder)))
  );
}

function carriesOnlySums(loop: EstimatedLoop): boolean {
  const recurrence = new Recurrences(loop).of(loop.estimate.chain);
  const isIntegerSum = recurrence.kind === "reduction" && !recurrence.isFloat && !recurrence.isStored;
  return recurrence.kind === "induction" || isIntegerSum;
}

/** Whether its chain exists only in the scalar code, and so would go with that. */
export function hasOnlyScalarChain({ estimated }: Region): boolean {
  return estimated !== undefined && isFalseChain(estimated);
}

/** An instruction such as `setl al` writes part of a register, and so waits for a value that the source never uses. */
function isFalseChain({ estimate }: EstimatedLoop): boolean {
  return estimate.chain.links.some(
    ({ to: { effects }, register = "" }) =>
      effects.merges.includes(register) &&
      (effects.condition !== undefined || effects.operation === "convert"),
  );
}
