// What can have run shortly before a sampled instruction, and how likely a sample is to land that far on.

import { sumBy } from "../../base/collections";
import type { CoreModel } from "../../isa/cores/model";
import { fusesWithBranch } from "../../isa/cores/timing";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";

export interface Step {
  op: Op;
  /** How many instructions before the sampled one it is. 0 is that one itself. */
  distance: number;
  /** The chance that control came this way. */
  chance: number;
  /** The step that follows it on the way to the sample. */
  toward?: Step;
}

/** The relative odds that an instruction's cost is sampled at each distance after it. */
export interface Reach {
  stall: number[];
  /** These count from a mispredicted branch, whose target's first instruction waits for the pipeline to refill. */
  refill: number[];
}

/** The interrupt is taken once the oldest instruction has retired. Measured with the timer on AMD Zen 3 and 4. */
const X86_TIME: Reach = { stall: [0.02, 1, 0.03, 0.01], refill: [0, 0.3, 1, 0.1] };
/** Public recordings of Arm cores show samples on the slow instruction itself, and up to a few instructions on. */
const ARM_TIME: Reach = { stall: [0.45, 1, 0.6, 0.35, 0.2, 0.12, 0.07, 0.04], refill: [0, 1, 1, 0.4, 0.15] };
/** A miss is counted when it happens, and the core runs on while the counter's interrupt is on its way. */
const MISS_ODDS = [0.45, ...Array.from({ length: 16 }, (_, step) => 0.7 ** step)];
const MISS: Reach = { stall: MISS_ODDS, refill: [0.3, 1, 1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1] };

/** Where a block has more ways in than this, as an interpreter's case has, most of them never run. */
const MANY_WAYS = 4;
const LEAST_CHANCE = 0.002;
/** A way into a loop is taken once for many iterations. */
const LOOP_ENTRY_ODDS = 0.02;
/** On x86 a miss in the outer loop often lands in the inner one, as an instruction keeps no samples of its own. */
const X86_INNER_ENTRY_ODDS = 0.3;

export function reachOn(core: CoreModel, isTime: boolean): Reach {
  if (!isTime) return MISS;
  return core.architecture === "x86-64" ? X86_TIME : ARM_TIME;
}

/** Every way back from `op`, up to a distance. A call ends a way: what ran before its return site is the callee. */
export function trailOf(op: Op, maxDistance: number, samplesIn: (block: Block) => number): Step[] {
  const steps: Step[] = [{ op, distance: 0, chance: 1 }];
  for (const step of steps) {
    if (step.distance > 0 && step.op.transfer === "call") continue;
    // Only a compare that fuses with its branch lies no further back.
    if (step.distance >= maxDistance && step.op.transfer !== "branch") continue;
    const ways = step.op.previous.map((before) => ({ before, odds: oddsOfEdge(before, step.op, samplesIn) }));
    const total = sumBy(ways, ({ odds }) => odds);
    for (const { before, odds } of ways) {
      const distance = step.distance + (step.distance > 0 && isFused(before, step.op) ? 0 : 1);
      const chance = (step.chance * odds) / total;
      if (distance <= maxDistance && chance >= LEAST_CHANCE && !isOnWay(before, step))
        steps.push({ op: before, distance, chance, toward: step });
    }
  }
  return steps;
}

/** A block's samples hint at how often it runs, but weakly: those of its last instruction land elsewhere. */
function oddsOfEdge(from: Op, to: Op, samplesIn: (block: Block) => number): number {
  const entersLoop = (from.block.loop?.depth ?? 0) < (to.block.loop?.depth ?? 0);
  const entryOdds =
    from.block.loop && to.code.architecture === "x86-64" ? X86_INNER_ENTRY_ODDS : LOOP_ENTRY_ODDS;
  const trust = to.block.predecessors.length > MANY_WAYS ? 1 : 0.25;
  return (1 + samplesIn(from.block)) ** trust * (entersLoop ? entryOdds : 1);
}

/** An x86 core may retire a compare and its branch as one, which then count as one step. */
function isFused(first: Op, second: Op): boolean {
  return (
    first.code.architecture === "x86-64" &&
    second.transfer === "branch" &&
    first.effects !== undefined &&
    fusesWithBranch(first.effects)
  );
}

/** In a tiny loop, a long way back would meet the same instructions again. */
function isOnWay(op: Op, step: Step | undefined): boolean {
  return step !== undefined && (step.op === op || isOnWay(op, step.toward));
}
