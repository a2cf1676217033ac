// How apt an instruction is to hold up the core, judged from the code alone. The figures are odds, not cycles: they
// matter only where several instructions could explain the same samples.

import type { CoreModel } from "../../isa/cores/model";
import type { Operation } from "../../isa/effects";
import { type AddressPattern, isStream } from "../addressPatterns";
import type { Op } from "../code";
import { isInLoop } from "../flow/loops";
import { dependsOnData } from "../values/conditions";

export interface Stall {
  odds: number;
  /** Completes "The culprit is …". */
  what: string;
  /** It always takes a little time, so samples after it are no news unless they stand alone. */
  isEveryday?: boolean;
}

/** From these odds on, an instruction is a usual suspect, and not just a possible one. */
export const SERIOUS_ODDS = 3;

const SLOW_WORK: Partial<Record<Operation, Stall>> = {
  divide: { odds: 8, what: "a divide" },
  floatDivide: { odds: 8, what: "a divide" },
  squareRoot: { odds: 8, what: "a square root" },
  atomic: { odds: 12, what: "an atomic update" },
  barrier: { odds: 12, what: "a barrier, which waits for earlier accesses" },
  string: { odds: 12, what: "a repeated string instruction" },
  system: { odds: 12, what: "a slow system instruction" },
  gather: { odds: 8, what: "a gather" },
  scatter: { odds: 8, what: "a scatter" },
};

/** Prefetchers follow these. */
const STREAM: Stall = { odds: 4, what: "that streams through memory", isEveryday: true };
const ADDRESSES: Record<AddressPattern["kind"], Stall> = {
  chase: { odds: 12, what: "that follows a chain of pointers" },
  indirect: { odds: 8, what: "whose address comes from another load" },
  scattered: { odds: 8, what: "whose address jumps about" },
  strided: { odds: 8, what: "that strides through memory" },
  "vector-stream": STREAM,
  unknown: { odds: 5, what: "that may wait for memory" },
  fixed: { odds: 1.5, what: "at a fixed address, which waits if it is contended or was just stored" },
  "small-table": { odds: 0.8, what: "in a small table" },
  "same-line": { odds: 0.8, what: "in a cache line that was just used" },
  stack: { odds: 0.4, what: "on the stack" },
};
/** A store retires without waiting for its line, until the store buffer is full. */
const STORE_FACTOR = 0.5;
const ORDERED_ODDS = 6;
const ODDS_PER_CYCLE = 0.25;

/** As seen from its return site. */
export const CALL_STALL: Stall = {
  odds: 6,
  what: "a call: what ran just before was the end of the callee",
  isEveryday: true,
};
export const INDIRECT_CALL_STALL: Stall = {
  ...CALL_STALL,
  what: "an indirect call: the time went to the end of the callee, or to a wrong guess at the target",
};
const UNKNOWN: Stall = { odds: 2, what: "an instruction that asmheat does not know" };

/** Undefined for an instruction that is done in a cycle or two. */
export function stallOf(op: Op, core: CoreModel): Stall | undefined {
  const { effects } = op;
  if (!effects) return UNKNOWN;
  const latency = op.loads || op.stores ? 0 : op.code.costOf(core, op, effects).latency;
  const slowResult = {
    odds: (latency - 1) * ODDS_PER_CYCLE,
    what: SLOW_WORK[effects.operation]?.what ?? `an instruction that takes ${latency} cycles`,
  };
  const options = [SLOW_WORK[effects.operation], accessStallOf(op), latency > 1 ? slowResult : undefined];
  return options.filter((stall) => stall !== undefined).sort((a, b) => b.odds - a.odds)[0];
}

export function accessStallOf(op: Op): Stall | undefined {
  if (!op.effects?.accesses.length) return undefined;
  const pattern = op.code.patterns.of(op);
  const { odds, what, isEveryday } = isStream(pattern) ? STREAM : ADDRESSES[pattern.kind];
  const noun = op.loads ? (op.stores ? "an update" : "a load") : op.stores ? "a store" : "a prefetch";
  if (op.effects.accesses.some(({ isOrdered }) => isOrdered) && odds < ORDERED_ODDS)
    return { odds: ORDERED_ODDS, what: `${noun} that is ordered or exclusive` };
  return { odds: odds * (op.loads ? 1 : STORE_FACTOR), what: `${noun} ${what}`, isEveryday };
}

const INDIRECT: Stall = { odds: 6, what: "an indirect branch that is probably mispredicted" };
const BY_DATA: Stall = { odds: 4, what: "a branch on data that is probably mispredicted" };
const LOOP_EXIT: Stall = { odds: 1, what: "a loop's exit that is probably mispredicted" };
const BY_COUNTER: Stall = { odds: 0.02, what: "a branch that may be mispredicted" };
/** Predictors expect a loop to go on. */
const STAYING_FACTOR = 0.02;

/** That `branch` is mispredicted when it goes to `target`. Undefined if it has only one way to go. */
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
