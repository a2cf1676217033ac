// The requests about kept runs. Wherever one is named, `run` is its id.

import { NotificationType, RequestType } from "vscode-languageserver-protocol";
import type { SearchPaths } from "../opening";
import type { RunChanges, RunSummary, SpeedChange, UnreadableRun } from "../runs";

export interface ListedRun extends RunSummary {
  /** It was made in or below a workspace folder. */
  isHere: boolean;
  change?: SpeedChange;
}

export interface RunList {
  /** Newest first. */
  runs: ListedRun[];
  unreadable: UnreadableRun[];
  /** The id of the run whose profile is open. Null also for an exported file. */
  open: string | null;
  limitMebibytes: number;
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
