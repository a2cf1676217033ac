// What the editor and the server say to each other, beyond standard LSP. Everything is plain JSON: no raw
// samples, and addresses only as hex strings. Lines count from 0, as in LSP. Released names must keep working.

import { NotificationType, type Range, RequestType } from "vscode-languageserver-protocol";

/** Something the user should know about a result. The message names the cause and, where there is one, the fix. */
export interface Problem {
  code: string;
  message: string;
}

/** The URI scheme of assembly listings. */
export const LISTING_SCHEME = "asmheat";

/** Heat runs from 1, faint, to this. 0 is none. */
export const HEAT_LEVELS = 5;

export interface SearchPaths {
  /** Searched by build id. */
  binaryPaths?: string[];
  /** Searched for sources that are not where the compiler saw them, as the workspace folders are. */
  sourcePaths?: string[];
}

/** A program to run. Every path is absolute, and every variable is already filled in. */
export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface ProfileSummary {
  path: string;
  events: { name: string; label: string; samples: number }[];
  /** The name of the event that colours the heat, and that all shares here refer to. */
  event: string;
  /** The hottest ones, hottest first. */
  functions: FunctionSummary[];
  problems: Problem[];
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
  /** The function's own source, if it was found. */
  source?: SourcePosition;
  problems: Problem[];
}

export interface ListedInstruction {
  line: number;
  address: string;
  /** Its share of the function, from 0 to 1. */
  share: number;
  heat: number;
  /** The lines it came from, innermost inline frame first. Sources that were not found are left out. */
  sources: SourcePosition[];
}

export interface HotLine {
  line: number;
  share: string;
  heat: number;
  /** Most of its cost is in code that was inlined at this line. */
  isInlined: boolean;
}

export interface RecordParams extends SearchPaths {
  launch: Launch;
  output: string;
  perfPath?: string;
  frequency?: number;
  workDoneToken?: string;
}

export interface OpenParams extends SearchPaths {
  path: string;
  workDoneToken?: string;
}

/** Records a program and opens the result. Cancelling ends the run, and keeps what was recorded. */
export const RecordRequest = new RequestType<RecordParams, ProfileSummary, void>("asmheat/record");
export const OpenRequest = new RequestType<OpenParams, ProfileSummary, void>("asmheat/open");
export const CloseRequest = new RequestType<object, null, void>("asmheat/close");
export const SelectEventRequest = new RequestType<{ event: string }, ProfileSummary, void>(
  "asmheat/selectEvent",
);
export const ListingRequest = new RequestType<{ uri: string }, Listing, void>("asmheat/listing");
export const SourceHeatRequest = new RequestType<{ uri: string }, HotLine[], void>("asmheat/sourceHeat");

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

/** What the recorded program, and perf, have printed. */
export const OutputNotification = new NotificationType<{ text: string }>("asmheat/output");

/** The editor command that code lenses run, with a `SourcePosition`. */
export const SHOW_ASSEMBLY_COMMAND = "asmheat.showAssembly";
