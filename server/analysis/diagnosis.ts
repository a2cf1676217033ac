// The one diagnosis of each loop: what it costs, what an iteration is estimated to take, and what that estimate
// leaves out. The rules and the conclusions both read it.

import type { LoopCause, LoopDiagnosis, LoopEstimate } from "../api/analysis";
import type { AddressKind } from "../api/facts";
import { sumBy } from "../base/collections";
import type { CoreModel } from "../isa/cores/model";
import type { Operation } from "../isa/effects";
import { isStream } from "./addressPatterns";
import type { Op } from "./code";
import { type Estimate, estimateLoop } from "./estimate";
import { causeOfEvent } from "./evidence";
import type { Block } from "./flow/blocks";
import { heaviestPath, type Loop } from "./flow/loops";
import { countsOf } from "./loopCounts";
import type { Measurements } from "./measurements";
import { forwardingFailures } from "./pipeline/forwarding";
import type { Overlap } from "./values/overlaps";
import { Path } from "./values/path";

export type Diagnosis = EstimatedLoop | (LoopFigures & { estimate?: undefined });

interface LoopFigures extends Pick<LoopDiagnosis, "share" | "trips" | "measuredCycles" | "causes"> {
  loop: Loop;
}

/** An innermost loop whose usual path has only instructions that we know. */
export interface EstimatedLoop extends LoopFigures {
  /** It runs from the header to the branch back to it. */
  path: Op[];
  /** The values along that path. */
  values: Path;
  choice: LoopEstimate["path"];
  estimate: Estimate;
  /** The cycles that an iteration would take if no instruction waited for another. */
  floor: number;
  /** The loads on the path that wait for a store to reach the cache. */
  failedForwards: Overlap[];
}

/** A block with less than this much of its loop's mean time per instruction is taken to be off the usual path. */
const USUAL_DENSITY = 0.25;
/** Without samples, a call is taken for a slow path. */
const CALL_PENALTY = 1e6;

/** A cause explains a loop's time from this share of it on. */
const MOST = 0.5;
/** The least that a miss in the cache or of a branch costs. */
const MISS_CYCLES = 10;

/** A stall takes both of these, since the way in and out can double an iteration of a cycle or two. */
const STALL = { slowdown: 2.5, cycles: 3 };
const VARIABLE_WORK: (Operation | undefined)[] = ["atomic", "barrier", "string", "system"];
const IRREGULAR_ADDRESSES: AddressKind[] = ["chase", "indirect", "scattered", "strided"];

/** Without a `core`, nothing is estimated. */
export function diagnose(loop: Loop, core: CoreModel | undefined, measured?: Measurements): Diagnosis {
  const figures: LoopFigures = {
    loop,
    share: measured?.shareOf(loop.ops()),
    ...(measured && countsOf(loop, measured)),
    causes: [],
  };
  if (!core || !loop.isInnermost) return figures;
  const all = loop.ops();
  const time = measured?.isEnough(all) ? measured : undefined;
  const path = heaviestPath(loop, time ? byTime(time, all) : byLength);
  const values = new Path(path);
  const estimate = estimateLoop(core, values);
  if (!estimate) return figures;
  const choice = path.length === all.length ? "only" : time ? "hottest" : "longest";
  const failedForwards = forwardingFailures(core, values, 2);
  const causes: LoopCause[] = time ? measuredCauses(time, all, path) : [];
  if (failedForwards.length > 0) causes.unshift("store-forwarding");
  if (path.some(takesVariableTime)) causes.unshift("variable-work");
  const floor = Math.max(estimate.busiest.cycles, core.microOpWidth ? path.length / core.width : 0);
  const diagnosis: EstimatedLoop = {
    ...figures,
    causes,
    path,
    values,
    choice,
    estimate,
    floor,
    failedForwards,
  };
  const slowdown = slowdownOf(diagnosis) ?? 0;
  if (slowdown >= STALL.slowdown && (slowdown - 1) * estimate.cycles >= STALL.cycles)
    causes.push("measured-stall");
  return diagnosis;
}

/** Its measured cycles over its estimate. Undefined unless it was measured, and the estimate covers all of its work. */
export function slowdownOf(loop: EstimatedLoop | undefined): number | undefined {
  const isWhole = loop && !loop.causes.includes("variable-work") && !loop.causes.includes("other-path");
  return isWhole && loop.measuredCycles ? loop.measuredCycles / loop.estimate.cycles : undefined;
}

function byTime(measured: Measurements, all: Op[]): (block: Block) => number {
  const usual = (USUAL_DENSITY * measured.shareOf(all)) / all.length;
  return ({ ops }) => Math.max(measured.shareOf(ops), measured.sampledShareOf(ops)) - usual * ops.length;
}

function byLength({ ops }: Block): number {
  return sumBy(ops, ({ transfer }) => (transfer === "call" ? -CALL_PENALTY : 1));
}

function takesVariableTime({ callsOut, effects }: Op): boolean {
  return (
    callsOut ||
    VARIABLE_WORK.includes(effects?.operation) ||
    effects?.accesses.some(({ isOrdered }) => isOrdered) === true
  );
}

function measuredCauses(measured: Measurements, all: Op[], path: Op[]): LoopCause[] {
  const most = MOST * measured.shareOf(all);
  const causes: LoopCause[] = [];
  if (measured.shareOf(path) < most) causes.push("other-path");
  if (missesExplain(measured, all)) causes.push("counted-misses");
  if (measured.shareOf(path.filter(isIrregularLoad)) > most) causes.push("irregular-loads");
  return causes;
}

function isIrregularLoad(op: Op): boolean {
  const pattern = op.loads ? op.code.patterns.of(op) : undefined;
  return pattern !== undefined && IRREGULAR_ADDRESSES.includes(pattern.kind) && !isStream(pattern);
}

function missesExplain(measured: Measurements, ops: Op[]): boolean {
  const { events, mainEvent } = measured.evidence;
  if (mainEvent.kind !== "cycles") return false;
  return events
    .filter((event) => ["cacheMiss", "branchMiss"].includes(causeOfEvent(event)))
    .some((event) => measured.periodsOn(ops, event) * MISS_CYCLES > measured.periodsOn(ops) * MOST);
}
