// A loop's measured trips and cycles, from the best that the recording has: sampled operations, branch records, or
// sampled registers.

import type { LoopDiagnosis } from "../api/analysis";
import type { ProfileEvent } from "../api/event";
import { fromBranches } from "./branchCounts";
import type { Op } from "./code";
import { countsInstructions } from "./evidence";
import { isInLoop, type Loop } from "./flow/loops";
import type { Measurements } from "./measurements";

type Counts = Pick<LoopDiagnosis, "trips" | "measuredCycles">;

/** This many samples give a count to within about a tenth. */
const LEAST_SAMPLES = 100;

export function countsOf(loop: Loop, measured: Measurements): Counts {
  const counted = fromOperations(loop, measured);
  const followed = fromBranches(loop, measured.traces());
  const inferred = measured.evidence.registers?.loops.get(loop.header.first.address);
  return {
    trips: counted.trips ?? followed.trips ?? inferred?.trips,
    measuredCycles: counted.measuredCycles ?? followed.cycles ?? inferred?.cycles,
  };
}

/** SPE names the very operation that it samples. Retired instructions skid, so they count only a loop with one block. */
function fromOperations(loop: Loop, measured: Measurements): Counts {
  const { events, mainEvent, samplesAllOperations } = measured.evidence;
  const spe = samplesAllOperations ? events.find(({ kind }) => kind === "spe") : undefined;
  const event = spe ?? (loop.blocks.length === 1 ? events.find(countsInstructions) : undefined);
  if (!event) return {};
  const iterations = timesRun(loop.header.ops, event, measured);
  const entries = spe ? timesRun(onceForEachEntry(loop), spe, measured) : NaN;
  const isTimed = mainEvent.kind === "cycles" && !loop.ops().some(({ callsOut }) => callsOut);
  return {
    trips: Math.max(1, iterations / entries) || undefined,
    measuredCycles: (isTimed && measured.periodsOn(loop.ops()) / iterations) || undefined,
  };
}

/** How often each of some instructions ran, given that all ran equally often. NaN with too few samples. */
function timesRun(ops: Op[], event: ProfileEvent, measured: Measurements): number {
  return measured.samplesOn(ops, event) >= LEAST_SAMPLES ? measured.periodsOn(ops, event) / ops.length : NaN;
}

/** The block that leads only into a loop, and the one that only its exit leads to, as far as it has such. */
function onceForEachEntry(loop: Loop): Op[] {
  const isOutside = ({ first }: { first: Op }): boolean => !isInLoop(first, loop);
  const before = loop.entries.flatMap(({ predecessors }) => predecessors.filter(isOutside));
  const after = [...new Set(loop.blocks.flatMap(({ successors }) => successors.filter(isOutside)))];
  return [
    ...(before.length === 1 && before[0].successors.length === 1 ? before[0].ops : []),
    ...(after.length === 1 && !after[0].predecessors.some(isOutside) ? after[0].ops : []),
  ];
}
