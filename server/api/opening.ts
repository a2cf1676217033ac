// How a recording is opened.

import type { Problem } from "../base/problem";

export interface SearchPaths {
  /** Searched by build id. */
  binaryPaths?: string[];
  /** Searched for sources that are not where the compiler saw them, as the workspace folders are. */
  sourcePaths?: string[];
  /** From the start of a recorded source path to a local folder. */
  sourceMap?: Record<string, string>;
}

/** In seconds since the program started, or since the first sample where it was running already. */
export interface TimeRange {
  from: number;
  /** Absent for the end of the run. */
  to?: number;
}

/** Each process or thread is an id or a name. With none, all are chosen. */
export interface Narrowing {
  processes?: string[];
  threads?: string[];
  time?: TimeRange;
}

export interface OpenOptions extends SearchPaths {
  choice?: Narrowing;
  /** What the recorder had to say, which the file does not tell. */
  notes?: Problem[];
  /** A very long function may be cut down to the code around its samples. */
  allowsExcerpts?: boolean;
  /** It is opened for one listing, so its call stacks wait until `Session.readStacksFor` finds that this needs them. */
  putsOffStacks?: boolean;
  /** Only its own counts are wanted. Stacks are still read where they may show which generated code ran. */
  skipsStacks?: boolean;
  /** Where a new recording is about to lie. Until then it has a private name. */
  destination?: string;
}

/** All that it takes to open a profile again. */
export interface Origin extends OpenOptions {
  /** A perf.data, an exported file, or a run's id, name or folder. */
  path: string;
}
