// Piles are samples above the level of the code around them. Only they are moved, so a flat loop stays as measured.

import { getOrCreate, sumBy } from "../../base/collections";
import type { Operation } from "../../isa/effects";
import type { Code, Op } from "../code";
import type { Block } from "../flow/blocks";
import type { Loop } from "../flow/loops";

export interface Pile {
  at: Op;
  /** The part of the instruction's samples that is above the level, from 0 to 1. */
  excess: number;
}

/** How many instructions on either side set the level. */
const NEIGHBOURHOOD = 8;
/** The level is a low quantile, since in a short loop half of the instructions can be piles. */
const LEVEL_QUANTILE = 0.4;
/** Counts scatter as a Poisson variable does. A pile is this many deviations above the level, and this many times it. */
const DEVIATIONS = 3;
const CONTRAST = 1.5;
/** After a wrong guess, Intel cores leave samples on this many instructions of the target. */
const REFILL_LENGTH = 2;
/** The starts of all cases hold over half of a tight loop's samples after wrong guesses, and a sixth otherwise. */
const REFILL_SHARE = 0.35;
/** A jump that is guessed right still costs as much as this many cheap instructions. */
const TAKEN_JUMP_COST = 2;
const LEAST_TEETH = 3;
/** A tooth has this many times the samples of the instruction before it. Along a chain, each step has its own. */
const TOOTH_CONTRAST = 8;
const CHEAP: Operation[] = ["nop", "move", "integer", "vectorInteger", "floatOther"];
/** Moving less than this part of a function would change no picture. */
const LEAST_SHARE = 0.002;

/** `samples` is by instruction. */
export function findPiles({ ops, blocks }: Code, samples: number[]): Pile[] {
  const least = LEAST_SHARE * sumBy(samples, (count) => count);
  const dispatches = blocks.filter(({ successors, loop }) => successors.length > 2 && loop?.isInnermost);
  const caseLevels = new Map(dispatches.flatMap((block) => levelsOfCases(block, samples)));
  const combs = new Map<Loop, boolean>();
  const isFlat = (loop: Loop | undefined): boolean =>
    loop !== undefined && getOrCreate(combs, loop, () => isComb(loop, samples));
  return ops
    .filter(({ index }) => samples[index] > least)
    .flatMap((at) => {
      const count = samples[at.index];
      const level = Math.min(levelAround(at, samples), caseLevels.get(at) ?? Infinity);
      const isPile = count > CONTRAST * level && count > level + DEVIATIONS * Math.sqrt(level + 1);
      return isPile && !isFlat(at.block.loop) ? [{ at, excess: 1 - level / count }] : [];
    });
}

/**
 * An x86 core that retires several instructions a cycle, in step with the loop, leaves a comb: equal piles, a few
 * instructions apart. Each is only a cycle of work, and those after instructions that cannot stall give that height.
 * The cases of a jump table share their iterations, so there equal piles mean nothing.
 */
function isComb(loop: Loop, samples: number[]): boolean {
  const { isInnermost, first, blocks } = loop;
  if (!isInnermost || first.code.architecture !== "x86-64") return false;
  if (blocks.some(({ successors }) => successors.length > 2)) return false;
  const tooth = blocks
    .flatMap(({ ops }) => ops.slice(REFILL_LENGTH))
    .filter(
      ({ index, previous }) => samples[index] > TOOTH_CONTRAST * samples[index - 1] && isCheap(previous[0]),
    )
    .map(({ index }) => samples[index])
    .sort((a, b) => b - a)
    .at(LEAST_TEETH - 1);
  return tooth !== undefined && loop.ops().every(({ index }) => samples[index] <= CONTRAST * tooth);
}

function isCheap({ effects }: Op): boolean {
  return effects?.accesses.length === 0 && CHEAP.includes(effects.operation);
}

function levelAround({ code, index, block }: Op, samples: number[]): number {
  const neighbours = code.ops
    .slice(Math.max(0, index - NEIGHBOURHOOD), index + NEIGHBOURHOOD + 1)
    .filter((op) => op.index !== index && op.block.loop === block.loop);
  return levelOf(neighbours, samples);
}

/**
 * After wrong guesses, the short cases of a jump table can be piles throughout, and so hide each other. This gives the
 * level of their first instructions by the code before the jump, which runs as often as all of them together.
 */
function levelsOfCases(dispatch: Block, samples: number[]): [Op, number][] {
  const samplesOn = (ops: Op[]): number => sumBy(ops, ({ index }) => samples[index]);
  const starts = dispatch.successors
    .filter(({ predecessors }) => predecessors.length === 1)
    .map(({ ops }) => ops.slice(0, REFILL_LENGTH));
  const total = samplesOn(starts.flat());
  if (!dispatch.loop || total <= REFILL_SHARE * samplesOn(dispatch.loop.ops())) return [];
  const level = TAKEN_JUMP_COST * levelOf(dispatch.ops, samples);
  return starts.flatMap((ops) => ops.map((op): [Op, number] => [op, (level * samplesOn(ops)) / total]));
}

function levelOf(ops: Op[], samples: number[]): number {
  const counts = ops.map(({ index }) => samples[index]).sort((a, b) => a - b);
  return counts.at(Math.floor(counts.length * LEVEL_QUANTILE)) ?? 0;
}
