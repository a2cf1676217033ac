// What calls cost, as remarks in a listing and as fields that are added to the JSON of `top` and `annotate`.

import { formatPart } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import { getOrCreate } from "../base/collections";
import type { Problem } from "../base/problem";
import { listSome, truncate } from "../base/text";
import { type Cost, hottestFirst } from "../model/cost";
import type { Annotation } from "../profile/annotation";
import type { ProfiledFunction } from "../profile/module";
import type { Profile } from "../profile/profile";
import type { Breakdown } from "../profile/stacks/breakdown";
import { callGraphOf } from "../profile/stacks/callGraph";
import { callsByInstruction } from "../profile/stacks/calls";
import { type StackEstimate, stackEstimate } from "../profile/stacks/estimate";
import { cutShare, stackProblems } from "../profile/stacks/gaps";
import type { StackMethod } from "../read/perf/stacks/table";
import { placedLabel } from "./flame";
import { shortName } from "./listingParts";

/** Interrupts enter the kernel from any instruction. Below this share of the program, that is not worth a remark. */
const NOTABLE_ENTRY_SHARE = 0.005;
const CALLEES_NAMED = 2;
const MAX_NAME_LENGTH = 60;

/** By event name, for the events that have stacks. */
export interface StackCostJson {
  samples: Record<string, number>;
  periods: Record<string, number>;
}

export interface StacksJson {
  method: StackMethod;
  /** From 0 to 1: the part of the chosen event whose stacks end early. */
  cutShare: number;
  /** Null where the callers were measured with each sample. */
  estimate: StackEstimate | null;
  problems: Problem[];
}

export interface CallsJson extends StackCostJson {
  callees: (StackCostJson & { name: string | null; module: string })[];
}

const CALLS = new WeakMap<Annotation["subject"], Map<number, Breakdown>>();

/** By the index of the instruction. Empty if the event has no stacks. */
export function callsIn(annotation: Annotation, event: ProfileEvent): Map<number, Breakdown> {
  const graph = callGraphOf(annotation.profile, event);
  if (!graph) return new Map();
  return getOrCreate(CALLS, annotation.subject, () => callsByInstruction(graph, annotation));
}

/** A listing's columns are shares of the function's own cost, so a remark says what its share is of. */
export function callRemarks(annotation: Annotation, event: ProfileEvent): Map<number, string> {
  const remarks = new Map<number, string>();
  const { profile } = annotation;
  for (const [index, calls] of callsIn(annotation, event)) {
    const share = calls.cost.shareOf(profile.total, event.index);
    const isCall = annotation.instructions[index].transfer === "call";
    if (share <= (isCall ? 0 : NOTABLE_ENTRY_SHARE)) continue;
    const figure = `${stackEstimate(profile, event) ? "about " : ""}${formatPart(calls.cost, profile.total, event.index)}`;
    remarks.set(index, `${figure} of the program in ${calleeNames(calls, event)}`);
  }
  return remarks;
}

/** The costliest few. */
export function calleeNames({ parts }: Breakdown, { index }: ProfileEvent): string {
  const sampled = hottestFirst(parts, index).filter(({ cost }) => cost.samples[index] > 0);
  return listSome(
    sampled.map(({ host }) => briefLabel(host)),
    CALLEES_NAMED,
  );
}

export function briefLabel(host: ProfiledFunction): string {
  return truncate(host.name === null ? placedLabel(host) : shortName(host.label), MAX_NAME_LENGTH);
}

export function stackCostJson(profile: Profile, cost: Cost): StackCostJson {
  const events = profile.events.filter((event) => callGraphOf(profile, event));
  const byName = (values: number[]): Record<string, number> =>
    Object.fromEntries(events.map(({ name, index }) => [name, values[index]]));
  return { samples: byName(cost.samples), periods: byName(cost.periods) };
}

/** These three are undefined, and so left out of JSON, where there are no stacks. */
export function stacksJson(profile: Profile, event: ProfileEvent): StacksJson | undefined {
  const graph = callGraphOf(profile, event);
  const method = graph?.methodOf(event);
  if (!graph || !method) return undefined;
  const estimate = stackEstimate(profile, event) ?? null;
  return {
    method: estimate ? "dwarf" : method,
    cutShare: cutShare(graph, event),
    estimate,
    problems: stackProblems(profile, event),
  };
}

export function totalJson(profile: Profile, subject: ProfiledFunction): StackCostJson | undefined {
  const graph = profile.events.map((event) => callGraphOf(profile, event)).find(Boolean);
  return graph && stackCostJson(profile, graph.totalOf(subject));
}

export function callsJson(profile: Profile, calls: Breakdown | undefined): CallsJson | undefined {
  if (!calls) return undefined;
  const callees = hottestFirst(calls.parts, profile.mainEvent.index).map(({ host, cost }) => ({
    name: host.name,
    module: host.module.recorded.path,
    ...stackCostJson(profile, cost),
  }));
  return { ...stackCostJson(profile, calls.cost), callees };
}
