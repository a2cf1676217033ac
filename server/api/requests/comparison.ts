// The requests that compare the open profile with a baseline.

import { RequestType } from "vscode-languageserver-protocol";
import type { Verdict } from "../comparison";
import type { RenderedPage } from "../pages";
import type { BaselineChoice } from "../runs";

export interface ComparisonSummary {
  /** What the baseline is called. */
  baseline: string;
  /** What `CompareRequest` takes to make this comparison again. */
  path?: string;
  /** The change in the whole run: "▼ -74%". */
  change: string;
  /** The verdict in a sentence or two, and then the warnings. */
  detail: string;
  hasCaveats: boolean;
}

export interface ChangedLine {
  /** From 0, in the document as it is now. */
  line: number;
  verdict: Verdict;
  /** For the gutter: "▼ 412 ms". */
  label: string;
  /** Plain text, a paragraph each. */
  details: string[];
}

/** The likeliest first. */
export const BaselineChoicesRequest = new RequestType<object, BaselineChoice[], void>(
  "asmheat/baselineChoices",
);

/** `path` is as for `OpenRequest`. */
export const CompareRequest = new RequestType<{ path: string; workDoneToken?: string }, null, void>(
  "asmheat/compare",
);

export const StopComparingRequest = new RequestType<object, null, void>("asmheat/stopComparing");

/** Null unless a baseline applies to the open profile. `noisePercent` holds for the requests below too. */
export const ComparisonRequest = new RequestType<{ noisePercent?: number }, ComparisonSummary | null, void>(
  "asmheat/comparison",
);

/** With a `listing`, of its function alone. */
export const ComparisonPageRequest = new RequestType<{ listing?: string }, RenderedPage, void>(
  "asmheat/comparisonPage",
);

/** The compared functions that the open profile has code for, most changed first. */
export const ComparedFunctionsRequest = new RequestType<
  object,
  { name: string; change: string; listing: string }[],
  void
>("asmheat/comparedFunctions");

export const ChangedLinesRequest = new RequestType<{ uri: string }, ChangedLine[], void>(
  "asmheat/changedLines",
);
