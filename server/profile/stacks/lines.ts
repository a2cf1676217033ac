// From stacks to source: what the calls on each line cost, and what a source function costs with its callees.

import { Cost } from "../../model/cost";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../module";
import { type Hit, isFrameIn } from "../sourceCost";
import { breakDown, type Breakdown } from "./breakdown";
import type { CallGraph } from "./callGraph";
import type { StackFrame } from "./frames";

/** The frames of any stack that come from some source. The hits' own costs are empty. */
type FrameHits = Map<StackFrame, Hit>;

/** With `fileNames`, units that saw none of those files are not decoded. */
export function findFrameHits(
  graph: CallGraph,
  isWanted: (frame: Frame, host: ProfiledFunction) => boolean,
  fileNames?: string[],
): FrameHits {
  const hits: FrameHits = new Map();
  const cost = new Cost(graph.profile.eventCount);
  for (const stackFrame of graph.frames()) {
    const { host, address } = stackFrame;
    const { binary } = host.module;
    if (address === undefined || !binary?.hasDebugInfo) continue;
    if (fileNames && !fileNames.some((name) => binary.mayComeFrom(address, name))) continue;
    const frames = binary.framesAt(address);
    const matches = frames.flatMap((frame, index) => (isWanted(frame, host) ? [index] : []));
    if (matches.length > 0) hits.set(stackFrame, { address, cost, host, frames, matches });
  }
  return hits;
}

/** `realPath` has no symbolic links in it. Through a link, the compiler may have known it by other `fileNames`. */
export function frameHitsInFile(graph: CallGraph, realPath: string, fileNames: string[]): FrameHits {
  return findFrameHits(graph, isFrameIn(graph.profile, realPath, fileNames), fileNames);
}

/** What the calls on each line cost, and then by callee. A call counts on every line of its inline chain. */
export function callsByLine(graph: CallGraph, hits: FrameHits): Map<number, Breakdown> {
  return breakDown<number>(graph, (frames, charge) => {
    for (let depth = 1; depth < frames.length; depth++) {
      const hit = hits.get(frames[depth]);
      hit?.matches.forEach((index) => charge(hit.frames[index].line, frames[depth - 1].host));
    }
  });
}

/** The total of whatever owns the lines, and then by the compiled function that holds its code. */
export function totalsByOwner<K>(
  graph: CallGraph,
  hits: FrameHits,
  ownerOf: (frame: Frame) => K | undefined,
): Map<K, Breakdown> {
  return breakDown<K>(graph, (frames, charge) => {
    for (const frame of frames) {
      const hit = hits.get(frame);
      hit?.matches.forEach((index) => {
        const owner = ownerOf(hit.frames[index]);
        if (owner !== undefined) charge(owner, frame.host);
      });
    }
  });
}
