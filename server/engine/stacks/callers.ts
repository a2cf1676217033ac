// A function's callers and callees, and the costliest ways to it.

import type { ProfileEvent } from "../../api/event";
import type { CallersAndCallees, CallSite, Neighbour } from "../../api/stacks";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames } from "../../profile/sourceCost";
import type { CallGraph } from "../../profile/stacks/callGraph";
import * as calls from "../../profile/stacks/calls";
import { requireCallGraph } from "../../profile/stacks/choice";
import type { Handles } from "../open/handles";
import type { OpenProfile } from "../open/openProfile";
import { stacksIn } from "./stacks";

const MAX_PATHS = 5;
const PATH_LENGTH = 6;

export async function callersOf(
  open: OpenProfile,
  subject: ProfiledFunction,
  event: ProfileEvent,
): Promise<CallersAndCallees> {
  const { handles } = open;
  const graph = requireCallGraph(open.profile, event);
  const { callers, callees } = await calls.neighboursOf(graph, subject, event);
  const outermost = graph.costBy<ProfiledFunction>((frames, charge) =>
    charge(frames[frames.length - 1].host),
  );
  const neighbourOf = (neighbour: calls.Neighbour): Neighbour => ({
    ...handles.costIn(neighbour),
    sites: neighbour.sites.map((site) => siteOf(handles, site)),
  });
  return {
    ...handles.costIn({ host: subject, cost: subject.cost }),
    profile: open.info(event),
    total: graph.totalOf(subject).counts(),
    stacks: stacksIn(graph, event),
    callers: callers.map(neighbourOf),
    callees: callees.map(neighbourOf),
    uncalled: outermost.get(subject)?.counts(),
    paths: pathsTo(graph, subject, event).map(({ hosts, period }) => ({
      callers: hosts.slice(0, PATH_LENGTH).map((host) => handles.ref(host)),
      isCut: hosts.length > PATH_LENGTH,
      period,
    })),
  };
}

function siteOf(handles: Handles, { caller, address, cost, through }: calls.CallSite): CallSite {
  const frames = address === undefined ? [] : (caller.module.binary?.framesAt(address) ?? []);
  const frame = ownFrames(frames).at(0) ?? frames.find(({ line }) => line > 0);
  return {
    caller: handles.ref(caller),
    address,
    counts: cost.counts(),
    through: through === undefined ? undefined : { name: through, shortName: handles.shortened(through) },
    frames: frames.map((each) => handles.named(each)),
    line: frame && handles.lineOf(caller, frame),
  };
}

interface Path {
  hosts: ProfiledFunction[];
  period: number;
}

/** From a function's outermost frame on, so that each sample is on one path. Direct recursion is one step. */
function pathsTo(graph: CallGraph, subject: ProfiledFunction, event: ProfileEvent): Path[] {
  const ids = new Map([...graph.totals().keys()].map((host, id) => [host, id]));
  const paths = new Map<string, Path>();
  for (const { frames, period } of graph.stacks(event)) {
    const depth = frames.findLastIndex(({ host }) => host === subject);
    if (depth < 0) continue;
    const outer = frames.slice(depth + 1).map(({ host }) => host);
    const hosts = outer.filter((host, index) => host !== outer[index - 1]).slice(0, PATH_LENGTH + 1);
    const key = hosts.map((host) => ids.get(host)).join();
    paths.set(key, { hosts, period: period + (paths.get(key)?.period ?? 0) });
  }
  return [...paths.values()]
    .filter(({ hosts }) => hosts.length > 0)
    .sort((a, b) => b.period - a.period)
    .slice(0, MAX_PATHS);
}
