// The events of an open recording: those that were recorded, and their sums.

import { type EventKind, type ProfileEvent, withSumsForParts } from "../api/event";
import { maxBy, sumBy } from "../base/collections";
import type { Cost } from "../model/cost";
import { eventLabels } from "../read/perf/events";
import type { Recording } from "../read/perf/recording";
import type { EventSum } from "./eventSums";
import type { Profile } from "./profile";

const TIMER = /^(cpu|task)-clock$/;

/** `exactSamples` is by recorded event. */
export function describeEvents(
  recording: Recording,
  sums: EventSum[],
  total: Cost,
  exactSamples: Float64Array,
): ProfileEvent[] {
  const all: { name: string; kind: EventKind; parts?: number[] }[] = [...recording.events, ...sums];
  const shortNames = eventLabels(all.map(({ name }) => name));
  const timers = shortNames.filter((name) => TIMER.test(name));
  const events = all.map((event, index) => {
    const samples = total.samples[index];
    const exact = sumBy(event.parts ?? [index], (part) => exactSamples[part]);
    return {
      ...event,
      index,
      shortName: shortNames[index],
      label: timers.length === 1 && timers[0] === shortNames[index] ? "time" : shortNames[index],
      samples,
      isPrecise: event.kind === "spe" || (samples > 0 && exact === samples),
      isMostlyPrecise: event.kind === "spe" || exact > samples / 2,
    };
  });
  // perf adds an event of its own to carry the mappings.
  const measuring = events.filter(({ kind, samples }) => kind !== "tracking" || samples > 0);
  return measuring.length > 0 ? measuring : events;
}

/** All that `--event` takes for it. */
export function namesOf({ name, shortName, label }: ProfileEvent): string[] {
  return [name, shortName, label, label.replace(/^synthetic /, "")];
}

export function chooseMainEvent(events: ProfileEvent[]): ProfileEvent {
  const sampled = withSumsForParts(events).filter(({ samples }) => samples > 0);
  const cycles = maxBy(
    sampled.filter(({ kind }) => kind === "cycles"),
    ({ samples }) => samples,
  );
  return cycles ?? sampled.find(({ kind }) => kind === "timer") ?? sampled.at(0) ?? events[0];
}

/** The event that findings' shares are of. SPE counts operations, so with no clock beside it, latency is nearest to time. */
export function costEventOf({ mainEvent, heatEvents }: Profile): ProfileEvent {
  const latency = heatEvents.find(({ name, samples }) => name === "latency" && samples > 0);
  return (mainEvent.kind === "spe" && latency) || mainEvent;
}
