// Weighs the instructions that could have caused a pile: could each stall or raise this event, would its samples land
// here, and do the samples around it and the recording's other events agree?

import type { SkidContender } from "../../api/facts";
import { getOrCreate, sumBy } from "../../base/collections";
import type { CoreModel } from "../../isa/cores/model";
import type { Op } from "../code";
import type { Cause } from "../evidence";
import type { Block } from "../flow/blocks";
import type { Loop } from "../flow/loops";
import { feedersOf } from "../values/feeders";
import {
  accessStallOf,
  CALL_STALL,
  INDIRECT_CALL_STALL,
  mispredictionOf,
  SERIOUS_ODDS,
  type Stall,
  stallOf,
} from "./stalls";
import { type Reach, reachOn, type Step, trailOf } from "./trail";

export interface Candidate {
  op: Op;
  stall: Stall;
  /** Its odds, given where the samples fell. */
  weight: number;
  kind: "stall" | "misprediction";
  /** How it leads to the pile. Absent for a branch whose misprediction exposed the work before the pile. */
  step?: Step;
  /** What another event says for it. */
  witness?: SkidContender["witness"];
}

/** On x86, a slow instruction further back should have left more samples nearer to itself. */
const LONE_PILE_FACTOR = 0.2;
/** On Arm, a slow instruction keeps some of its samples, so a pile of its own speaks for it. */
const OWN_PILE_FACTOR = 1.4;
/** Other work can hide the wait for most results, but not for one that the next iteration needs. */
const CARRIED_FACTOR = 5;
/** A coin-flip branch leaves a pile on each of its targets. A biased one leaves one. */
const BOTH_TARGETS_FACTOR = 3;
const ONE_TARGET_FACTOR = 0.3;
/** Another pile counts as a match from this part of the one in question. */
const MATCHING_PILE = 0.15;
const EVEN_PILE = 0.5;
/** A branch with more targets than this always has a pile on one of them. */
const MANY_TARGETS = 32;
/** A block of this many instructions that runs often gets some samples. */
const TELLING_LENGTH = 3;
/** An in-order core stops where a result is needed, however far that is from the instruction that makes it. */
const IN_ORDER_DISTANCE = 16;

export class Candidates {
  private readonly reach: Reach;
  private readonly blockSamples = new Map<Block, number>();
  private readonly loopPeaks = new Map<Loop, number>();
  private readonly stalls = new Map<Op, Stall | undefined>();

  /** `samples` are those of the event, by instruction. */
  constructor(
    private readonly core: CoreModel,
    private readonly cause: Cause,
    private readonly samples: number[],
    private readonly piles: Set<Op>,
  ) {
    this.reach = reachOn(core, cause === "time");
  }

  of(pile: Op): Candidate[] {
    const reach = Math.max(this.reach.stall.length, this.reach.refill.length) - 1;
    const trail = trailOf(pile, this.core.isInOrder ? Math.max(reach, IN_ORDER_DISTANCE) : reach, (block) =>
      this.samplesOn(block),
    );
    return trail
      .flatMap((step) => [this.asStall(step, pile), this.asMisprediction(step, pile)])
      .filter((candidate): candidate is Candidate => candidate !== undefined && candidate.weight > 0);
  }

  private asStall(step: Step, pile: Op): Candidate | undefined {
    const { op, distance, chance } = step;
    const odds = this.stallReach(step, pile);
    if (odds === 0 || this.cause === "branchMiss") return undefined;
    const isReturn = distance > 0 && op.transfer === "call";
    const own = this.stallOf(op);
    const asCall = mispredictionOf(op, undefined) ? INDIRECT_CALL_STALL : CALL_STALL;
    const stall = isReturn && asCall.odds > (own?.odds ?? 0) ? asCall : own;
    if (!stall) return undefined;
    const weight = stall.odds * odds * chance * (this.isCarriedResult(op, stall) ? CARRIED_FACTOR : 1);
    return { op, stall, step, kind: "stall", weight };
  }

  /** On x86 the place of a pile tells its cause well enough. A chain that an erratic load feeds may be waiting for that. */
  private isCarriedResult(op: Op, { kind }: Stall): boolean {
    const { loop } = op.block;
    const isResult = typeof kind === "object" && "latency" in kind;
    if (this.core.architecture === "x86-64" || !loop?.isInnermost || !isResult) return false;
    const feeders = feedersOf(op, op.effects?.reads ?? [], loop);
    const isErratic = (stall?: Stall): boolean =>
      stall !== undefined && stall.odds >= SERIOUS_ODDS && !stall.isEveryday;
    return feeders.includes(op) && !feeders.some((feeder) => feeder.loads && isErratic(this.stallOf(feeder)));
  }

