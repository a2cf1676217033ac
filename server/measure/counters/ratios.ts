// Which ratios a set of events allows.

import type { CounterRatio } from "../../api/counters";
import type { CountedEvent } from "./events";
import { NANOSECONDS_PER_MILLISECOND } from "./statLines";

export interface RatioRule extends Pick<CounterRatio, "name" | "unit"> {
  numerator: CountedEvent;
  denominator: CountedEvent;
  scale: number;
}

/** From an event's role to that of the event it is a part of. The first that fits counts. */
const PARENTS: [child: RegExp, parent: string][] = [
  [/^branch-misses$/, "branches"],
  [/^cache-misses$/, "cache-references"],
  [/^(.*-prefetch)-misses$/, "$1es"],
  [/^(.*-(?:load|store))-misses$/, "$1s"],
  [/^(branches|br_retired)$/, "instructions"],
  [/^(minor|major)-faults$/, "page-faults"],
  [/^(stalled-cycles-\w+|stall(_frontend|_backend)?)$/, "cycles"],
  [/^(stall_(?:frontend|backend|slot))_\w+$/, "$1"],
  [/^br_mis_pred_retired$/, "br_retired"],
  [/^([di])tlb_walk$/, "l1$1_tlb"],
  [/^(\w+_refill)_(inner|outer)$/, "$1"],
  [/^(\w+)_(?:refill|l?miss)(_rd|_wr)?$/, "$1$2"],
  [/^(\w+)_(rd|wr)$/, "$1"],
  [/^op_retired$/, "op_spec"],
  [/^sve_pred_\w+_spec$/, "sve_pred_spec"],
  [/^(?!inst_spec|op_spec|fp_\w+_ops)\w+_spec$/, "inst_spec"],
];

const MISS = /miss|refill|mis_pred|misp_|tlb_walk$/;

/** Only events with the same modifiers are divided. */
export function ratiosAmong(events: CountedEvent[]): RatioRule[] {
  return events.flatMap((numerator) =>
    candidatesFor(numerator.role).flatMap(({ over, name, unit, scale }) => {
      const denominator = events.find(
        ({ role, modifiers }) => role === over && modifiers === numerator.modifiers,
      );
      if (!denominator) return [];
      return [name ? { name, unit, scale, numerator, denominator } : percentOf(numerator, denominator)];
    }),
  );
}

export function percentOf(numerator: CountedEvent, denominator: CountedEvent): RatioRule {
  return { name: `% of ${denominator.name}`, unit: "%", scale: 100, numerator, denominator };
}

/** One with no name is a percentage of its parent. */
type Candidate = Pick<RatioRule, "unit" | "scale"> & { over: string; name?: string };

function candidatesFor(role: string): Candidate[] {
  if (role === "instructions") return [{ over: "cycles", name: "IPC", unit: "", scale: 1 }];
  if (role === "cycles")
    return [{ over: "task-clock", name: "GHz", unit: "GHz", scale: 1 / NANOSECONDS_PER_MILLISECOND }];
  if (role === "task-clock")
    return [{ over: "duration_time", name: "CPUs used", unit: "", scale: NANOSECONDS_PER_MILLISECOND }];
  const parent = PARENTS.find(([child]) => child.test(role));
  const candidates: Candidate[] = parent ? [{ over: role.replace(...parent), unit: "%", scale: 100 }] : [];
  if (MISS.test(role)) candidates.push({ over: "instructions", name: "MPKI", unit: "MPKI", scale: 1000 });
  return candidates;
}
