// One trip round each innermost loop, and what it is estimated to cost.

import { sumBy } from "../base/collections";
import type { CoreModel } from "../isa/cores/model";
import type { Op } from "./code";
import { type Estimate, estimateLoop } from "./estimate";
import type { Block } from "./flow/blocks";
import { heaviestPath, type Loop } from "./flow/loops";
import type { Measurements } from "./measurements";
import { Path } from "./values/path";

export interface Iteration {
  loop: Loop;
  /** From the header to the branch back to it. */
  path: Op[];
  /** The values along that path. */
  values: Path;
  /** How the path was chosen. "only" means that it holds the whole loop. */
  choice: "only" | "hottest" | "longest";
  estimate: Estimate;
}

/** A block with less than this much of its loop's mean time per instruction is taken to be off the usual path. */
const USUAL_DENSITY = 0.25;
/** Without samples, a call is taken for a slow path. */
const CALL_PENALTY = 1e6;

/** Undefined if the loop has an instruction that we do not know on its path. */
export function iterationOf(loop: Loop, core: CoreModel, measured?: Measurements): Iteration | undefined {
  const all = loop.ops();
  const time = measured?.isEnough(all) ? measured : undefined;
  const path = heaviestPath(loop, time ? byTime(time, all) : byLength);
  const values = new Path(path);
  const estimate = estimateLoop(core, values);
  const choice = path.length === all.length ? "only" : time ? "hottest" : "longest";
  return estimate && { loop, path, values, choice, estimate };
}

function byTime(measured: Measurements, all: Op[]): (block: Block) => number {
  const usual = (USUAL_DENSITY * measured.shareOf(all)) / all.length;
  return ({ ops }) => Math.max(measured.shareOf(ops), measured.sampledShareOf(ops)) - usual * ops.length;
}

function byLength({ ops }: Block): number {
  return sumBy(ops, ({ transfer }) => (transfer === "call" ? -CALL_PENALTY : 1));
}
