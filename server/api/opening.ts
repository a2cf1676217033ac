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

/** Each entry is an id or a name. With none, everything is chosen. */
export interface ThreadChoice {
  processes?: string[];
  threads?: string[];
}

export interface OpenOptions extends SearchPaths {
  choice?: ThreadChoice;
  /** What the recorder had to say, which the file does not tell. */
  notes?: Problem[];
}

/** All that it takes to open a profile again. */
export interface Origin extends OpenOptions {
  /** A perf.data, an exported file, or a run's id, name or folder. */
  path: string;
}
