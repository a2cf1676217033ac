// How apt an instruction is to hold up the core, judged from the code alone. The figures are odds, not cycles: they
// matter only where several instructions could explain the same samples.

import type { AddressKind, StallKind } from "../../api/facts";
import type { CoreModel } from "../../isa/cores/model";
import type { Operation } from "../../isa/effects";
import { isStream } from "../addressPatterns";
import type { Op } from "../code";
import { isInLoop } from "../flow/loops";
import { dependsOnData } from "../values/conditions";

export interface Stall {
  odds: number;
  kind: StallKind;
  /** It always takes a little time, so samples after it are no news unless they stand alone. */
  isEveryday?: boolean;
}

/** From these odds on, an instruction is a usual suspect, and not just a possible one. */
export const SERIOUS_ODDS = 3;

const SLOW_WORK: Partial<Record<Operation, Stall>> = {
  divide: { odds: 8, kind: "divide" },
  floatDivide: { odds: 8, kind: "divide" },
  squareRoot: { odds: 8, kind: "squareRoot" },
  atomic: { odds: 12, kind: "atomic" },
  barrier: { odds: 12, kind: "barrier" },
  string: { odds: 12, kind: "string" },
  system: { odds: 12, kind: "system" },
  gather: { odds: 8, kind: "gather" },
  scatter: { odds: 8, kind: "scatter" },
};

const ADDRESS_ODDS: Record<AddressKind, number> = {
  chase: 12,
  indirect: 8,
  scattered: 8,
  strided: 8,
  unknown: 5,
  // Prefetchers follow a stream.
  "vector-stream": 4,
  fixed: 1.5,
  "small-table": 0.8,
  "same-line": 0.8,
  stack: 0.4,
};
/** A store retires without waiting for its line, until the store buffer is full. */
const STORE_FACTOR = 0.5;
const ORDERED_ODDS = 6;
const ODDS_PER_CYCLE = 0.25;

/** A call stalls as seen from its return site. */
export const CALL_STALL: Stall = {
  odds: 6,
  kind: "call",
  isEveryday: true,
};
export const INDIRECT_CALL_STALL: Stall = {
  ...CALL_STALL,
  kind: "indirectCall",
};
const UNKNOWN: Stall = { odds: 2, kind: "unknown" };

/** Undefined for an instruction that is done in a cycle or two. */
export function stallOf(op: Op, core: CoreModel): Stall | undefined {
  const { effects } = op;
  if (!effects) return UNKNOWN;
  const latency = op.loads || op.stores ? 0 : op.code.costOf(core, op, effects).latency;
  const slowResult = {
    odds: (latency - 1) * ODDS_PER_CYCLE,
    kind: SLOW_WORK[effects.operation]?.kind ?? { latency },
  };
  const options = [SLOW_WORK[effects.operation], accessStallOf(op), latency > 1 ? slowResult : undefined];
  return options.filter((stall) => stall !== undefined).sort((a, b) => b.odds - a.odds)[0];
}

export function accessStallOf(op: Op): Stall | undefined {
  if (!op.effects?.accesses.length) return undefined;
  const pattern = op.code.patterns.of(op);
  const isEveryday = isStream(pattern);
  const address = isEveryday ? "vector-stream" : pattern.kind;
  const odds = ADDRESS_ODDS[address];
  const access = op.loads ? (op.stores ? "update" : "load") : op.stores ? "store" : "prefetch";
  if (op.effects.accesses.some(({ isOrdered }) => isOrdered) && odds < ORDERED_ODDS)
    return { odds: ORDERED_ODDS, kind: { access, address: "ordered" } };
  return { odds: odds * (op.loads ? 1 : STORE_FACTOR), kind: { access, address }, isEveryday };
}

const INDIRECT: Stall = { odds: 6, kind: "indirectBranch" };
const BY_DATA: Stall = { odds: 4, kind: "dataBranch" };
const LOOP_EXIT: Stall = { odds: 1, kind: "loopExit" };
const BY_COUNTER: Stall = { odds: 0.02, kind: "countedBranch" };
/** Predictors expect a loop to go on. */
const STAYING_FACTOR = 0.02;

/** The odds that `branch` is mispredicted when it goes to `target`. Undefined if it has only one way to go. */
export function mispredictionOf(branch: Op, target: Op | undefined): Stall | undefined {
  const { transfer, instruction, block } = branch;
  if (transfer === "jump" || transfer === "call")
    return instruction.target === undefined && instruction.reference === undefined ? INDIRECT : undefined;
  if (transfer !== "branch") return undefined;
  const { loop } = block;
  const isExit = loop !== undefined && branch.next.some((next) => !isInLoop(next, loop));
  const stays = isExit && target !== undefined && isInLoop(target, loop);
  const stall = dependsOnData(branch) ? BY_DATA : isExit && !stays ? LOOP_EXIT : BY_COUNTER;
  return stays ? { ...stall, odds: stall.odds * STAYING_FACTOR } : stall;
}
