// The request for a function's callers and callees.

import { RequestType } from "vscode-languageserver-protocol";
import type { RenderedPage } from "../pages";

/** A listing stands for its function, and a source file needs a `line`. With neither, the hottest function is meant. */
export interface CallersParams {
  uri?: string;
  line?: number;
}

export interface Callers {
  page: RenderedPage;
  /** Asks for the same function again, in this profile or the next. */
  again: CallersParams;
}

export const CallersRequest = new RequestType<CallersParams, Callers, void>("asmheat/callers");
