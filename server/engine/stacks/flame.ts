// A profile as the tree of a flame graph: by call stack, or where there are none, by module and function.

import type { ProfileEvent } from "../../api/event";
import type { FlameTree } from "../../api/stacks";
import { groupBy, sumBy } from "../../base/collections";
import type { ProfiledFunction } from "../../profile/module";
import { type CallGraph, callGraphOf } from "../../profile/stacks/callGraph";
import { whyCut } from "../../profile/stacks/gaps";
import { PairTable } from "../../read/perf/stacks/pairTable";
import type { OpenProfile } from "../open/openProfile";

/** A narrower box could not be seen, even when zoomed into. Its cost stays in its parent's. */
const MIN_SHARE = 0.0001;
/** Renderers go through the tree by recursion. */
const MAX_DEPTH = 256;
const MAX_BOXES = 20_000;
const NO_PARENT = -1;

export function flameTree(open: OpenProfile, event: ProfileEvent): FlameTree {
  const graph = callGraphOf(open.profile, event);
  return graph ? byStack(open, graph, event) : byModule(open, event);
}

function byStack({ handles }: OpenProfile, graph: CallGraph, event: ProfileEvent): FlameTree {
  // There may be millions of boxes, so only the wide ones become objects.
  const hosts = [undefined, ...graph.totals().keys()];
  const hostIds = new Map(hosts.map((host, id) => [host, id]));
  const boxes = new PairTable();
  const periods: number[] = [];
  const root: FlameTree = { of: "all", period: 0, children: [] };
  for (const stack of graph.stacks(event)) {
    const path = stack.frames.map(({ host }) => host).reverse();
    let id = NO_PARENT;
    root.period += stack.period;
    for (const host of (whyCut(stack) ? [undefined, ...path] : path).slice(0, MAX_DEPTH)) {
      id = boxes.idOf(hostIds.get(host) ?? 0, id);
      periods[id] = (periods.at(id) ?? 0) + stack.period;
    }
  }
  const tooNarrow = Math.max(root.period * MIN_SHARE, Float64Array.from(periods).sort().at(-MAX_BOXES) ?? 0);
  const nodes = new Map([[NO_PARENT, root]]);
  // A box comes after its parent, and is no wider.
  for (const [id, period] of periods.entries()) {
    if (period <= tooNarrow) continue;
    const host = hosts[boxes.firsts[id]];
    const node: FlameTree = { of: host ? handles.ref(host) : "cut", period, children: [] };
    nodes.set(id, node).get(boxes.seconds[id])?.children.push(node);
  }
  for (const { children } of nodes.values()) children.sort((a, b) => b.period - a.period);
  return root;
}

function byModule({ profile, handles }: OpenProfile, event: ProfileEvent): FlameTree {
  const periodOf = ({ cost }: ProfiledFunction): number => cost.periods[event.index];
  const whole = profile.total.periods[event.index];
  const shown = profile.functions(event).filter((host) => periodOf(host) > whole * MIN_SHARE);
  const modules = [...groupBy(shown, ({ module }) => module)].map(([module, hosts]) => ({
    of: { module: module.name },
    period: sumBy(module.functions(), periodOf),
    children: hosts.map((host) => ({ of: handles.ref(host), period: periodOf(host), children: [] })),
  }));
  return { of: "all", period: whole, children: modules.sort((a, b) => b.period - a.period) };
}
