// How long an iteration keeps each part of the core busy, if nothing ever waits for a result.

import { maxBy, sumBy } from "../../base/collections";
import type { CoreModel, PipeSet } from "../../isa/cores/model";
import { fusesWithBranch } from "../../isa/cores/timing";
import type { GraphNode } from "./dependencies";

export interface Pressure {
  /** The name reads as in "the 2 load pipes". */
  name: string;
  cycles: number;
  /** The nodes that use this part. */
  nodes: GraphNode[];
}

interface Pipes extends PipeSet {
  /** The sets whose ports are all among these. */
  subsets: string[];
}

export function busiestPart(core: CoreModel, nodes: GraphNode[]): Pressure {
  const issued = nodes.filter((node, at) => !node.isWriteback && !isFused(core, node, nodes.at(at + 1)));
  const front = frontEnd(core, issued);
  // However little an iteration holds, a core takes one branch a cycle.
  const branch = { name: "the branch back", cycles: 1, nodes: issued.slice(-1) };
  return maxBy([front, ...busiestPipes(core, issued), branch], ({ cycles }) => cycles) ?? front;
}

function isFused(core: CoreModel, { effects }: GraphNode, next: GraphNode | undefined): boolean {
  const isPlain = effects.accesses.length === 0;
  return core.fusesCompares === true && next?.op.transfer === "branch" && fusesWithBranch(effects) && isPlain;
}

function frontEnd({ width, microOpWidth }: CoreModel, nodes: GraphNode[]): Pressure {
  if (!microOpWidth)
    return { name: `the core's ${width} instructions a cycle`, cycles: nodes.length / width, nodes };
  return {
    name: `the core's ${microOpWidth} micro-operations a cycle`,
    cycles: dispatchCycles(
      nodes.map(({ cost }) => cost.microOps),
      microOpWidth,
    ),
    nodes,
  };
}

/** The micro-operations of one instruction go in the same cycle. The pattern repeats once an iteration starts as an earlier one did. */
function dispatchCycles(microOps: number[], width: number): number {
  const starts = new Map<number, { iteration: number; cycle: number }>();
  for (let [iteration, cycle, used] = [0, 0, 0]; ; iteration++) {
    const earlier = starts.get(used);
    if (earlier) return (cycle - earlier.cycle) / (iteration - earlier.iteration);
    starts.set(used, { iteration, cycle });
    for (const count of microOps) {
      if (used + count > width) [cycle, used] = [cycle + 1, 0];
      used += count;
    }
  }
}

/** A set is charged with the work that has no port outside it to go to. */
function busiestPipes(core: CoreModel, nodes: GraphNode[]): Pressure[] {
  const demands = new Map<string, number>();
  const serial = serialReductions(nodes);
  for (const node of nodes)
    for (const [set, cycles] of node.cost.pipes)
      demands.set(set, (demands.get(set) ?? 0) + (serial.includes(node) ? Math.min(1, cycles) : cycles));
  const cyclesOn = ({ ports, subsets }: Pipes): number =>
    sumBy(subsets, (set) => demands.get(set) ?? 0) / ports.length;
  const busiest = maxBy(pipesOf(core), cyclesOn);
  if (!busiest) return [];
  const { name, ports, subsets } = busiest;
  const isUser = ({ cost }: GraphNode): boolean =>
    cost.pipes.some(([set, cycles]) => cycles > 0 && subsets.includes(set));
  const title = ports.length === 1 ? `the ${name}` : `the ${ports.length} ${name}s`;
  return [{ name: title, cycles: cyclesOn(busiest), nodes: nodes.filter(isUser) }];
}

/**
 * An ordered sum holds its pipe while each lane waits for the one before. Where all such sums form one chain, that time
 * is the chain's, and adding the lanes in any order would free the pipe.
 */
function serialReductions(nodes: GraphNode[]): GraphNode[] {
  const isReduction = ({ effects }: GraphNode): boolean => effects.operation === "reduce";
  const serial = nodes.filter(
    (node) => isReduction(node) && node.inputs.some(({ from }) => isReduction(from)),
  );
  return serial.every(({ writes }) => writes[0] === serial[0].writes[0]) ? serial : [];
}

function pipesOf({ pipes }: CoreModel): Pipes[] {
  return Object.values(pipes).map(({ name, ports }) => ({
    name,
    ports,
    subsets: Object.keys(pipes).filter((set) => pipes[set].ports.every((port) => ports.includes(port))),
  }));
}
