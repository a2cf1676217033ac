// What the editor and the server say to each other, beyond standard LSP. The two ship together, so these requests
// are private. Everything is plain JSON, with addresses as hex strings. Lines count from 0, as in LSP.

import { NotificationType, type Range, RequestType } from "vscode-languageserver-protocol";
import type { Problem } from "../../base/problem";
import type { Checkup, HostChoice, Question, RunningProcess, Sampling, Workload } from "../measuring";
import type { Origin, SearchPaths, Narrowing } from "../opening";
import type { RunLabels } from "../runs";

/** The URI scheme of assembly listings. */
export const LISTING_SCHEME = "asmheat";

/** In the query of a listing that comes from Analyze Function, and not from the open profile. */
export const ANALYSIS_KEY = "analysis";

export function isAnalysisListing({ query }: { query: string }): boolean {
  return new URLSearchParams(query).has(ANALYSIS_KEY);
}

/** The source of our diagnostics, whose code is an answer's cause or a rule's id. */
export const DIAGNOSTIC_SOURCE = "asmheat";

export interface ProfileSummary {
  path: string;
  /** What to call it: its run's name, or its file's. */
  title: string;
  /** One that `isMinor` is among SPE's many measures, which are offered a step further away. */
  events: { name: string; label: string; samples: number; isPrecise: boolean; isMinor: boolean }[];
  /** The name of the event that colours the heat, and that all shares here refer to. */
  event: string;
  /** Heat in listings and sources follows the estimate after skid correction, where that is confident. */
  isCorrected: boolean;
  /** What to know before reading any share, in a few words each. `problems` has the whole of it. */
  headlines: string[];
  /** The listing to open unasked. Absent where the samples are too few to tell what is hot. */
  hottest?: string;
  /** The hottest ones, hottest first. */
  functions: FunctionSummary[];
  /** Where the event has call stacks: the functions by total, and what limits those figures. */
  stacks?: { functions: FunctionSummary[]; problems: Problem[]; estimateNote?: string };
  /** The busiest ones, whether the profile is narrowed to them or not. */
  threads: ThreadSummary[];
  problems: Problem[];
  /** Opens it again as it is now, in a new server. */
  reopen: OpenParams;
}

export interface ThreadSummary {
  pid: number;
  tid: number;
  name: string;
  processName: string;
  samples: number;
}

export interface FunctionSummary {
  name: string;
  module: string;
  share: string;
  heat: number;
  /** The counts behind the share. */
  detail: string;
  /** Absent where there is no code to show. */
  listing?: string;
  /** Its share with all that it calls, where there are call stacks. */
  total?: string;
  /** Names it in a request for its callers. */
  uri?: string;
}

/** One place where a source function's code ended up. */
export interface CodePlace extends FunctionSummary {
  listing: string;
  isInlined: boolean;
  /** The source function's hottest instruction there. */
  address: string;
}

export interface FoundCode {
  name: string;
  /** Those of the source function. */
  lines: { first: number; last: number };
  /** Hottest first. Empty if the function got no samples. */
  places: CodePlace[];
  /** Says so if the function was inlined or got no samples. */
  message?: string;
}

export interface SourcePosition {
  uri: string;
  line: number;
}

export interface Listing {
  text: string;
  instructions: ListedInstruction[];
  /** The indexes of the instructions that have an answer below them, in the order of the answers. */
  answers: number[];
  /** Lists of source lines, innermost inline frame first. Sources that were not found are left out. */
  chains: SourcePosition[][];
  /** The function's own source, if it was found. */
  source?: SourcePosition;
  /** It lacks answers, loop estimates and marks. */
  isPreview?: boolean;
  problems: Problem[];
}

export interface ListedInstruction {
  line: number;
  /** The line of the last mark or answer below the instruction, or else the instruction's own. */
  lastLine: number;
  address: string;
  /** Its share of the function, from 0 to 1. Where heat is corrected, this is the estimate. */
  share: number;
  heat: number;
  /** Which of the listing's `chains` it came from. */
  chain: number;
}

export interface HotLine {
  line: number;
  /** An estimate starts with "~". */
  share: string;
  heat: number;
  /** Most of its cost is in code that was inlined at this line. */
  isInlined: boolean;
}

export interface AnalyzeParams extends SourcePosition, SearchPaths {
  /** The path of a program or a shared library. */
  program: string;
  /** Finds the function again if the file was edited meanwhile. */
  name?: string;
}

export interface AnalyzedCode {
  /** At least one, the best first. `address` is set where the code is only a part of that function. */
  places: { name: string; listing: string; address?: string }[];
  /** Says so if the function was inlined. */
  message?: string;
  problems: Problem[];
}

