// A counted loop so small that counting and branching are much of its work.

import type { CoreModel } from "../../../isa/cores/model";
import type { Iteration } from "../../iterations";
import { stridesAlong } from "../../memory";
import { slowestChain } from "../../pipeline/chains";
import type { Task } from "../../pipeline/dependencies";
import { busiestPart } from "../../pipeline/pressure";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, floorOf, gainSentence, timeGoesElsewhere, WORTHWHILE_GAIN } from "./bounds";
import { Recurrences, stepsEvenly } from "./recurrences";

const MAX_INSTRUCTIONS = 8;
const OVERHEAD_SHARE = 0.4;
/** A loop that takes longer is busy with its work. */
const MAX_CYCLES = 2;
const UNROLL = 4;
const VECTOR_BYTES = 16;

export const loopOverhead: Rule = {
  id: "loop-overhead",
  family: "loop",
  place: 7,
  firesOn: "A counted loop of up to 8 instructions, of which 40% only run the loop",
  quietOn: "Searches, slow chains",
  find: (scope) => estimatedLoops(scope).flatMap((iteration) => hazardOf(scope, iteration) ?? []),
};

function hazardOf(scope: Scope, iteration: Iteration): Hazard | undefined {
  const { path, loop, estimate } = iteration;
  const now = floorOf(scope.core, iteration);
  if (loop.blocks.length > 1 || path.length > MAX_INSTRUCTIONS || estimate.chain.cycles > now)
    return undefined;
  const control = controlOf(estimate.tasks);
  const overhead = [...control].filter(({ isWriteback }) => !isWriteback).map(({ op }) => op);
  const work = estimate.tasks.filter((task) => !control.has(task));
  if (work.length === 0 || overhead.length < path.length * OVERHEAD_SHARE) return undefined;
  const carried = slowestChain(estimate.tasks, control);
  const carries = carried.ops.length > 0;
  // Unrolling leaves a chain as long as it was, unless it can be split.
  const isSerial = carries && new Recurrences(iteration).of(carried).kind !== "reduction";
  const then = Math.max(cyclesUnrolled(scope.core, work, [...control]), isSerial ? carried.cycles : 0);
  const gains = now >= then * WORTHWHILE_GAIN;
  const widens = !isSerial && now <= MAX_CYCLES && movesSmallNeighbours(iteration);
  if ((!gains && !widens) || timeGoesElsewhere(scope, iteration, overhead)) return undefined;
  const gain = gains
    ? gainSentence(now, then)
    : "Unrolled, its neighbouring accesses could merge into wider ones.";
  return {
    at: loop.header.last,
    related: overhead,
    touches: path,
    summary: "This loop does so little in an iteration that counting and branching are much of its work.",
    evidence: `${overhead.length} of its ${path.length} instructions only run the loop. ${gain}`,
    fix: {
      assembly:
        `If it runs many iterations at a time, ` +
        `unroll it ${UNROLL} times with one counter update and one ` +
        `branch${carries && !isSerial ? ", and a running value for each copy" : ""}.`,
      source: scope.code.idioms.unroll(UNROLL),
    },
  };
}

/** The counters, the branch and its compare. None if the end of the loop depends on its data. */
function controlOf(tasks: Task[]): Set<Task> {
  const isCounter = (task: Task): boolean =>
    task.inputs.some((link) => link.from === task && stepsEvenly(link));
  const branch = tasks[tasks.length - 1];
  const tests = branch.inputs.map(({ from }) => from);
  const isCounted = (test: Task): boolean =>
    isCounter(test) ||
    (!test.op.loads && test.inputs.length > 0 && test.inputs.every(({ from }) => isCounter(from)));
  if (branch.op.transfer !== "branch" || tests.length === 0 || !tests.every(isCounted)) return new Set();
  const used = new Set(
    tasks.flatMap((task) => task.inputs.flatMap(({ from }) => (from === task ? [] : from))),
  );
  const counters = tasks.filter((task) => isCounter(task) && (used.has(task) || task.isWriteback));
  return new Set([...counters, ...tests, branch]);
}

function cyclesUnrolled(core: CoreModel, work: Task[], control: Task[]): number {
  const tasks = [...Array.from({ length: UNROLL }, () => work).flat(), ...control];
  const instructions = tasks.filter(({ isWriteback }) => !isWriteback).length;
  return (
    Math.max(busiestPart(core, tasks).cycles, core.microOpWidth ? instructions / core.width : 0) / UNROLL
  );
}

function movesSmallNeighbours({ path }: Iteration): boolean {
  const strides = [...stridesAlong(path)];
  const isNeighbour = ([op, stride]: (typeof strides)[number]): boolean => {
    const bytes = op.effects?.accesses[0].bytes ?? VECTOR_BYTES;
    return bytes < VECTOR_BYTES && typeof stride === "number" && Math.abs(stride) === bytes;
  };
  return strides.length > 0 && strides.every(isNeighbour);
}
