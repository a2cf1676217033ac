// Where a run's threads slept, as seen by looking at them now and then. perf takes no samples of that without privilege.
// All times are seconds since the program started.

import * as v from "valibot";
import { sumBy } from "../base/collections";

const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const Spans = v.array(v.tuple([Amount, Amount]));

export const WaitsSchema = v.object({
  sites: v.array(
    v.object({
      pid: v.number(),
      tid: v.number(),
      name: v.string(),
      /** The system call, or else the kernel's function in which it slept. Empty if neither could be read. */
      call: v.string(),
      /** Innermost first. Each is a module's path and an offset in that file, which for a caller lies inside its call. */
      frames: v.array(v.tuple([v.string(), Amount])),
      spans: Spans,
    }),
  ),
  /** No thread was running, or ready to. */
  idle: Spans,
  /** The host let us see that some thread slept, and not where. */
  isDenied: v.boolean(),
});
export type Waits = v.InferOutput<typeof WaitsSchema>;
export type WaitSite = Waits["sites"][number];
export type Spans = Waits["idle"];

/** The `call` of a wait for another thread that may also end by itself. */
export const TIMED_FUTEX = "futex with a timeout";

export function lengthOf(spans: Spans): number {
  return sumBy(spans, ([from, to]) => to - from);
}

/** The time that is in both. Each list is in order, and its spans do not overlap. */
export function overlapOf(a: Spans, b: Spans): Spans {
  const both: Spans = [];
  for (let [inA, inB] = [0, 0]; inA < a.length && inB < b.length;) {
    const [from, to] = [Math.max(a[inA][0], b[inB][0]), Math.min(a[inA][1], b[inB][1])];
    if (from < to) both.push([from, to]);
    if (a[inA][1] < b[inB][1]) inA++;
    else inB++;
  }
  return both;
}
