// A counted loop so small that counting and branching are much of its work.

import type { CoreModel } from "../../../isa/cores/model";
import type { EstimatedLoop } from "../../diagnosis";
import { slowestChain } from "../../pipeline/chains";
import type { GraphNode } from "../../pipeline/dependencies";
import { busiestPart } from "../../pipeline/pressure";
import { BUSY_CORE, type Hazard, type Rule, type Scope } from "../rule";
import { estimatedLoops, timeGoesElsewhere, worthwhileGain } from "./bounds";
import { Recurrences } from "./recurrences";

const MAX_INSTRUCTIONS = 8;
const OVERHEAD_SHARE = 0.4;
/** A loop that takes longer is busy with its work. */
const MAX_CYCLES = 2;
const UNROLL = 4;
const VECTOR_BYTES = 16;

export const loopOverhead: Rule<"loop-overhead"> = {
  id: "loop-overhead",
  family: "loop",
  place: 7,
  firesOn: "A counted loop of up to 8 instructions, of which 40% only run the loop",
  quietOn: "Searches, slow chains",
  bearsOn: BUSY_CORE,
  find: (scope) => estimatedLoops(scope).flatMap((diagnosis) => hazardOf(scope, diagnosis) ?? []),
};

function hazardOf(scope: Scope, diagnosis: EstimatedLoop): Hazard<"loop-overhead"> | undefined {
  const { path, loop, estimate } = diagnosis;
  const now = diagnosis.floor;
  if (loop.blocks.length > 1 || path.length > MAX_INSTRUCTIONS || estimate.chain.cycles > now)
    return undefined;
  const control = controlOf(diagnosis);
  const overhead = [...control].filter(({ isWriteback }) => !isWriteback).map(({ op }) => op);
  const work = estimate.nodes.filter((node) => !control.has(node));
  if (work.length === 0 || overhead.length < path.length * OVERHEAD_SHARE) return undefined;
  const carried = slowestChain(estimate.nodes, control);
  const carries = carried.ops.length > 0;
  // Unrolling leaves a chain as long as it was, unless it can be split.
  const isSerial = carries && new Recurrences(diagnosis).of(carried).kind !== "reduction";
  const then = Math.max(cyclesUnrolled(scope.core, work, [...control]), isSerial ? carried.cycles : 0);
  const gain = worthwhileGain(now, then);
  const widens = !isSerial && now <= MAX_CYCLES && movesSmallNeighbours(diagnosis);
  if ((!gain && !widens) || timeGoesElsewhere(scope, diagnosis, overhead)) return undefined;
  const facts = {
    overhead: overhead.length,
    loopLength: path.length,
    unroll: UNROLL,
    hasRunningValue: carries && !isSerial,
  };
  return { at: loop.header.last, related: overhead, touches: path, facts, gain };
}

/** The counters, the branch and its compare. There are none if the end of the loop depends on its data. */
function controlOf({ values, estimate: { nodes } }: EstimatedLoop): Set<GraphNode> {
  if (!values.exitTest()) return new Set();
  const branch = nodes[nodes.length - 1];
  const used = new Set(
    nodes.flatMap((node) => node.inputs.flatMap(({ from }) => (from === node ? [] : from))),
  );
  const counters = nodes.filter(
    (node) =>
      (used.has(node) || node.isWriteback) &&
      node.writes.some((register) => values.isInduction(node.op, register)),
  );
  return new Set([...counters, ...branch.inputs.map(({ from }) => from), branch]);
}

function cyclesUnrolled(core: CoreModel, work: GraphNode[], control: GraphNode[]): number {
  const nodes = [...Array.from({ length: UNROLL }, () => work).flat(), ...control];
  const instructions = nodes.filter(({ isWriteback }) => !isWriteback).length;
  return (
    Math.max(busiestPart(core, nodes).cycles, core.microOpWidth ? instructions / core.width : 0) / UNROLL
  );
}

function movesSmallNeighbours({ values }: EstimatedLoop): boolean {
  const strides = [...values.strides()];
  const isNeighbour = ([op, stride]: (typeof strides)[number]): boolean => {
    const bytes = op.effects?.accesses[0].bytes ?? VECTOR_BYTES;
    return bytes < VECTOR_BYTES && typeof stride === "number" && Math.abs(stride) === bytes;
  };
  return strides.length > 0 && strides.every(isNeighbour);
}
