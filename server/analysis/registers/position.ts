// How far a sample is through its loop. A few more iterations are run on from it, along all paths at once. What then moves
// by the same step each time is a counter, and an exit that tests such a value says how many iterations are left.

import { groupBy } from "../../base/collections";
import type { Condition } from "../../isa/effects";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { isInLoop, type Loop } from "../flow/loops";
import { type Exits, exitsOf } from "./exits";
import type { Location, Machine } from "./machine";
import type { Activation, Returns } from "./returns";
import { Setup } from "./setup";

/** `done` and `left` both count the sampled iteration. */
export interface Position {
  /** `count` rises by one in each iteration, from an unknown start. */
  counter: { location: Location; step: number; count: number };
  /** It is known where the counter's first value is. */
  done?: number;
  /** It is known where counters decide every exit. */
  left?: number;
  /** It is known where both of those are. */
  trips?: number;
}

/** A block of the loop itself, or a whole loop inside it. */
interface Stage {
  blocks: Block[];
  ops: Op[];
  isLoop: boolean;
  next: Stage[];
}

interface Lap {
  /** The state at the start of the next iteration. */
  machine: Machine;
  /** What each exit held against zero. */
  tested: Map<Op, number>;
}

/** A larger step is that of a random number generator. */
const MAX_STEP = 2 ** 24;
const TRUE_IF_EQUAL: (Condition | undefined)[] = ["eq", "hs", "ls", "ge", "le", "pl"];

/** The loop must have one entry. */
export class LoopRunner {
  private readonly stages: Stage[];
  private readonly exits: Exits;
  private readonly setup: Setup;

  constructor(
    private readonly loop: Loop,
    returns: Returns,
  ) {
    this.stages = stagesOf(loop);
    this.exits = exitsOf(loop, returns);
    this.setup = new Setup(loop);
  }

  positionOf({ op, machine }: Activation, caller?: Activation): Position | undefined {
    const laps = [this.lap(machine, op)];
    while (laps.length < 3) laps.push(this.lap(laps[laps.length - 1].machine, this.loop.header.first));
    const counters = countersIn(laps);
    if (counters.length === 0) return undefined;
    const doneSince = (start: Machine | undefined): number | undefined =>
      start && counters.map(({ location, step, count }) => count - start.at(location) / step).find(isCount);
    const done = doneSince(this.setup.rerun(machine)) ?? doneSince(caller && this.setup.rerunFrom(caller));
    const later = Math.min(...this.exits.branches.map((exit) => this.staysOf(exit, laps))) + 1;
    const ahead = later + Number(!this.exits.testsFirst);
    const left = later >= 0 && Number.isFinite(later) ? Math.max(1, ahead) : undefined;
    const trips = done && left && Math.max(1, done + ahead - 1);
    return { counter: counters[0], done, left, trips };
  }

  private lap(start: Machine, from: Op): Lap {
    const first = this.stages.findIndex(({ blocks }) => blocks.includes(from.block));
    const arrivals = new Map([[this.stages[first], start.copy()]]);
    const tested = new Map<Op, number>();
    for (const stage of this.stages.slice(first)) {
      const machine = arrivals.get(stage);
      if (!machine) continue;
      arrivals.delete(stage);
      if (stage.isLoop) stage.ops.forEach((op) => machine.skip(op));
      else stage.ops.slice(Math.max(0, stage.ops.indexOf(from))).forEach((op) => machine.run(op));
      const { last } = stage.blocks[0];
      if (!stage.isLoop && this.exits.branches.includes(last)) tested.set(last, machine.testedBy(last));
      for (const next of stage.next) {
        const earlier = arrivals.get(next);
        if (earlier) earlier.merge(machine);
        else arrivals.set(next, stage.next.length > 1 ? machine.copy() : machine);
      }
    }
    return { machine: arrivals.get(this.stages[0]) ?? start, tested };
  }

  /** How often an exit will stay in the loop, from the next iteration on. It is NaN if no counter decides that. */
  private staysOf(exit: Op, [, next, after]: Lap[]): number {
    const [tested, then] = [next.tested.get(exit) ?? NaN, after.tested.get(exit) ?? NaN];
    const steps = then === tested ? NaN : tested / (tested - then);
    const target = exit.code.opAt(exit.instruction.target);
    const isTakenIfEqual = exit.effects?.condition
      ? TRUE_IF_EQUAL.includes(exit.effects.condition)
      : exit.opcode !== "branchIfNotZero";
    const staysIfEqual = isTakenIfEqual === (target !== undefined && isInLoop(target, this.loop));
    return staysIfEqual ? Math.floor(steps) + 1 : Math.ceil(steps);
  }
}

function isCount(value: number): boolean {
  return Number.isInteger(value) && value >= 1;
}

function countersIn(laps: Lap[]): Position["counter"][] {
  return laps[1].machine.locations().flatMap((location) => {
    const [first, second, third] = laps.map(({ machine }) => machine.at(location));
    const step = second - first;
    const isEven = step !== 0 && third - second === step && Math.abs(step) <= MAX_STEP;
    return isEven ? { location, step, count: first / step } : [];
  });
}

/** Each comes before those that it leads to, and the first is the header. */
function stagesOf(loop: Loop): Stage[] {
  const childOf = (block: Block): Loop | Block => {
    let inner = block.loop;
    while (inner && inner.parent !== loop && inner !== loop) inner = inner.parent;
    return inner && inner !== loop ? inner : block;
  };
  const stages = new Map(
    [...groupBy(loop.blocks, childOf)].map(([child, blocks]): [Loop | Block, Stage] => [
      child,
      { blocks, ops: blocks.flatMap(({ ops }) => ops), isLoop: child !== blocks[0], next: [] },
    ]),
  );
  for (const stage of stages.values()) {
    const targets = stage.blocks
      .flatMap(({ successors }) => successors)
      .filter(({ first }) => isInLoop(first, loop));
    const next = new Set(targets.flatMap((block) => stages.get(childOf(block)) ?? []));
    stage.next = [...next].filter((other) => !stage.isLoop || other !== stage);
  }
  return [...stages.values()];
}
