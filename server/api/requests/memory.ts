// The pages about memory: struct types, contended cache lines, and memory tiers.

import { RequestType } from "vscode-languageserver-protocol";
import type { RenderedPage } from "../pages";
import type { SourcePosition } from "./protocol";

export const FieldsRequest = new RequestType<{ workDoneToken?: string }, RenderedPage, void>(
  "asmheat/fields",
);

/** Null if no profile is open, or it has no data addresses. */
export const SharingRequest = new RequestType<{ workDoneToken?: string }, RenderedPage | null, void>(
  "asmheat/sharing",
);

/** For the load, loop and function at a position in a listing or source file. With none there, for the whole recording. */
export const TiersRequest = new RequestType<
  { position?: SourcePosition; workDoneToken?: string },
  RenderedPage,
  void
>("asmheat/tiers");
