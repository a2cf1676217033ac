// perf 7.3 drops an event that it cannot open, records the others and exits with 0. So its status proves nothing.

import type { Problem } from "../../base/problem";
import { listSome } from "../../base/text";
import type { Recording } from "../../read/perf/recording";
import { splitEvents } from "../counters/events";
import { COPY_EVENT_PREFIX } from "./stackCopies";

/** What perf then says: the event, and the reason. */
export const DROPPED_EVENT = /Failure to open event '(.*)' on PMU '.*' which will be removed\.\n(.*)/;

/** Holds the events of a recording against the arguments of `perf record`. A program's own output may hide perf's words. */
export function droppedEventProblems(args: string[], recorded: Recording["events"]): Problem[] {
  // The events that copy the stack are not among those of a recording.
  const asked = args
    .filter((list, index) => args[index - 1] === "-e" && !list.includes(COPY_EVENT_PREFIX))
    .flatMap((list) => splitEvents(list.replaceAll("'", "")).flat());
  const dropped = asked.map(keywordOf).filter((word) => !recorded.some(({ name }) => name.includes(word)));
  if (dropped.length === 0) return [];
  const message =
    `perf could not open ${listSome([...new Set(dropped)])} for this run, and recorded only the other events. ` +
    "End other uses of the counters, and record again.";
  return [{ code: "events-dropped", message }];
}

/** The part of an event that its name in a recording keeps, however perf rewrites its PMU, terms and modifiers. */
function keywordOf(event: string): string {
  if (event.startsWith("arm_spe")) return "spe";
  return /^\w+\/([\w-]+)[,/]/.exec(event)?.[1] ?? event.split(/[:/]/)[0];
}
