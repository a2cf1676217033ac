// A profile as the tree of a flame graph: by call stack, or where there are none, by module and function.

import type { ProfileEvent } from "../api/event";
import { groupBy, sumBy } from "../base/collections";
import type { ProfiledFunction } from "../profile/module";
import type { Profile } from "../profile/profile";
import { type CallGraph, callGraphOf } from "../profile/stacks/callGraph";
import { whyCut } from "../profile/stacks/gaps";
import { PairTable } from "../read/perf/stacks/pairTable";
import type { FlameNode } from "./page/model";

const ROOT = "all";
/** Stacks that end early are kept apart, so that their outermost frame is not taken for the start of a thread. */
const UNKNOWN_CALLERS = "(callers unknown)";
/** A narrower box could not be seen, even when zoomed into. Its cost stays in its parent's. */
const MIN_SHARE = 0.0001;
/** Renderers go through the tree by recursion. */
const MAX_DEPTH = 256;
const MAX_BOXES = 20_000;
const NO_PARENT = -1;

/** Values are periods, as perf's shares are. Children are in order of cost. */
export function flameTree(profile: Profile, event: ProfileEvent): FlameNode {
  const graph = callGraphOf(profile, event);
  return graph ? byStack(graph, event) : byModule(profile, event);
}

function byStack(graph: CallGraph, event: ProfileEvent): FlameNode {
  // There may be millions of boxes, so only the wide ones become objects.
  const hosts = [undefined, ...graph.totals().keys()];
  const hostIds = new Map(hosts.map((host, id) => [host, id]));
  const boxes = new PairTable();
  const values: number[] = [];
  const root: FlameNode = { name: ROOT, value: 0, children: [] };
  for (const stack of graph.stacks(event)) {
    const path = stack.frames.map(({ host }) => host).reverse();
    let id = NO_PARENT;
    root.value += stack.period;
    for (const host of (whyCut(stack) ? [undefined, ...path] : path).slice(0, MAX_DEPTH)) {
      id = boxes.idOf(hostIds.get(host) ?? 0, id);
      values[id] = (values.at(id) ?? 0) + stack.period;
    }
  }
  const tooNarrow = Math.max(root.value * MIN_SHARE, Float64Array.from(values).sort().at(-MAX_BOXES) ?? 0);
  const nodes = new Map([[NO_PARENT, root]]);
  // A box comes after its parent, and is no wider.
  for (const [id, value] of values.entries()) {
    if (value <= tooNarrow) continue;
    const host = hosts[boxes.firsts[id]];
    const node = host ? box(host, value, []) : { name: UNKNOWN_CALLERS, value, children: [] };
    nodes.set(id, node).get(boxes.seconds[id])?.children.push(node);
  }
  for (const { children } of nodes.values()) children.sort((a, b) => b.value - a.value);
  return root;
}

function byModule(profile: Profile, event: ProfileEvent): FlameNode {
  const valueOf = ({ cost }: Pick<ProfiledFunction, "cost">): number => cost.periods[event.index];
  const whole = profile.total.periods[event.index];
  const shown = profile.functions(event).filter((host) => valueOf(host) > whole * MIN_SHARE);
  const modules = [...groupBy(shown, ({ module }) => module)].map(([module, hosts]) => ({
    name: module.name,
    value: sumBy(module.functions(), valueOf),
    children: hosts.map((host) => box(host, valueOf(host), [])),
  }));
  return { name: ROOT, value: whole, children: modules.sort((a, b) => b.value - a.value) };
}

function box(host: ProfiledFunction, value: number, children: FlameNode[]): FlameNode {
  return { name: placedLabel(host), value, link: host.code && { subject: host }, children };
}

/** A function's label, with its module where it has no name of its own. */
export function placedLabel({ name, label, module }: ProfiledFunction): string {
  return name === null ? `${label} in ${module.name}` : label;
}
