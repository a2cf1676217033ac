// The call stacks of one event: how they were taken, and what the calls from one place cost.

import type { ProfileEvent } from "../../api/event";
import type { CallCosts, Stacks } from "../../api/stacks";
import { hottestFirst } from "../../model/cost";
import type { Profile } from "../../profile/profile";
import type { Breakdown } from "../../profile/stacks/breakdown";
import { type CallGraph, callGraphOf } from "../../profile/stacks/callGraph";
import { stackEstimate } from "../../profile/stacks/estimate";
import { cutShare, stackProblems } from "../../profile/stacks/gaps";
import type { OpenProfile } from "../open/openProfile";

/** Undefined if the event has no stacks. */
export function stacksOf(profile: Profile, event: ProfileEvent): Stacks | undefined {
  const graph = callGraphOf(profile, event);
  return graph && stacksIn(graph, event);
}

export function stacksIn(graph: CallGraph, event: ProfileEvent): Stacks {
  const estimate = stackEstimate(graph.profile, event) ?? null;
  return {
    method: (!estimate && graph.methodOf(event)) || "dwarf",
    cutShare: cutShare(graph, event),
    estimate,
    problems: stackProblems(graph.profile, event),
  };
}

export function callCostsOf(
  { handles }: OpenProfile,
  { cost, parts }: Breakdown,
  event: ProfileEvent,
): CallCosts {
  return {
    counts: cost.counts(),
    callees: hottestFirst(parts, event.index).map((part) => handles.costIn(part)),
  };
}
