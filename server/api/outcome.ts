// What a run took and how it ended. Samples tell neither: they cover only the time on a CPU, in user space.
// It is stored with recordings and runs, and printed as JSON.

import * as v from "valibot";

const Seconds = v.pipe(v.number(), v.finite(), v.minValue(0));

/** An estimate of the time that the program's threads were ready to run, and waited for a CPU. */
const QueueingSchema = v.object({
  seconds: Seconds,
  /** One thread did the work, so its wall time grew by just that much. */
  isSerial: v.boolean(),
});
export type Queueing = v.InferOutput<typeof QueueingSchema>;

/** Null is a figure that is not known, which is never the same as zero. */
const RunTimeSchema = v.object({
  /** From the program's start to its end. */
  wall: v.nullable(Seconds),
  /** On a CPU in the program's own code, added up over its threads and the children that it waited for. */
  user: v.nullable(Seconds),
  /** On a CPU in the kernel, added up in the same way. */
  system: v.nullable(Seconds),
  /** Absent where it was not watched, as on another host. */
  queueing: v.optional(QueueingSchema),
});
export type RunTime = v.InferOutput<typeof RunTimeSchema>;

export const STOP_CAUSES = ["user", "duration", "size-cap", "lost-link"] as const;

const EndingSchema = v.variant("kind", [
  v.object({ kind: v.literal("exited"), status: v.number() }),
  v.object({ kind: v.literal("killed"), signal: v.string() }),
  // We ended it before its work was done.
  v.object({ kind: v.literal("stopped"), by: v.picklist(STOP_CAUSES) }),
  // It was running already, and was only watched for a while.
  v.object({ kind: v.literal("attached") }),
]);
export type Ending = v.InferOutput<typeof EndingSchema>;

export const OutcomeSchema = v.object({
  time: RunTimeSchema,
  /** Absent where nothing recorded it, as in a file that perf alone made. */
  ending: v.optional(EndingSchema),
});
export type Outcome = v.InferOutput<typeof OutcomeSchema>;

export const UNKNOWN_TIME: RunTime = { wall: null, user: null, system: null };
