// What a new build changed, against the build of the run before it.

import type { Ab } from "./ab";
import type { SpeedChange } from "./runs";

export type Prospect =
  /** There is no earlier run of the same work, or this one did not finish its work. */
  | { kind: "none" }
  | { kind: "unchanged" }
  /** `seconds` are those of one pair. `change` is what the two profiled runs show by themselves. */
  | { kind: "pairs"; seconds: number; change?: SpeedChange }
  /** The old build cannot be run again, for this reason. */
  | { kind: "single"; reason: string; change?: SpeedChange };

export type Verdict = Exclude<Prospect, { kind: "none" }> | { kind: "timed"; result: Ab };
