// A cost, and its parts by function. With recursion a sample can be in several parts, so they may add up to more.

import { getOrCreate } from "../../base/collections";
import { Cost } from "../../model/cost";
import type { ProfiledFunction } from "../module";
import type { CallGraph } from "./callGraph";
import type { StackFrame } from "./frames";

export interface Breakdown {
  cost: Cost;
  /** In no order. */
  parts: { host: ProfiledFunction; cost: Cost }[];
}

/** One object for each pair of things, to serve as a key. */
export class Pairs<A, B> {
  private readonly known = new Map<A, Map<B, [A, B]>>();

  of(first: A, second: B): [A, B] {
    const seconds = getOrCreate(this.known, first, () => new Map<B, [A, B]>());
    return getOrCreate(seconds, second, (): [A, B] => [first, second]);
  }
}

/** `charger` names, through `charge`, each key that a stack counts toward, and the part of it. */
export function breakDown<K>(
  graph: CallGraph,
  charger: (frames: StackFrame[], charge: (key: K, part: ProfiledFunction) => void) => void,
): Map<K, Breakdown> {
  const keys = new Pairs<K, ProfiledFunction | undefined>();
  const costs = graph.costBy<[K, ProfiledFunction | undefined]>((frames, charge) =>
    charger(frames, (key, part) => {
      charge(keys.of(key, undefined));
      charge(keys.of(key, part));
    }),
  );
  const breakdowns = new Map<K, Breakdown>();
  for (const [[key, host], cost] of costs) {
    const entry = getOrCreate(breakdowns, key, (): Breakdown => ({ cost: new Cost(0), parts: [] }));
    if (host) entry.parts.push({ host, cost });
    else entry.cost = cost;
  }
  return breakdowns;
}
