// Finds the function that the user means among those on stacks, which may have no samples of their own.

import type { ProfileEvent } from "../../api/event";
import { maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { isShortNameFor, nameParts } from "../../read/binary/names";
import { type Choice, chooseFunction, isFrameOf, namedAmong } from "../lookup";
import type { ProfiledFunction } from "../module";
import { NO_SAMPLES, type Profile } from "../profile";
import { type CallGraph, callGraphOf } from "./callGraph";
import { whyNoStacks } from "./gaps";
import { findFrameHits, totalsByOwner } from "./lines";

export function requireCallGraph(profile: Profile, event: ProfileEvent): CallGraph {
  const graph = callGraphOf(profile, event);
  if (graph) return graph;
  throw new UserError(profile.total.sampleCount === 0 ? NO_SAMPLES.message : whyNoStacks(profile, event));
}

/** With no `query`, the function with the most cost of its own. */
export function chooseOnStacks(graph: CallGraph, query: string | undefined, event: ProfileEvent): Choice {
  const { profile } = graph;
  if (query === undefined) return { subject: profile.functions(event)[0], problems: [] };
  const subject = namedOnStacks(graph, query, event);
  if (subject) return { subject, problems: [] };
  const hosts =
    totalsByOwner(graph, findFrameHits(graph, isFrameOf(query)), () => query).get(query)?.parts ?? [];
  const host = maxBy(hosts, ({ cost }) => cost.periods[event.index])?.host;
  const isInlined = host && !hosts.some((other) => isShortNameFor(nameParts(query), other.host.label));
  return isInlined ? inlinedInto(host, query) : chooseFunction(profile, query, event);
}

export function inlinedInto(subject: ProfiledFunction, name: string): Choice {
  const message =
    `${name} was inlined, so it has no frame on any stack. ` +
    `These are the calls of ${subject.label}, which holds its hottest copy.`;
  return { subject, problems: [{ code: "inlined", message }] };
}

/** Undefined unless the name fits one function, or clones of one. */
function namedOnStacks(graph: CallGraph, query: string, event: ProfileEvent): ProfiledFunction | undefined {
  const all = [...graph.totals().keys()].filter(({ routine }) => routine);
  return maxBy(namedAmong(all, query), (match) => graph.totalOf(match).periods[event.index]);
}
