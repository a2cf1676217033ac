// Puts each wait down to the call in the user's own code, and finds the one that keeps the whole program off the CPU.

import type { Wait, Waiting, WaitKind } from "../../api/timeline";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import { lengthOf, overlapOf, type Spans, type WaitSite } from "../../model/waits";
import type { Profile } from "../../profile/profile";
import type { StackFrame } from "../../profile/stacks/frames";
import { idleSpansOf, waitSitesOf } from "../../profile/waits";
import { withoutCloneSuffix } from "../../read/binary/names";
import type { Handles } from "../open/handles";
import { holdUpsOf } from "./holdUps";
import { framesOf } from "./kernel";
import { ownLineAt } from "./places";
import { isLibraryCall } from "./routines";

type PlacedWait = Omit<Wait, "function" | "source"> & { place?: StackFrame; spans: Spans };

/** They match a system call, or the kernel's function for it. */
const KINDS: [WaitKind, RegExp][] = [
  ["sleep", /nanosleep|pause|sigsuspend|sigtimedwait/],
  ["lock", /futex|flock|fcntl|sem/],
  ["process", /^(do_)?wait|vfork|clone/],
  ["io", /read|write|open|sync|send|recv|splice|connect|accept|poll|select|pipe|io_|page|folio/],
];
/** A wait explains the time off the CPU from this part of it on. */
const TELLING_PART = 0.4;
/** Less is what one look stands for. */
const LEAST_SECONDS = 0.03;

export function waitingOf(profile: Profile, handles: Handles): Waiting {
  const { waits: watched } = profile.recording;
  const waits = placedWaits(profile).map(({ place, thread, seconds, idleSeconds, kind, call, routine }) => {
    const wait = { thread, seconds, idleSeconds, kind, call, routine };
    const line = place && ownLineAt(place.host, place.address);
    return {
      ...wait,
      function: place && handles.ref(place.host),
      source: line && handles.lineOf(place.host, line),
    };
  });
  return { waits, gap: watched ? (watched.isDenied ? "denied" : undefined) : "unwatched" };
}

/** With the `part` of the time off the CPU that it is to blame for. Go's threads do not show what its goroutines wait for. */
export function chiefWaitOf(profile: Profile): (PlacedWait & { part: number }) | undefined {
  if (profile.sampledModules.some(({ binary }) => binary?.isGo)) return undefined;
  const idle = idleSpansOf(profile) ?? [];
  const [wait, seconds = 0] = maxBy(holdUpsOf(placedWaits(profile), idle), ([, each]) => each) ?? [];
  const part = seconds / lengthOf(idle);
  return wait && part >= TELLING_PART ? { ...wait, idleSeconds: seconds, part } : undefined;
}

function placedWaits(profile: Profile): PlacedWait[] {
  const idle = idleSpansOf(profile) ?? [];
  const placed = waitSitesOf(profile).map((site) => ({ site, ...callSiteOf(profile, site) }));
  const keyOf = ({ site: { tid, call }, place }: (typeof placed)[number]): string =>
    [tid, call, place?.host.module.name, place?.address].join();
  return [...groupBy(placed, keyOf).values()]
    .map((same) => {
      const [
        {
          site: { pid, tid, name, call },
          place,
          routine,
        },
      ] = same;
      return {
        ...{ thread: { pid, tid, name }, call, place, routine },
        kind: KINDS.find(([, pattern]) => pattern.test(call))?.[0] ?? "other",
        spans: same.flatMap(({ site }) => site.spans).sort(([a], [b]) => a - b),
        seconds: sumBy(same, ({ site }) => lengthOf(site.spans)),
        idleSeconds: sumBy(same, ({ site }) => lengthOf(overlapOf(site.spans, idle))),
      };
    })
    .filter(({ seconds }) => seconds >= LEAST_SECONDS)
    .sort((a, b) => b.seconds - a.seconds);
}

/** A Go thread sleeps in the scheduler, whichever goroutines are waiting, so it has no frame of the user's. */
function callSiteOf(profile: Profile, site: WaitSite): { place?: StackFrame; routine?: string } {
  const frames = framesOf(profile, site.frames);
  const own = frames.findIndex((frame) => !isLibraryCall(frame));
  const callee = own > 0 ? frames[own - 1].host : undefined;
  return own < 0
    ? {}
    : {
        place: frames[own],
        routine: callee?.name
          ? withoutCloneSuffix(callee.title).replace(/(?<=\w)(<…>|\(|@).*/, "")
          : undefined,
      };
}