  private stallOf(op: Op): Stall | undefined {
    return getOrCreate(this.stalls, op, () =>
      this.cause === "time" ? stallOf(op, this.core) : accessStallOf(op),
    );
  }

  private stallReach(step: Step, pile: Op): number {
    const { op, distance, toward } = step;
    // A string instruction is interrupted half done, so it keeps its samples.
    if (op.effects?.operation === "string" && distance <= 1) return 1;
    const odds = this.reach.stall.at(distance) ?? 0;
    if (this.cause !== "time") return odds;
    if (this.core.isInOrder) return distance > 0 && isAwaited(step, pile) ? Math.max(odds, 1) : odds / 2;
    if (this.core.architecture !== "x86-64")
      return distance > 0 && this.piles.has(op) ? odds * OWN_PILE_FACTOR : odds;
    if (!op.block.loop && this.isOutdoneInLoop(pile)) return 0;
    return toward && distance > 1 && !this.matches(toward.op, pile) ? odds * LONE_PILE_FACTOR : odds;
  }

  /** What runs once before a loop can explain a pile at its head only if the loop has no larger one. */
  private isOutdoneInLoop({ block, index }: Op): boolean {
    const { loop } = block;
    const peakOf = (ops: Op[]): number => ops.reduce((peak, op) => Math.max(peak, this.samples[op.index]), 0);
    return (
      loop !== undefined && getOrCreate(this.loopPeaks, loop, () => peakOf(loop.ops())) > this.samples[index]
    );
  }

  private asMisprediction(step: Step, pile: Op): Candidate | undefined {
    const { op, distance, chance, toward } = step;
    const odds = this.reach.refill.at(distance) ?? 0;
    if (odds === 0 || (this.cause !== "time" && this.cause !== "branchMiss")) return undefined;
    if (this.cause === "time" && (op.transfer === "call" || this.goesOneWay(op))) return undefined;
    const stall = mispredictionOf(op, toward?.op) ?? (op.transfer === "call" ? CALL_STALL : undefined);
    if (!stall) return undefined;
    const targets = op.block.successors;
    const isMatched =
      targets.length > MANY_TARGETS ||
      (!guardsJumpTable(op) &&
        op.next.some((other) => other !== toward?.op && this.hasRefillPile(other, pile)));
    const factor = isMatched
      ? BOTH_TARGETS_FACTOR
      : ONE_TARGET_FACTOR * (op.block.loop?.isInnermost ? 1 : LONE_PILE_FACTOR);
    return { op, stall, step, kind: "misprediction", weight: stall.odds * odds * chance * factor };
  }

  /** A branch that never goes the other way is never guessed wrong. A shorter way may run and still get no samples. */
  private goesOneWay({ transfer, block }: Op): boolean {
    const isUnused = (way: Block): boolean =>
      way.loop === block.loop && way.ops.length >= TELLING_LENGTH && this.samplesOn(way) === 0;
    return transfer === "branch" && block.successors.some(isUnused);
  }

  private samplesOn(block: Block): number {
    return getOrCreate(this.blockSamples, block, () => sumBy(block.ops, ({ index }) => this.samples[index]));
  }

  /** Where a slow instruction at the target explains a pile as well, only one of much the same size is telling. */
  private hasRefillPile(target: Op, pile: Op): boolean {
    const early = [...(this.core.architecture === "x86-64" ? [] : [target]), ...target.next];
    const piles = early.filter((op) => op !== pile && this.piles.has(op) && this.matches(op, pile));
    if (piles.length === 0) return false;
    const isSlow = this.cause === "time" && (this.stallOf(target)?.odds ?? 0) >= SERIOUS_ODDS;
    return !isSlow || piles.some((op) => this.matches(op, pile, EVEN_PILE));
  }

  private matches(op: Op, pile: Op, part = MATCHING_PILE): boolean {
    return this.samples[op.index] >= part * this.samples[pile.index];
  }
}

/** A switch's range check leads to the table's load and to where the cases meet. Both have piles of their own. */
function guardsJumpTable({ transfer, block }: Op): boolean {
  return transfer === "branch" && block.successors.some(({ successors }) => successors.length > 2);
}

/** Whether the sampled instruction, or the one before it, is the first on this way to need the step's result. */
function isAwaited({ op, toward }: Step, pile: Op): boolean {
  const result = op.effects?.writes.at(0);
  for (let step = toward; step && result; step = step.toward) {
    if (step.op.effects?.reads.includes(result)) return step.op === pile || step.toward?.op === pile;
    if (step.op.effects?.writes.includes(result)) break;
  }
  return false;
}
