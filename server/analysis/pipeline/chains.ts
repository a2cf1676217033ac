// The slowest cycle of dependencies: the one with the most latency for each iteration that it spans.
//
// Given a pace, start times are pushed later until every dependency is met. They settle if the loop can keep that
// pace. If not, the dependencies that did the pushing close a slower cycle, whose pace is tried next.

import { maxBy, sumBy } from "../../base/collections";
import type { Op } from "../code";
import type { Dependency, GraphNode } from "./dependencies";

export interface Chain {
  /** They are in the order that they run. */
  ops: Op[];
  /** The cycles that it takes for each iteration. */
  cycles: number;
  /** How many iterations it takes to come back to its start. */
  iterations: number;
  /** What leads into each of `ops`. */
  links: Dependency[];
}

/** Real loops settle in a few sweeps. One that has not by now gets the slowest chain found so far. */
const MAX_SWEEPS = 64;
const TOLERANCE = 1e-6;

/** It has no instructions if nothing carries over between iterations, once what is `ignored` is left out. */
export function slowestChain(
  nodes: GraphNode[],
  ignored: ReadonlySet<GraphNode | Dependency> = new Set(),
): Chain {
  const dependencies = nodes
    .flatMap((node) => (ignored.has(node) ? [] : node.inputs))
    .filter((link) => !ignored.has(link));
  const starts = new Float64Array(nodes.length);
  const pushers = new Map<GraphNode, Dependency>();
  let slowest: Chain = { ops: [], cycles: 0, iterations: 1, links: [] };
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    let hasMoved = false;
    for (const dependency of dependencies) {
      const { from, to, latency, iterations } = dependency;
      const start = starts[from.index] + latency - slowest.cycles * iterations;
      if (start <= starts[to.index] + TOLERANCE) continue;
      starts[to.index] = start;
      pushers.set(to, dependency);
      hasMoved = true;
    }
    if (!hasMoved) break;
    const slower = maxBy(cyclesAmong(pushers).map(chainOf), ({ cycles }) => cycles);
    if (!slower) continue;
    slowest = slower;
    starts.fill(0);
    pushers.clear();
  }
  return slowest;
}

function cyclesAmong(pushers: Map<GraphNode, Dependency>): Dependency[][] {
  const seen = new Set<GraphNode>();
  return [...pushers.values()].flatMap((first) => {
    const walk: Dependency[] = [];
    let link: Dependency | undefined = first;
    for (; link && !seen.has(link.to); link = pushers.get(link.from)) {
      seen.add(link.to);
      walk.push(link);
    }
    const start = link ? walk.indexOf(link) : -1;
    return start < 0 ? [] : [walk.slice(start).reverse()];
  });
}

function chainOf(cycle: Dependency[]): Chain {
  const earliest = maxBy(cycle.keys(), (position) => -cycle[position].to.index) ?? 0;
  const links = [...cycle.slice(earliest), ...cycle.slice(0, earliest)];
  const iterations = sumBy(links, (link) => link.iterations);
  return {
    ops: links.map(({ to }) => to.op),
    cycles: sumBy(links, ({ latency }) => latency) / iterations,
    iterations,
    links,
  };
}
