// What a hazard rule is given, and what it gives back.

import type { Confidence, FindingOf, RuleId } from "../../api/analysis";
import type { Cause } from "../../api/explain";
import type { CoreModel } from "../../isa/cores/model";
import type { Register } from "../../isa/effects";
import type { Code, Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import type { Measurements } from "../measurements";

/** What the recording shows, what bounds a loop, slow ways to do a job, and instructions that could be saved. */
export const FAMILIES = ["measured", "loop", "job", "instruction"] as const;

/** The limits at which the core itself is busy, so that fewer instructions help. */
export const BUSY_CORE: Cause[] = ["instructions", "not-vectorised", "build"];

export type HazardRule = Exclude<RuleId, "skid">;

/** Export one from any file in this folder, and run `npm run catalogue`. docs/reference.md has the other steps. */
export interface Rule<Id extends HazardRule = HazardRule> {
  /** Users turn rules off by it, and scripts read it, so it never changes. */
  id: Id;
  /** Among findings that touch the same cost, the earlier family comes first, and then the lower `place`. */
  family: (typeof FAMILIES)[number];
  place: number;
  /** These two go into the manual and the settings, and are in Markdown. */
  firesOn: string;
  quietOn: string;
  /** With a recording, it is shown only in a region with one of these limits. With "unknown", only if it holds much of the time. */
  bearsOn: Cause[];
  /** It says what the limit is, as an answer does, and not one particular way in which that comes about. */
  namesLimit?: true;
  find(scope: Scope): Hazard<Id>[];
}

export interface Scope {
  code: Code;
  core: CoreModel;
  /** The instructions worth looking at, in address order: the hot ones, or all where there is no recording. */
  ops: Op[];
  /** The innermost loops among them whose instructions are all known. */
  loops: EstimatedLoop[];
  /** Undefined where there is no recording. */
  measured?: Measurements;
}

/** A finding as a rule gives it. Its cost is added later, and its words are made last. */
export interface Hazard<Id extends HazardRule = HazardRule> extends Pick<
  FindingOf<Id>,
  "facts" | "gain" | "supersedes"
> {
  /** Where the finding is shown. Of two from one rule at one place, the first is kept. */
  at: Op;
  /** The other instructions involved. */
  related: Op[];
  /** The instructions whose measured cost ranks it, if not just those above: a whole loop, say. */
  touches?: Op[];
  /** The default is "medium" for a rule about what bounds a loop, and "high" for any other. */
  confidence?: Confidence;
  /** Where the fix is mechanical: `code` takes the place of the last of `replaces`, and the others go. */
  rewrite?: Rewrite;
  /** The registers whose liveness is "maybeResult", and that the fix leaves with another value. */
  unlessReturned?: Register[];
}

export interface Rewrite {
  replaces: Op[];
  code: string[];
}

/** A rewrite, and the registers that it holds for only if the function does not return them. */
export type Replacement = Pick<Hazard, "rewrite" | "unlessReturned">;