export interface FetchParams extends HostChoice, SearchPaths {
  output: string;
  /** For the run that the recording becomes. */
  labels?: RunLabels;
  workDoneToken?: string;
}

export interface RecordParams extends FetchParams, Sampling {
  workload: Workload;
  perfPath?: string;
  durationSeconds?: number;
  maxMebibytes?: number;
  /** The program's standard input comes as `InputNotification`s. */
  isInteractive?: boolean;
}

export interface OpenParams extends Origin {
  event?: string;
  isCorrected?: boolean;
  workDoneToken?: string;
}

/**
 * Records a program and opens the result. Cancelling ends the run, and keeps what was recorded. The reply comes once the
 * run is kept, and is null if the profile was closed or replaced meanwhile.
 */
export const RecordRequest = new RequestType<RecordParams, ProfileSummary | null, void>("asmheat/record");
/** From the server to the editor, with a recording that is open but not yet kept. The editor replies when it has shown the answer. */
export const RecordedRequest = new RequestType<ProfileSummary, void, void>("asmheat/recorded");
/** Opens a recording that an earlier run made on a host, but could not bring back. */
export const FetchRequest = new RequestType<FetchParams, ProfileSummary, void>("asmheat/fetch");
export const OpenRequest = new RequestType<OpenParams, ProfileSummary, void>("asmheat/open");
/** Counts only some processes or threads of the open recording. */
export const NarrowRequest = new RequestType<Narrowing & { workDoneToken?: string }, ProfileSummary, void>(
  "asmheat/narrow",
);
export const CloseRequest = new RequestType<object, null, void>("asmheat/close");
export const SelectEventRequest = new RequestType<{ event: string }, ProfileSummary, void>(
  "asmheat/selectEvent",
);
/** Switches heat between measured and corrected for skid. */
export const SelectHeatRequest = new RequestType<{ isCorrected: boolean }, ProfileSummary, void>(
  "asmheat/selectHeat",
);
/** The code of the source function at a position, in a binary. It needs no profile, and leaves an open one alone. */
export const AnalyzeRequest = new RequestType<AnalyzeParams, AnalyzedCode, void>("asmheat/analyze");
/** With `allowsPreview`, a long function may come without its analysis. Asking again without it gives the rest. */
export const ListingRequest = new RequestType<{ uri: string; allowsPreview?: boolean }, Listing, void>(
  "asmheat/listing",
);

/** The code of the source function at a position. `name` finds it again if the file was edited meanwhile. */
export const FindCodeRequest = new RequestType<SourcePosition & { name?: string }, FoundCode, void>(
  "asmheat/findCode",
);

/** The source function at a position. It needs no profile. */
export const FunctionAtRequest = new RequestType<SourcePosition, { name: string; range: Range } | null, void>(
  "asmheat/functionAt",
);

/** The paths of the programs below a folder, newest first. */
export const FindProgramsRequest = new RequestType<{ folder: string }, string[], void>(
  "asmheat/findPrograms",
);

/** The hosts that the user's SSH config names. */
export const ListHostsRequest = new RequestType<{ sshConfig?: string }, string[], void>("asmheat/listHosts");
export const ListProcessesRequest = new RequestType<HostChoice, RunningProcess[], void>(
  "asmheat/listProcesses",
);
export const FindContainerRequest = new RequestType<HostChoice & { name: string }, Workload, void>(
  "asmheat/findContainer",
);
export const CheckHostRequest = new RequestType<
  HostChoice & { perfPath?: string },
  Checkup & { text: string },
  void
>("asmheat/checkHost");

/** From the server to the editor. Null declines. */
export const QuestionRequest = new RequestType<Question, string | null, void>("asmheat/question");

/** What the recorded program, and perf, have printed. */
export const OutputNotification = new NotificationType<{ text: string }>("asmheat/output");

/** What the user types for the program of an interactive recording. Null ends its input. */
export const InputNotification = new NotificationType<{ text: string | null }>("asmheat/input");

/** The listings that have a tab, and so get diagnostics. Until it is sent, all that were asked for do. */
export const ListingTabsNotification = new NotificationType<{ uris: string[] }>("asmheat/listingTabs");

/** The editor command that quick fixes run, with a rule's id. */
export const DISABLE_RULE_COMMAND = "asmheat.disableRule";

/** The editor command that code lenses run, with a `SourcePosition`. */
export const SHOW_ASSEMBLY_COMMAND = "asmheat.showAssembly";
