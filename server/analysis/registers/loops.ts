// Measures loops from sampled registers: the trips of each entry, and the time of an iteration. docs/methods.md has the method.

import { getOrCreate, groupBy } from "../../base/collections";
import type { Loop } from "../flow/loops";
import { depthOf, Paces, type Tick, type WalkedTrips } from "./pace";
import { LoopRunner } from "./position";
import type { Activation, Returns } from "./returns";
import { tripsOf } from "./trips";

export interface LoopReading {
  loop: Loop;
  trips?: number;
  /** A counter shows how far most samples are from its start, or from its end. */
  hasCounter: boolean;
  /** The time of one iteration, counted in the samples that were given. */
  samplesPerIteration?: number;
}

/** Each sample in a loop runs through all of it several times. */
const MAX_LOOP_LENGTH = 800;
/** A loop is given up if none of its first samples shows a counter. */
const TRIES = 12;

/** `activations` are its own and then those of its callers. `time` is in nanoseconds. */
interface Sample {
  time: number;
  activations: Activation[];
}

/** `threads` hold each thread's samples in time order. `walkedTrips` is asked about the loops whose counters do not show them. */
export function readLoops(
  threads: Sample[][],
  returns: Returns,
  walkedTrips: WalkedTrips = () => undefined,
): LoopReading[] {
  const runners = new Map<Loop, { runner?: LoopRunner; triesLeft: number }>();
  const levelsOf = (activation: Activation, depth: number, stack: Activation[]): Tick["levels"] => {
    const levels: Tick["levels"] = depth > 0 ? [{ call: activation.op }] : [];
    for (let loop = activation.op.block.loop; loop; loop = loop.parent) {
      const known = getOrCreate(runners, loop, (each) => ({
        runner: runnerOf(each, returns),
        triesLeft: TRIES,
      }));
      const position =
        known.triesLeft-- > 0 ? known.runner?.positionOf(activation, stack.at(depth + 1)) : undefined;
      if (position) known.triesLeft = Infinity;
      levels.push({ loop, position });
    }
    return levels;
  };
  const ticks = threads.map((samples) =>
    samples.map(({ time, activations }) => ({ time, levels: activations.flatMap(levelsOf) })),
  );
  const paces = new Paces(ticks, returns, walkedTrips);
  const innermostVisits = ticks
    .flat()
    .flatMap((tick) => tick.levels.filter(({ loop }, depth) => loop && depthOf(tick, loop) === depth));
  return [...groupBy(innermostVisits, ({ loop }) => loop)].flatMap(([loop, visits]) =>
    loop
      ? {
          loop,
          trips: tripsOf(visits.map(({ position }) => position)) ?? walkedTrips(loop),
          hasCounter:
            visits.filter(({ position }) => position?.done ?? position?.left).length > visits.length / 2,
          samplesPerIteration: paces.ticksPerIteration(loop),
        }
      : [],
  );
}

function runnerOf(loop: Loop, returns: Returns): LoopRunner | undefined {
  return loop.entries.length === 1 && loop.ops().length <= MAX_LOOP_LENGTH
    ? new LoopRunner(loop, returns)
    : undefined;
}
