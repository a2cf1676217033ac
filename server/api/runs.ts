// Kept runs, as front ends see them.

import type { Problem } from "../base/problem";
import type { Outcome } from "./outcome";

/** What only the one who starts a run knows about it. */
export interface RunLabels {
  name?: string;
  target?: string;
  function?: string;
}

export interface RunSummary {
  id: string;
  /** Its folder, which can be opened as a recording. */
  path: string;
  name: string | null;
  /** When it ended, in ISO 8601. */
  time: string;
  /** The SSH alias, or else the machine's name. */
  host: string;
  /** Empty where it is not known. */
  command: string[];
  target: string | null;
  function: string | null;
  /** The workspace folder, or the folder that the command was given in. */
  project: string;
  /** Null for a run that has only `results`. */
  recording: { event: string; samples: number; hottest: string | null } | null;
  /** What the recorded run took, and how it ended. Null where that was not kept. */
  outcome: Outcome | null;
  /** The kinds that are attached: "counters", "calls", "caliper" or "pairs". */
  results: string[];
  notes: string;
  pinned: boolean;
  baseline: boolean;
  /** With the binaries that it may share with other runs. */
  bytes: number;
}

/** How a run's wall time compares with that of the run of the same work before it. */
export interface SpeedChange {
  verdict: "better" | "worse" | "noise";
  /** The longer time over the shorter. */
  factor: number;
}

/** A run that is damaged, or in a newer format. It can still be deleted. */
export interface UnreadableRun extends Problem {
  id: string;
}

/** What is left out stays as it is. An empty name or notes removes them. */
export interface RunChanges {
  name?: string;
  notes?: string;
  pinned?: boolean;
  baseline?: boolean;
}

export interface BaselineChoice {
  run: RunSummary;
  /** Why it is offered early, such as "previous run". */
  reason?: string;
}
