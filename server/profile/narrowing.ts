// Narrowing a profile to some of its processes or threads, or to a stretch of time, in words.

import type { Narrowing } from "../api/opening";
import { rangeText } from "../api/timeline";
import { sumBy } from "../base/collections";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import { countOf, formatShare, listSome } from "../base/text";
import type { Recording } from "../read/perf/recording";
import { isAmong, type Thread } from "../read/perf/threads";

const THREADS_LISTED = 8;

function threadLabel({ name, pid, tid }: Thread): string {
  return `${name || "unnamed"} (thread ${tid} of process ${pid})`;
}

export function requireChosen(sampled: Thread[], { processes = [], threads = [] }: Narrowing = {}): void {
  const unmatched = [
    ...processes.filter((text) => !sampled.some(({ pid, processName }) => isAmong([text], pid, processName))),
    ...threads.filter((text) => !sampled.some(({ tid, name }) => isAmong([text], tid, name))),
  ];
  if (unmatched.length === 0 || sampled.length === 0) return;
  const list = listSome(sampled.map(threadLabel), THREADS_LISTED);
  throw new UserError(`No process or thread "${unmatched[0]}" has samples. These have: ${list}.`);
}

/** So that no one takes the shares of a part for shares of the whole. */
export function narrowingProblems({ threads, seconds }: Recording): Problem[] {
  const chosen = threads.filter(({ isChosen }) => isChosen);
  const who = chosen.length === 1 ? threadLabel(chosen[0]) : countOf(chosen.length, "thread");
  const parts = [
    chosen.length < threads.length && who,
    seconds && `${rangeText(seconds)} of the run's ${seconds.of.toFixed(2)} s`,
  ].filter(Boolean);
  if (parts.length === 0) return [];
  const share =
    sumBy(chosen, ({ samples }) => samples) /
    sumBy(threads, ({ samples, samplesOutside }) => samples + samplesOutside);
  const message = `Narrowed to ${parts.join(", and to ")}, with ${formatShare(share || 0)} of all samples. Every share is of that part.`;
  return [{ code: "narrowed", message }];
}
