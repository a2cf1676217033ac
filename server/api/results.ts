// What the results of `stat`, `calls` and `caliper` share. They are printed as JSON and kept with runs, so they have schemas.

import * as v from "valibot";

export const ProblemSchema = v.object({ code: v.string(), message: v.string() });

/** Where, and on what, something was measured. */
export const SettingSchema = v.object({
  /** The SSH alias, or null for this machine. */
  host: v.nullable(v.string()),
  architecture: v.string(),
  cpu: v.nullable(v.string()),
  command: v.array(v.string()),
});
export type Setting = v.InferOutput<typeof SettingSchema>;

export type ResultKind = "counters" | "calls" | "caliper" | "pairs";
