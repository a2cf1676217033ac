// The page faults of a run, as sampled: how many there were in its own code, and the stacks that had most of them.

import * as v from "valibot";

const Count = v.pipe(v.number(), v.finite(), v.minValue(0));

export const PageFaultsSchema = v.object({
  count: Count,
  stacks: v.array(
    v.object({
      count: Count,
      /** Innermost first. Each is a module's path and an offset in that file, which for a caller lies inside its call. */
      frames: v.array(v.tuple([v.string(), Count])),
    }),
  ),
});
export type PageFaults = v.InferOutput<typeof PageFaultsSchema>;
