// A profile's functions by cost.

import type { ProfileEvent } from "../../api/event";
import { HOT_SHARE } from "../../api/overview";
import type { FunctionRow, Top, TopOptions } from "../../api/profile";
import { Cost } from "../../model/cost";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { requireCallGraph } from "../../profile/stacks/choice";
import type { OpenProfile } from "../open/openProfile";
import { stacksOf } from "../stacks/stacks";
import { groupsOf } from "./groups";

export function topOf(
  open: OpenProfile,
  event: ProfileEvent,
  { limit = Infinity, order, isSampledOnly, by = "function" }: TopOptions,
): Top {
  const { profile } = open;
  const all = order === "total" ? requireCallGraph(profile, event).byTotal(event) : profile.functions(event);
  const listed = isSampledOnly ? all.filter(({ cost }) => cost.samples[event.index] > 0) : all;
  const rest = listed.slice(limit);
  return {
    profile: open.info(event),
    functions: listed.slice(0, limit).map((subject) => rowOf(open, subject)),
    rest: { functions: rest.length, counts: Cost.sum(profile.eventCount, rest).counts() },
    groups: by === "function" ? undefined : groupsOf(open, event, by, limit),
    stacks: stacksOf(profile, event),
    threads: profile.recording.threads.map(({ pid, tid, name, processName, samples }) => ({
      pid,
      tid,
      name,
      processName,
      samples,
    })),
    problems: profile.problems,
  };
}

export function rowOf({ profile, handles }: OpenProfile, subject: ProfiledFunction): FunctionRow {
  const graph = profile.callGraph();
  const total = graph && graph.events.length > 0 ? graph.totalOf(subject).counts() : undefined;
  return { function: handles.ref(subject), counts: subject.cost.counts(), total };
}

/** The functions with code that are hot in any of the events, sorted by the first. None where the samples are too few to tell. */
export function hotFunctions(profile: Profile, ...events: ProfileEvent[]): ProfiledFunction[] {
  const { total } = profile;
  const isHot = (cost: Cost): boolean =>
    events.some(({ index }) => total.hasEnough(index) && cost.shareOf(total, index) >= HOT_SHARE);
  return profile.functions(events[0]).filter(({ code, cost }) => code && isHot(cost));
}
