// The waits of a recording that fall within what it is narrowed to.

import type { Narrowing } from "../api/opening";
import { lengthOf, overlapOf, type Spans, type WaitSite } from "../model/waits";
import { isAmong } from "../read/perf/threads";
import type { Profile } from "./profile";

/** When no thread ran or was ready to. Undefined unless the run was watched. */
export function idleSpansOf({ recording: { waits, seconds } }: Profile): Spans | undefined {
  return waits && (seconds ? overlapOf(waits.idle, [[seconds.from, seconds.to]]) : waits.idle);
}

export function waitSitesOf({ recording: { waits, seconds, threads }, origin }: Profile): WaitSite[] {
  const { processes = [], threads: wanted = [] }: Narrowing = origin.choice ?? {};
  const isChosen = ({ pid, tid, name }: WaitSite): boolean =>
    processes.length + wanted.length === 0 ||
    isAmong(wanted, tid, name) ||
    isAmong(processes, pid, threads.find((thread) => thread.pid === pid)?.processName ?? "");
  return (waits?.sites ?? [])
    .filter(isChosen)
    .map((site) => (seconds ? { ...site, spans: overlapOf(site.spans, [[seconds.from, seconds.to]]) } : site))
    .filter(({ spans }) => lengthOf(spans) > 0);
}
