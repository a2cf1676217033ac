// On a hybrid CPU, one event is recorded once for each kind of core. Their sum is what the program cost.

import type { EventKind } from "../api/event";
import { groupBy } from "../base/collections";

export interface EventSum {
  /** Its place in every `Cost`: after the recorded events. */
  index: number;
  name: string;
  kind: EventKind;
  /** The indexes of the recorded events that it adds up. */
  parts: number[];
}

/** Intel's `cpu_core` and `cpu_atom`, and Arm's PMUs, which are named after their cores or numbered. */
const ON_KIND_OF_CORE = /^(?:cpu_\w+|armv[789]_\w+|apple_\w+)\/([^/]+)\/(\w*)$/;

/** There is nothing to add up if only one kind of core ran the program. */
export function findSums(events: { name: string; kind: EventKind }[], sampled: Set<number>): EventSum[] {
  const indexes = [...events.keys()].filter((index) => sampled.has(index));
  const groups = groupBy(indexes, (index) => nameOnAnyCore(events[index].name));
  const sums = [...groups].flatMap(([name, parts]) => {
    const isTaken = events.some((event) => event.name === name);
    return name !== undefined && parts.length > 1 && !isTaken
      ? [{ name, kind: events[parts[0]].kind, parts }]
      : [];
  });
  return sums.map((sum, place) => ({ ...sum, index: events.length + place }));
}

/** `cpu_atom/cycles/P` is `cycles:P`. Undefined for an event that is not tied to a kind of core. */
export function nameOnAnyCore(name: string): string | undefined {
  const match = ON_KIND_OF_CORE.exec(name);
  return match ? [match[1], match[2]].filter(Boolean).join(":") : undefined;
}
