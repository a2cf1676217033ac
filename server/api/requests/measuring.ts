// The requests of Count Events and Measure Calls.

import { RequestType } from "vscode-languageserver-protocol";
import type { Problem } from "../../base/problem";
import type { CountChoices } from "../counters";
import type { HostChoice, Workload } from "../measuring";
import type { SearchPaths } from "../opening";
import type { RenderedPage } from "../pages";
import type { RunLabels } from "../runs";
import type { SourcePosition } from "./protocol";

/** What every request that measures a target is told. */
export interface MeasureParams extends HostChoice {
  workload: Workload;
  perfPath?: string;
  /** Ends each run after this long. */
  durationSeconds?: number;
  labels?: RunLabels;
  workDoneToken?: string;
}

export interface Measured {
  page: RenderedPage;
  problems: Problem[];
}

interface CallsParams extends MeasureParams, SearchPaths {
  /** A place inside the function. Its name finds it again if an edit has moved it. */
  source: SourcePosition & { name?: string };
}

export const CountRequest = new RequestType<MeasureParams & CountChoices, Measured, void>(
  "asmheat/countEvents",
);
/** The page of a kept run's counters. */
export const KeptCountersRequest = new RequestType<{ run: string }, RenderedPage, void>(
  "asmheat/keptCounters",
);

export const CallsRequest = new RequestType<CallsParams, Measured, void>("asmheat/measureCalls");
/** The page of a kept run's calls. */
export const KeptCallsRequest = new RequestType<{ run: string }, RenderedPage, void>("asmheat/keptCalls");

/** The page of the regions that a kept run's caliper measured. */
export const KeptCaliperRequest = new RequestType<{ run: string }, RenderedPage, void>("asmheat/keptCaliper");
