// Spreads events over groups that fit the CPU's counters, so that the events of each ratio share a group.

import { maxBy } from "../../base/collections";
import type { CountedEvent } from "./events";

interface Capacity {
  counters: number;
  /** Cycles have a counter of their own, beside those. */
  hasCycleCounter: boolean;
}

/** Largest first. */
export function capacitiesUpTo(most: number): Capacity[] {
  return Array.from({ length: most }, (_, index) => most - index).flatMap((counters) =>
    [true, false].map((hasCycleCounter) => ({ counters, hasCycleCounter })),
  );
}

/** `bundles` are what should be counted together, most wanted first. One that cannot be is passed over. */
export function planGroups(
  events: CountedEvent[],
  bundles: CountedEvent[][],
  { counters, hasCycleCounter }: Capacity,
): CountedEvent[][] {
  const fits = (group: CountedEvent[]): boolean =>
    group.length - Number(hasCycleCounter && group.some(({ role }) => role === "cycles")) <= counters;
  const groups: CountedEvent[][] = [];
  for (const bundle of [...bundles, ...events.map((event) => [event])]) {
    const members = [...new Set(bundle)].filter((event) => events.includes(event));
    if (members.length === 0 || !fits(members)) continue;
    const missingFrom = (group: CountedEvent[]): CountedEvent[] =>
      members.filter((event) => !group.includes(event));
    const roomy = groups.filter((group) => fits([...group, ...missingFrom(group)]));
    const home = maxBy(roomy, (group) => -missingFrom(group).length);
    if (home) home.push(...missingFrom(home));
    else groups.push(members);
  }
  return groups;
}
