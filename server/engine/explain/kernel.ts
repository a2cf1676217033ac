// The answer for time in the kernel. It goes to page faults or to system calls, and each has its own fix.

import type { LimitOf } from "../../api/explain";
import type { FileOffset } from "../../base/address";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { PageFaults } from "../../model/pageFaults";
import type { Profile } from "../../profile/profile";
import { StackFrame } from "../../profile/stacks/frames";
import type { Candidate } from "./candidate";
import { NEARLY_ALL } from "./merging";
import { lineKeyOf } from "./places";
import { isAllocatorWrapper, isLibraryCall } from "./routines";

/**
 * Seconds of system time for each page fault. One costs about a microsecond on bare metal, several in a virtual machine, and a few
 * hundred if it clears a huge page. So faults explain the time if it is the `usual`, may if it is `slow`, and cannot from `most` on.
 */
const FAULT_SECONDS = { usual: 5e-6, slow: 12e-6, most: 500e-6 };
/** The routines that make system calls get samples of their own. With this part of the system time, the calls are many. */
const TELLING_CALL_PART = 0.1;
/** Fewer faults leave too few samples to place them by. */
const LEAST_PLACED_FAULTS = 8000;
/** A line with less of the faults is not named. */
const LEAST_FAULT_PART = 0.2;

/** `share` and `seconds` are the kernel's. `calls` are the routines that make system calls, with shares of the run. */
export function kernelCandidate(
  profile: Profile,
  { share, seconds }: { share: number; seconds?: number },
  calls: Candidate[],
): Candidate {
  const inCalls = sumBy(calls, (call) => call.share);
  const { pageFaults } = profile.recording;
  const perFault = (profile.outcome.time.system ?? NaN) / (pageFaults?.count ?? NaN);
  const hasManyCalls = inCalls >= TELLING_CALL_PART * share;
  const common = { certainty: "measured" as const, share: share + inCalls };
  const limit = { cause: "kernel", seconds, faults: pageFaults?.count } as const;
  if (pageFaults && perFault <= FAULT_SECONDS.slow && !hasManyCalls) {
    const { place, part } = chiefSiteOf(profile, pageFaults) ?? {};
    const parts =
      place && part && part < NEARLY_ALL ? [{ name: place.host.title, share: part * share }] : undefined;
    return {
      ...common,
      certainty: perFault <= FAULT_SECONDS.usual ? "likely" : "unsure",
      limit: { ...limit, kind: "pageFaults", partOfFaults: part },
      place,
      parts,
    };
  }
  const call = maxBy(calls, (each) => each.share);
  const { routine } = (call?.limit ?? {}) as Partial<LimitOf<"kernel">>;
  const areCalls = perFault >= FAULT_SECONDS.most || (hasManyCalls && perFault > FAULT_SECONDS.slow);
  return {
    ...common,
    limit: { ...limit, kind: areCalls ? "systemCalls" : "either", routine },
    place: call?.place,
  };
}

/** The line of the user's that has the most faults, and its part of all. */
function chiefSiteOf(
  profile: Profile,
  { count, stacks }: PageFaults,
): { place: StackFrame; part: number } | undefined {
  const sites = stacks.flatMap((stack) => {
    const place = framesOf(profile, stack.frames).find(
      (frame) => !isLibraryCall(frame) && !isAllocatorWrapper(frame),
    );
    return place ? { place, part: stack.count / count } : [];
  });
  const lines = groupBy(sites, ({ place }) => lineKeyOf(place) ?? place.host);
  const sums = [...lines.values()].map((own) => ({
    place: own[0].place,
    part: sumBy(own, ({ part }) => part),
  }));
  const chief = maxBy(sums, ({ part }) => part);
  return chief && count >= LEAST_PLACED_FAULTS && chief.part >= LEAST_FAULT_PART ? chief : undefined;
}

/** A path that stood for two builds in one run could be either, and is left out. */
export function framesOf({ modules }: Profile, frames: PageFaults["stacks"][number]["frames"]): StackFrame[] {
  return frames.flatMap(([path, offset], depth) => {
    const [module, ...others] = modules.filter(({ recorded }) => recorded.path === path);
    const binary = others.length === 0 ? (module as typeof module | undefined)?.binary : undefined;
    const address = binary?.addressOf(offset as FileOffset);
    if (!binary || address === undefined) return [];
    return new StackFrame(module.functionOf(binary.routineAt(address)), address, depth > 0);
  });
}
