// What `doctor --self-test` found. Users attach it to bug reports, so it holds no name, path or address of theirs.

import type { Cause, Certainty } from "./explain";

/** A diagnosis may also be "cannot tell", and SPE is "untested" on a host that lacks it. */
export type Score = "right" | "wrong" | "cannot tell" | "untested";

export interface LoopScore {
  name: string;
  samples: number;
  /** The parts of the function's time that are on its slow line, as sampled and as shown. */
  attribution: { score: Score; sampled: number; shown: number };
  diagnosis: { score: Score; expected: Cause; found: Cause | null; certainty: Certainty | null };
  /** The parts of the function's loads that missed L1, and of its branches that were mispredicted. */
  spe: { score: Score; missRate: number | null; mispredictRate: number | null };
  /** The codes of the recording's problems. */
  problems: string[];
}

export interface SelfTest {
  format: 1;
  asmheat: string;
  architecture: string;
  core: string | null;
  /** Only its version's numbers. */
  kernel: string | null;
  perf: string | null;
  /** What was sampled. */
  mode: string | null;
  loops: LoopScore[];
}
