// Tells the rules about a loop's estimate when it can be trusted, and when a fix is worth a finding.

import type { Gain } from "../../../api/analysis";
import type { Op } from "../../code";
import type { EstimatedLoop } from "../../diagnosis";
import type { Block } from "../../flow/blocks";
import type { Loop } from "../../flow/loops";
import type { Scope } from "../rule";

/** A fix that promises less than this speed-up is not worth a finding. */
export const WORTHWHILE_GAIN = 1.25;

/** An instruction, or the loads together, take a loop's time from this share of it on. */
const ONE_TAKES_MOST = 0.5;
const LOADS_TAKE_MOST = 0.75;
/** Checking a block takes a walk over the loop, so only this many are checked. */
const MAX_BLOCKS_CHECKED = 16;

/** The loops that spend time on nothing that their estimate leaves out. */
export function estimatedLoops({ loops }: Scope): EstimatedLoop[] {
  return loops.filter(({ causes }) => causes.length === 0);
}

/** The gain of a fix that brings an iteration from `now` cycles down to `fixed`, if that is worth a finding. */
export function worthwhileGain(now: number, fixed: number): Gain | undefined {
  return now >= fixed * WORTHWHILE_GAIN ? { cycles: { now, fixed } } : undefined;
}

/** Whether the recording shows that something other than `accused` holds the loop up. */
export function timeGoesElsewhere(
  { measured }: Scope,
  { loop, path }: EstimatedLoop,
  accused: Op[],
): boolean {
  const all = loop.ops();
  if (!measured?.isEnough(all)) return false;
  const whole = measured.shareOf(all);
  const takesMost = (ops: Op[], share = ONE_TAKES_MOST): boolean => measured.shareOf(ops) > whole * share;
  // Skid correction leans towards loads. Samples that fell just after the accused speak for themselves.
  const own = new Set(accused);
  const following = path.filter((_, at) => own.has(path[(at || path.length) - 1]));
  if (measured.sampledShareOf(following) > measured.sampledShareOf(all) * ONE_TAKES_MOST) return false;
  const others = path.filter((op) => !own.has(op));
  const loads = others.filter(({ loads }) => loads);
  const branches = others.filter((op) => op.transfer === "branch" && op !== path.at(-1));
  if ([...loads, ...branches].some((op) => takesMost([op]))) return true;
  return loads.length < path.length * ONE_TAKES_MOST && takesMost(loads, LOADS_TAKE_MOST);
}

/** Whether instructions on the path run in most iterations. Without samples, the longest path is often one for errors. */
export function isUsual({ choice, loop }: EstimatedLoop, ops: Op[]): boolean {
  if (choice === "hottest") return true;
  const blocks = new Set(ops.map(({ block }) => block));
  return blocks.size <= MAX_BLOCKS_CHECKED && [...blocks].every((block) => runsEveryIteration(block, loop));
}

function runsEveryIteration(block: Block, { header, blocks }: Loop): boolean {
  const inside = new Set(blocks);
  const reached = new Set([header]);
  for (const { successors } of block === header ? [] : reached) {
    if (successors.includes(header)) return false;
    for (const next of successors) if (next !== block && inside.has(next)) reached.add(next);
  }
  return true;
}
