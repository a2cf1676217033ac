// What a hazard rule is given, and what it gives back.

import type { CoreModel } from "../../isa/cores/model";
import type { Register } from "../../isa/effects";
import type { Code, Op } from "../code";
import type { Iteration } from "../iterations";
import type { Measurements } from "../measurements";

/** What the recording shows, what bounds a loop, slow ways to do a job, and instructions that could be saved. */
export const FAMILIES = ["measured", "loop", "job", "instruction"] as const;

/** Export one from any file in this folder, and run `npm run catalogue`. */
export interface Rule {
  /** Users turn rules off by it, and scripts read it, so it never changes. */
  id: string;
  /** Of findings that touch the same cost, the earlier family comes first, and then the lower `place`. */
  family: (typeof FAMILIES)[number];
  place: number;
  /** For the manual and the settings, in Markdown. */
  firesOn: string;
  quietOn: string;
  find(scope: Scope): Hazard[];
}

export interface Scope {
  code: Code;
  core: CoreModel;
  /** The instructions worth looking at, in address order: the hot ones, or all where there is no recording. */
  ops: Op[];
  /** The innermost loops among them whose instructions are all known. */
  loops: Iteration[];
  /** Undefined where there is no recording. */
  measured?: Measurements;
}

/** Texts are whole sentences, with code in backticks. `cite` names an instruction. */
export interface Hazard {
  /** Where the finding is shown. Of two from one rule at one place, the first is kept. */
  at: Op;
  /** The other instructions involved. */
  related: Op[];
  /** The instructions whose measured cost ranks it, if not just those above: a whole loop, say. */
  touches?: Op[];
  /** What is wrong, in one short sentence. */
  summary: string;
  /** Why we think so. The measured cost is added to it later. */
  evidence: string;
  fix: { assembly: string; source: string };
  /**
   * Where the fix is mechanical: `code` takes the place of the last of `replaces`, and the others go. It is shown
   * after `fix.assembly`.
   */
  rewrite?: { replaces: Op[]; code: string[] };
  /** Registers whose liveness is "maybeResult", and that the fix leaves with another value. The user is warned of them. */
  unlessReturned?: Register[];
}
