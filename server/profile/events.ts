// The events of an open recording: those that were recorded, and their sums.

import type { EventKind, ProfileEvent } from "../api/event";
import { maxBy, sumBy } from "../base/collections";
import type { Cost } from "../model/cost";
import { eventLabels } from "../read/perf/events";
import type { Recording } from "../read/perf/recording";
import type { EventSum } from "./eventSums";

/** `exactSamples` is by recorded event. */
export function describeEvents(
  recording: Recording,
  sums: EventSum[],
  total: Cost,
  exactSamples: Float64Array,
): ProfileEvent[] {
  const all: { name: string; kind: EventKind; parts?: number[] }[] = [...recording.events, ...sums];
  const labels = eventLabels(all.map(({ name }) => name));
  const events = all.map((event, index) => {
    const samples = total.samples[index];
    const exact = sumBy(event.parts ?? [index], (part) => exactSamples[part]);
    return {
      ...event,
      index,
      label: labels[index],
      samples,
      isPrecise: event.kind === "spe" || (samples > 0 && exact === samples),
      isMostlyPrecise: event.kind === "spe" || exact > samples / 2,
    };
  });
  // perf adds an event of its own to carry the mappings.
  const measuring = events.filter(({ kind, samples }) => kind !== "tracking" || samples > 0);
  return measuring.length > 0 ? measuring : events;
}

export function chooseMainEvent(events: ProfileEvent[]): ProfileEvent {
  const sampled = withSumsForParts(events).filter(({ samples }) => samples > 0);
  const cycles = maxBy(
    sampled.filter(({ kind }) => kind === "cycles"),
    ({ samples }) => samples,
  );
  return cycles ?? sampled.find(({ kind }) => kind === "timer") ?? sampled.at(0) ?? events[0];
}

export function withSumsForParts(events: ProfileEvent[]): ProfileEvent[] {
  return events.filter(({ index }) => !events.some(({ parts }) => parts?.includes(index)));
}
