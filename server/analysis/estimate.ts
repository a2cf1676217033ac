// How many cycles one iteration of a loop takes on a core, if its loads hit L1 and its branches are predicted.

import type { CoreModel } from "../isa/cores/model";
import { type Chain, slowestChain } from "./pipeline/chains";
import { dependencyGraphOf, type GraphNode } from "./pipeline/dependencies";
import { runInOrder, type Stall } from "./pipeline/inOrder";
import { busiestPart, type Pressure } from "./pipeline/pressure";
import type { Path } from "./values/path";

export interface Estimate {
  cycles: number;
  /** On an in-order core, waits for results can make a loop latency-bound though its chain is short. */
  bound: "latency" | "throughput";
  /** The slowest chain of results from one iteration into the next, in the order that it runs. */
  chain: Chain;
  /** The busiest part of the core, as in "the 2 load pipes", and the cycles that it needs for an iteration. */
  busiest: Pressure;
  /** Where an in-order core waits. None on other cores. */
  stalls: Stall[];
  nodes: GraphNode[];
}

/** Pairing on an in-order core is never perfect. Waits are the bound once they add half to the busiest part's time. */
const STALL_BOUND = 1.5;

/**
 * Undefined if the effects of an instruction on the path are not known, or for x87 code. A call counts without its
 * callee.
 */
export function estimateLoop(core: CoreModel, path: Path): Estimate | undefined {
  const nodes = dependencyGraphOf(core, path);
  if (!nodes) return undefined;
  const chain = slowestChain(nodes);
  const busiest = busiestPart(core, nodes);
  const inOrder = core.isInOrder ? runInOrder(core, nodes) : { cycles: 0, stalls: [] };
  const waits = inOrder.stalls.length > 0 && inOrder.cycles > busiest.cycles * STALL_BOUND;
  return {
    cycles: Math.max(chain.cycles, busiest.cycles, inOrder.cycles),
    bound: chain.cycles > busiest.cycles || waits ? "latency" : "throughput",
    chain,
    busiest,
    stalls: inOrder.stalls,
    nodes,
  };
}
