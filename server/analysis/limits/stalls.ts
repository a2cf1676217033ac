// Limits that show as time on a few slow instructions: atomics, divides and string instructions.

import type { LimitOf, Range } from "../../api/explain";
import { isRegister, type Operation } from "../../isa/effects";
import type { Op } from "../code";
import { producersIn } from "../values/feeders";
import { costliest, isFixed, partOf, type Region, type Verdict } from "./region";

/** Instructions explain a region from this part of its time on. */
export const TELLING_PART = 0.35;
/** This is a part of a region's time. What replaces a divide takes time too. */
const DIVIDE_SAVING: Range = { low: 0.5, high: 0.85 };

/** It has no gain: what a contended line costs varies tenfold with the cores and the load. */
export function contention(region: Region): Verdict | undefined {
  const { ops, hot, measured } = region;
  const atomics = hot.filter(isAtomic);
  const stores = ops.filter((op) => measured.footprintOf(op)?.isShared);
  const kind = partOf(region, atomics) >= TELLING_PART ? "atomic" : "sharedLine";
  const slow = kind === "atomic" ? atomics : [...new Set(stores.flatMap((store) => sharersOf(store, ops)))];
  const part = partOf(region, slow);
  if (part < TELLING_PART) return undefined;
  const lacksLse = kind === "atomic" && measured.core.hasLse && slow.every(isExclusive);
  return {
    limit: { cause: "contention", kind, part, ...(lacksLse && { lacksLse }) },
    certainty: "likely",
    at: costliest(region, slow),
  };
}

function isAtomic(op: Op): boolean {
  return op.effects?.operation === "atomic" || isExclusive(op);
}

function isExclusive({ opcode }: Op): boolean {
  return opcode === "loadExclusive" || opcode === "storeExclusive";
}

/** The accesses that use the same base as a store. */
function sharersOf(store: Op, ops: Op[]): Op[] {
  const baseOf = ({ effects }: Op): string | undefined => effects?.accesses.at(0)?.base;
  return ops.filter((op) => op === store || (baseOf(op) !== undefined && baseOf(op) === baseOf(store)));
}

const DIVIDES: Partial<Record<Operation, LimitOf<"divider">["kind"]>> = {
  divide: "integer",
  floatDivide: "float",
  squareRoot: "squareRoot",
};

export function isDivide({ effects }: Op): boolean {
  return effects !== undefined && effects.operation in DIVIDES;
}

export function slowDivides(region: Region, leastPart = TELLING_PART): Verdict | undefined {
  return partOf(region, region.hot.filter(isDivide)) >= leastPart ? divider(region) : undefined;
}

/** The region must have a divide. */
export function divider(region: Region): Verdict {
  const divides = region.ops.filter(isDivide);
  const part = partOf(region, divides);
  const at = costliest(region, divides);
  const kind = DIVIDES[at.effects?.operation ?? "divide"] ?? "integer";
  const isDivisorFixed = kind !== "squareRoot" && hasFixedDivisor(at, region);
  return {
    limit: { cause: "divider", part, kind, isDivisorFixed },
    certainty: "likely",
    at,
    saving: isDivisorFixed ? DIVIDE_SAVING : undefined,
  };
}

function hasFixedDivisor(divide: Op, { loop }: Region): boolean {
  const divisor = divide.effects?.sources.at(-1);
  if (!loop) return false;
  const placeOf = ({ effects, instruction }: Op): string =>
    String(instruction.reference ?? [effects?.accesses[0].base, effects?.accesses[0].offset]);
  const stored = new Set(loop.ops().flatMap((op) => (op.stores && !op.transfer ? placeOf(op) : [])));
  const isFixedLoad = (op: Op): boolean => op.loads && isFixed(op) && !stored.has(placeOf(op));
  const onlyLoads = ({ effects }: Op): boolean =>
    effects?.operation === "load" || effects?.operation === "convert";
  // A JIT compiler may keep it in a vector register, and copy it from there.
  const copiesFixed = (op: Op): boolean =>
    (op.effects?.operation === "move" || op.effects?.operation === "transfer") &&
    producersIn(loop, op, op.effects.reads).length === 0;
  return isRegister(divisor)
    ? producersIn(loop, divide, [divisor.register]).every(
        (op) => copiesFixed(op) || (onlyLoads(op) && isFixedLoad(op)),
      )
    : isFixedLoad(divide);
}

/** A compiler puts `rep movs` or `rep stos` in the place of a call to copy or clear memory. */
export function inlineCopy(region: Region): Verdict | undefined {
  const copies = region.hot.filter(({ effects, stores }) => effects?.operation === "string" && stores);
  if (partOf(region, copies) < TELLING_PART) return undefined;
  const at = costliest(region, copies);
  return { limit: { cause: "library", family: "copy", routine: at.mnemonic }, certainty: "likely", at };
}
