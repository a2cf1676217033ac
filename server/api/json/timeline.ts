// The shape that `timeline --json` prints. Scripts depend on it: add fields, but never rename or remove one.

import * as v from "valibot";
import { Problems } from "./profile";

const Thread = v.strictObject({ pid: v.number(), tid: v.number(), name: v.string() });

export const TimelineJsonSchema = v.strictObject({
  seconds: v.number(),
  functions: v.array(v.strictObject({ name: v.nullable(v.string()), module: v.string() })),
  /** All threads together, and then the busiest. `costs` are by function, with one more row for the rest, and then by equal slice of time. */
  lanes: v.array(
    v.strictObject({
      thread: v.nullable(Thread),
      costs: v.array(v.array(v.number())),
      /** The part of each slice. */
      asleep: v.nullable(v.array(v.number())),
    }),
  ),
  waits: v.array(
    v.strictObject({
      thread: Thread,
      seconds: v.number(),
      /** The part in which no other thread ran either. */
      idleSeconds: v.number(),
      kind: v.picklist(["sleep", "lock", "io", "process", "other"]),
      /** The system call, or the kernel's function. */
      call: v.string(),
      /** The library routine that your code called. */
      routine: v.nullable(v.string()),
      function: v.nullable(v.string()),
      source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
    }),
  ),
  problems: Problems,
});
export type TimelineJson = v.InferOutput<typeof TimelineJsonSchema>;
