// Narrowing a profile to some of its processes or threads, in words.

import type { ThreadChoice } from "../api/opening";
import { sumBy } from "../base/collections";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import { countOf, formatShare, listSome } from "../base/text";
import { isAmong, type Thread } from "../read/perf/threads";

const THREADS_LISTED = 8;

function threadLabel({ name, pid, tid }: Thread): string {
  return `${name || "unnamed"} (thread ${tid} of process ${pid})`;
}

export function requireChosen(sampled: Thread[], { processes = [], threads = [] }: ThreadChoice = {}): void {
  const unmatched = [
    ...processes.filter((text) => !sampled.some(({ pid, processName }) => isAmong([text], pid, processName))),
    ...threads.filter((text) => !sampled.some(({ tid, name }) => isAmong([text], tid, name))),
  ];
  if (unmatched.length === 0 || sampled.length === 0) return;
  const list = listSome(sampled.map(threadLabel), THREADS_LISTED);
  throw new UserError(`No process or thread "${unmatched[0]}" has samples. These have: ${list}.`);
}

/** So that no one takes the shares of a part for shares of the whole. */
export function narrowingProblems(threads: Thread[]): Problem[] {
  const chosen = threads.filter(({ isChosen }) => isChosen);
  if (chosen.length === threads.length) return [];
  const share = sumBy(chosen, ({ samples }) => samples) / sumBy(threads, ({ samples }) => samples);
  const who = chosen.length === 1 ? threadLabel(chosen[0]) : countOf(chosen.length, "thread");
  const message = `Narrowed to ${who}, with ${formatShare(share)} of all samples. Every share is of that part.`;
  return [{ code: "narrowed", message }];
}
