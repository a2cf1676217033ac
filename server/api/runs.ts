// The requests about kept runs. Wherever one is named, `run` is its id.

import { NotificationType, RequestType } from "vscode-languageserver-protocol";
import type { Outcome } from "./outcome";
import type { FetchParams, Problem, SearchPaths } from "./protocol";

/** What only the one who starts a run knows about it. */
export type RunLabels = NonNullable<FetchParams["labels"]>;

export interface RunSummary {
  id: string;
  /** Opens it, as the `path` of `OpenRequest`. */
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
  /** The kinds that are attached, such as "counters" and "calls". */
  results: string[];
  notes: string;
  pinned: boolean;
  baseline: boolean;
  /** With the binaries that it may share with other runs. */
  bytes: number;
}

/** A run that is damaged, or in a newer format. It can still be deleted. */
export interface UnreadableRun extends Problem {
  id: string;
}

export interface RunList {
  /** Newest first. `isHere` tells that it was made in or below a workspace folder. */
  runs: (RunSummary & { isHere: boolean })[];
  unreadable: UnreadableRun[];
  /** The id of the run whose profile is open. Null also for an exported file. */
  open: string | null;
  limitMebibytes: number;
}

/** What is left out stays as it is. An empty name or notes removes them. */
export interface RunChanges {
  name?: string;
  notes?: string;
  pinned?: boolean;
  baseline?: boolean;
}

export const ListRunsRequest = new RequestType<object, RunList, void>("asmheat/listRuns");
export const ChangeRunRequest = new RequestType<RunChanges & { run: string }, null, void>(
  "asmheat/changeRun",
);
export const DeleteRunRequest = new RequestType<{ run: string }, null, void>("asmheat/deleteRun");
export const ExportRunRequest = new RequestType<
  { run: string; output: string; omitsSource?: boolean; workDoneToken?: string },
  { bytes: number },
  void
>("asmheat/exportRun");
/** Keeps an exported file, or any perf.data, as a run. */
export const ImportRunRequest = new RequestType<
  SearchPaths & { path: string; workDoneToken?: string },
  RunSummary,
  void
>("asmheat/importRun");
export const LimitRunsRequest = new RequestType<{ mebibytes: number }, null, void>("asmheat/limitRuns");
/** The path of the text file that holds a run's notes, for the user to edit. It is made if need be. */
export const RunNotesRequest = new RequestType<{ run: string }, string, void>("asmheat/runNotes");
/** The source files that a run keeps, hottest first: each as the compiler named it, and the path of the copy. */
export const RunSourcesRequest = new RequestType<{ run: string }, { file: string; path: string }[], void>(
  "asmheat/runSources",
);

/** A run came, went or changed, perhaps by another process. Sent only once runs have been listed. */
export const RunsChangedNotification = new NotificationType<object>("asmheat/runsChanged");
