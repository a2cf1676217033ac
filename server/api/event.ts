// An event of a profile: one that was recorded, a sum of such events, or a figure within SPE records.

import type { Ratio } from "./spe";

export type EventKind = "cycles" | "timer" | "tracking" | "spe" | "other";

export interface ProfileEvent {
  /** Its place in all `Counts`. */
  index: number;
  /** The event's name, as perf prints it. */
  name: string;
  /** The name without its modifiers, which `--event` takes too: `cpu-clock`. */
  shortName: string;
  /** What a reader is told that it is: "time". */
  label: string;
  kind: EventKind;
  samples: number;
  /** Only the flag on the samples counts: `:p` is accepted where it does nothing. */
  isPrecise: boolean;
  /** PEBS and IBS leave the flag off a few samples, which is no reason to correct the rest for skid. */
  isMostlyPrecise: boolean;
  /** A script wrote its samples. Its `label` says so. */
  isSynthetic?: boolean;
  /** Set for a rate or mean. Its `index` and `label` are those of the count or sum that it is made from. */
  ratio?: Ratio;
  /** Set for the sum of one event over a hybrid CPU's kinds of core: the indexes of what it adds up. */
  parts?: number[];
}

/** On a hybrid CPU, the sums take the place of the events that they add up. */
export function withSumsForParts(events: ProfileEvent[]): ProfileEvent[] {
  return events.filter(({ index }) => !events.some(({ parts }) => parts?.includes(index)));
}
