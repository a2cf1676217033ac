// A loop that works on one element at a time where vectors would do, and what kept the compiler from using them.

import type { Range } from "../../api/explain";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { Recurrences } from "../hazards/loops/recurrences";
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
/** C calls these only to set `errno` for a negative number. */
const SQUARE_ROOT = /^sqrtf?(@|$)/;

/** Go's compiler makes no vector code, so there this would be no answer. */
export function scalarLoop(region: Region): Verdict | undefined {
  const loop = independentLoopOf(region);
  if (!loop || isVector(loop) || loop.path[0].code.language === "go" || !hasOnePath(loop)) return undefined;
  const { branches, exits } = branchesOf(loop);
  const accesses = loop.path.filter(({ loads, stores }) => loads || stores);
  const [fixed, walking] = [accesses.filter(isFixed), accesses.filter((op) => !isFixed(op))];
  if (exits.length === branches.length || walking.length === 0 || fixed.some(({ stores }) => stores))
    return undefined;
  if (!walking.every((op) => walksAnArray(op, region, loop)) || !carriesOnlySums(loop)) return undefined;
  const elementBytes = Math.max(...walking.map(({ effects }) => effects?.accesses[0].bytes ?? 0));
  const call = loop.loop.ops().find(setsErrno);
  const [wrap] = walking.flatMap((op) => wrapOf(op, loop));
  const hasStores = walking.some(({ stores }) => stores);
  // A loop that only reads may be a search, or a lookup in a table.
  const isSearch = (branches.length > 1 || wrap !== undefined) && !hasStores;
  const isInCache = walking.some((op) => region.measured.fitsIn(op, "second"));
  return {
    limit: {
      cause: "not-vectorised",
      elementBytes,
      reloads: hasStores && !call ? fixed.map(refOf) : [],
      earlyExit: branches.length > 1 ? refOf(exits.at(0) ?? branches[0]) : undefined,
      wrap: wrap && refOf(wrap),
      errnoCall: call && refOf(call),
    },
    certainty: isSearch ? "unsure" : "likely",
    at: call ?? costliest(region, walking),
    saving: isInCache && !isSearch ? savingOf(elementBytes) : undefined,
  };
}

function savingOf(elementBytes: number): Range | undefined {
  if (elementBytes >= VECTOR_BYTES / 2) return undefined;
  return elementBytes === 1 ? SAVINGS.byteVectors : SAVINGS.vectors;
}

function setsErrno({ transfer, instruction }: Op): boolean {
  return transfer === "call" && SQUARE_ROOT.test(instruction.destination?.name ?? "");
}

function hasOnePath({ loop, path }: EstimatedLoop): boolean {
  return loop.blocks.every(({ first, ops }) => path.includes(first) || ops.some(setsErrno));
}

/** `exits` are those that no counter decides. */
function branchesOf(loop: EstimatedLoop): { branches: Op[]; exits: Op[] } {
  const branches = loop.path.filter(
    ({ transfer, next }) => transfer === "branch" && !next.some(({ block }) => block.ops.some(setsErrno)),
  );
  return {
    branches,
    exits: branches.filter((branch) => !isCounting(branch, branch.effects?.reads ?? [], loop)),
  };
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
    feeders.every((feeder) => (feeder.loads ? isFixed(feeder) : isSum(feeder) || masks.includes(feeder)))
  );
}

function carriesOnlySums(loop: EstimatedLoop): boolean {
  const recurrence = new Recurrences(loop).of(loop.estimate.chain);
  const isIntegerSum = recurrence.kind === "reduction" && !recurrence.isFloat && !recurrence.isStored;
  return recurrence.kind === "induction" || isIntegerSum;
}
