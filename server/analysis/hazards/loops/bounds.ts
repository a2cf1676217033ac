// What the rules about a loop's estimate share: when the estimate can be trusted, and how to word it.

import { sumBy } from "../../../base/collections";
import type { CoreModel } from "../../../isa/cores/model";
import type { Operation } from "../../../isa/effects";
import { type AddressPattern, isStream } from "../../addressPatterns";
import type { Op } from "../../code";
import { causeOfEvent } from "../../evidence";
import type { Block } from "../../flow/blocks";
import type { Loop } from "../../flow/loops";
import type { Iteration } from "../../iterations";
import type { Measurements } from "../../measurements";
import type { Scope } from "../rule";
import { failuresAlong } from "../storeForwarding";

/** A fix that promises less than this speed-up is not worth a finding. */
export const WORTHWHILE_GAIN = 1.25;

const UNPREDICTABLE: (Operation | undefined)[] = ["atomic", "barrier", "string", "system"];
const MISSING_PATTERNS: AddressPattern["kind"][] = ["chase", "indirect", "scattered", "strided"];
/** An instruction, or the loads together, take a loop's time from this share of it on. */
const ONE_TAKES_MOST = 0.5;
const LOADS_TAKE_MOST = 0.75;
/** The least that a miss in the cache or of a branch costs. */
const MISS_CYCLES = 10;
/** Each takes a walk over the loop. */
const MAX_BLOCKS_CHECKED = 16;

/** The loops whose cost the estimate covers: they have no call, no failed store forwarding, and nothing whose time varies widely. */
export function estimatedLoops({ loops, core }: Scope): Iteration[] {
  const varies = (op: Op): boolean =>
    op.callsOut ||
    UNPREDICTABLE.includes(op.effects?.operation) ||
    op.effects?.accesses.some(({ isOrdered }) => isOrdered) === true;
  return loops.filter(
    ({ path, values }) => !path.some(varies) && failuresAlong(core, values, 2).length === 0,
  );
}

/** Whether the recording shows that something other than `accused` holds the loop up. */
export function timeGoesElsewhere({ measured }: Scope, { loop, path }: Iteration, accused: Op[]): boolean {
  const all = loop.ops();
  if (!measured?.isEnough(all)) return false;
  const whole = measured.shareOf(all);
  if (measured.shareOf(path) < whole * ONE_TAKES_MOST || missesExplain(measured, all)) return true;
  const takesMost = (ops: Op[], share = ONE_TAKES_MOST): boolean => measured.shareOf(ops) > whole * share;
  if (takesMost(path.filter(mayMiss))) return true;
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

function mayMiss(op: Op): boolean {
  if (!op.loads) return false;
  const pattern = op.code.patterns.of(op);
  return MISSING_PATTERNS.includes(pattern.kind) && !isStream(pattern);
}

function missesExplain({ evidence }: Measurements, ops: Op[]): boolean {
  const { events, mainEvent, costs } = evidence;
  if (mainEvent.kind !== "cycles") return false;
  const countOf = (event: number): number => sumBy(ops, ({ index }) => costs[index].periods[event]);
  return events
    .filter((event) => ["cacheMiss", "branchMiss"].includes(causeOfEvent(event)))
    .some(({ index }) => countOf(index) * MISS_CYCLES > countOf(mainEvent.index) * ONE_TAKES_MOST);
}

/** Whether instructions on the path run in most trips. Without samples, the longest path is often one for errors. */
export function isUsual({ choice, loop }: Iteration, ops: Op[]): boolean {
  if (choice === "hottest") return true;
  const blocks = new Set(ops.map(({ block }) => block));
  return blocks.size <= MAX_BLOCKS_CHECKED && [...blocks].every((block) => runsEveryTrip(block, loop));
}

function runsEveryTrip(block: Block, { header, blocks }: Loop): boolean {
  const inside = new Set(blocks);
  const reached = new Set([header]);
  for (const { successors } of block === header ? [] : reached) {
    if (successors.includes(header)) return false;
    for (const next of successors) if (next !== block && inside.has(next)) reached.add(next);
  }
  return true;
}

/** The least that a trip could take if no instruction waited for another, counting the hardware's own width too. */
export function floorOf(core: CoreModel, { path, estimate }: Iteration): number {
  return Math.max(estimate.busiest.cycles, core.microOpWidth ? path.length / core.width : 0);
}

/** "1 cycle", "2.5 cycles". */
export function inCycles(cycles: number): string {
  const rounded = Number(cycles.toFixed(cycles < 1 ? 2 : 1));
  return `${rounded} cycle${rounded === 1 ? "" : "s"}`;
}

export function gainSentence(now: number, then: number): string {
  const times = Number((now / then).toFixed(1));
  return `An iteration could go from an estimated ${inCycles(now)} to ${inCycles(then)}, up to ${times} times as fast.`;
}
